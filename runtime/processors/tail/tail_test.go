package tail

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
	"millrace.dev/millrace/runtime/componenttest"
)

type settings = map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(t, err)
	defer f.Close()
	_, err = f.WriteString(text)
	must(t, err)
}

func tailed(h *componenttest.Harness) string { return strings.Join(h.Run().Contents("success"), "") }

func expect(t *testing.T, h *componenttest.Harness, want string) {
	t.Helper()
	if got := tailed(h); got != want || h.Err() != nil {
		t.Fatalf("got %q and %v, want %q", got, h.Err(), want)
	}
}

func TestWholeLinesThroughRotation(t *testing.T) {
	log := filepath.Join(t.TempDir(), "app.log")
	h := componenttest.New(t, File, settings{"File to Tail": log})
	expect(t, h, "")
	add(t, log, "one\r\ntwo\r\r")
	if got := h.Run()["success"][0]; got.Content != "one\r\n" || got.Attributes["filename"] != "app.0-5.log" {
		t.Fatalf("got %v", got)
	}
	h.Restart()
	add(t, log, "\nunfinished")
	must(t, os.Rename(log, log+".1"))
	add(t, log, "same\n")
	add(t, log+".other", "a stranger\n")
	expect(t, h, "two\r\r\nunfinishedsame\n")

	must(t, os.Rename(log, log+".1"))
	add(t, log, "same\n")
	expect(t, h, "same\n")
	add(t, log+".1", "late\n")
	if got := h.Run()["success"]; len(got) != 1 || got[0].Content != "late\n" || got[0].Attributes["filename"] != "app.log.1" {
		t.Fatalf("got %v", got)
	}

	must(t, os.WriteFile(log, []byte("truncated and longer\n"), 0o600))
	expect(t, h, "truncated and longer\n")
}

func TestStartPositions(t *testing.T) {
	for start, want := range map[string]string{fromTime: "old\nthere\n", fromFile: "there\n", fromNow: ""} {
		log := filepath.Join(t.TempDir(), "app.log")
		add(t, log+".1", "old\n")
		add(t, log+".2.gz", "packed\n")
		add(t, log, "there\n")
		h := componenttest.New(t, File, settings{"File to Tail": log, "Initial Start Position": start, "Rolling Filename Pattern": "${filename}.log.*"})
		expect(t, h, want)
		add(t, log, "new\n")
		expect(t, h, "new\n")
	}
}

func TestMessagesAndNULs(t *testing.T) {
	log := filepath.Join(t.TempDir(), "app.log")
	h := componenttest.New(t, File, settings{"File to Tail": log, "Line Start Pattern": `\d`, "Max Buffer Size": "20 B", "reread-on-nul": "true"})
	add(t, log, "1 a\n b\n2 c\n")
	expect(t, h, "1 a\n b\n")
	add(t, log, " more than twenty bytes\n")
	expect(t, h, "2 c\n more than twenty bytes\n")
	add(t, log, "3 \x00\n4 d\n")
	expect(t, h, "")
}

func TestMultipleFiles(t *testing.T) {
	dir := t.TempDir()
	add(t, dir+"/a/x.log", "before\n")
	h := componenttest.New(t, File, settings{
		"tail-mode": multiple, "tail-base-directory": dir, "File to Tail": `.*/.*\.log`, "Recursive Lookup": "true",
		"Lookup Frequency": "0 sec", "Initial Start Position": fromNow,
	})
	expect(t, h, "")
	add(t, dir+"/a/x.log", "a\n")
	add(t, dir+"/b/y.log", "b\n")
	add(t, dir+"/b/y.txt", "unwanted\n")
	expect(t, h, "a\nb\n")
}

func TestEveryLineArrivesOnceAndInOrder(t *testing.T) {
	seeded.Check(t, func(r *rapid.T) {
		log := filepath.Join(t.TempDir(), "app.log")
		h := componenttest.New(t, File, settings{"File to Tail": log, "Rolling Filename Pattern": "app.log.*"})
		written, got, clock := "", tailed(h), time.Now().Add(-time.Hour)
		for i, step := range rapid.SliceOfN(rapid.SampledFrom([]string{"write", "rename", "copy", "run", "restart"}), 0, 12).Draw(r, "steps") {
			line, rolled := fmt.Sprintln("line", i), fmt.Sprint(log, ".", i)
			add(t, log, line)
			written, clock = written+line, clock.Add(time.Second)
			switch step {
			case "rename":
				must(t, os.Rename(log, rolled))
				must(t, os.Chtimes(rolled, clock, clock))
			case "copy":
				data, err := os.ReadFile(log)
				must(t, err)
				add(t, rolled, string(data))
				must(t, os.Chtimes(rolled, clock, clock))
				must(t, os.Truncate(log, 0))
			case "run":
				got += tailed(h)
			case "restart":
				h.Restart()
			}
		}
		if got += tailed(h); got != written {
			r.Fatalf("got %q, want %q", got, written)
		}
	})
}
