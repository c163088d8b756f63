package manual

import (
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed testdata/commands.bash
var programs string

// A shell is a folder in which a reader types a page's commands.
type shell struct {
	t               *testing.T
	dir, repository string
}

func newShell(t *testing.T) shell {
	t.Helper()
	repository, err := filepath.Abs(root)
	must(t, err)
	s := shell{t, t.TempDir(), repository}
	files, err := txtar.ParseFile("testdata/files.txtar")
	must(t, err)
	must(t, txtar.Write(files, s.dir))
	for name, folder := range map[string]string{
		"examples": "examples", "charts": "charts", "millrace/config": "config", "orders": "examples/nifi-export",
	} {
		must(t, os.CopyFS(filepath.Join(s.dir, name), os.DirFS(filepath.Join(root, folder))))
	}
	return s
}

func (s shell) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(s.t, os.WriteFile(path, []byte(text), 0o600))
}

// run returns the standard output of commands, all of which must succeed.
func (s shell) run(commands string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "bash", "-c", programs+commands)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = s.dir, &stderr, time.Minute
	cmd.Env = append(os.Environ(), "REPOSITORY="+s.repository)
	out, err := cmd.Output()
	if err != nil {
		s.t.Errorf("%s\n%v\n%s%s", commands, err, out, &stderr)
	}
	return string(out)
}

// session runs the lines of a console block that follow a prompt. What a cluster would answer is not compared.
func (s shell) session(text string) {
	s.t.Helper()
	for _, exchange := range strings.Split("\n"+strings.TrimSpace(text), "\n$ ")[1:] {
		command, want, _ := strings.Cut(exchange, "\n")
		if got := strings.TrimSpace(s.run(command)); got != want && !strings.HasPrefix(command, "kubectl ") {
			s.t.Errorf("%s prints\n%s\nand the page shows\n%s", command, got, want)
		}
	}
}

func TestCommandsRun(t *testing.T) {
	for _, p := range readManual(t) {
		if len(p.blocks) == 0 {
			continue
		}
		t.Run(p.path, func(t *testing.T) {
			t.Parallel()
			s := newShell(t)
			s.run("millrace import orders.json -o flows/orders")
			for _, b := range p.blocks {
				if b.file != "" {
					s.write(b.file, b.text)
				}
			}
			for _, b := range p.blocks {
				switch {
				case filepath.Base(b.file) == "kustomization.yaml":
					s.run("kubectl kustomize " + filepath.Dir(b.file))
				case b.language == "sh":
					s.run(b.text)
				case b.language == "console":
					s.session(b.text)
				}
			}
		})
	}
}

// A command inside a sentence has placeholders, so only its name and flags can be checked.
func TestCommandsInSentencesExist(t *testing.T) {
	command := regexp.MustCompile(`^(millrace|make) [a-z][\w ./=-]*$`)
	var lines []string
	for _, p := range readManual(t) {
		for _, span := range p.spans {
			if command.MatchString(span) {
				lines = append(lines, strings.Replace(span, "millrace ", "parses millrace ", 1))
			}
		}
	}
	slices.Sort(lines)
	newShell(t).run(strings.Join(slices.Compact(lines), "\n"))
}
