package hadoop

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
)

type (
	settings = map[string]string
	file     = componenttest.File
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%.2000s", diff)
	}
}

// A site is the path of a core-site.xml.
type site string

func newSite(t *testing.T, values settings) site {
	t.Helper()
	text := "<configuration>"
	for name, value := range values {
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	path := filepath.Join(t.TempDir(), "core-site.xml")
	equal(t, os.WriteFile(path, []byte(text+"</configuration>"), 0o600), nil)
	return site(path)
}

func (s site) start(t *testing.T, d *component.Definition, own settings, options ...componenttest.Option) *componenttest.Harness {
	t.Helper()
	all := settings{d.Properties[0].Name: string(s)}
	maps.Copy(all, own)
	return componenttest.New(t, d, all, options...)
}

func named(name, content string) file {
	return file{Attributes: settings{"filename": name}, Content: content}
}

func names(files []file) []string {
	found := []string{}
	for _, f := range files {
		found = append(found, f.Attributes["filename"])
	}
	slices.Sort(found)
	return found
}

func counts(out componenttest.Outputs) [2]int {
	return [2]int{len(out["success"]), len(out["failure"])}
}

// exercise takes a store through all five processors, below dir. least is
// the shortest content that the server takes.
func exercise(t *testing.T, s site, dir, least string) {
	t.Helper()
	const odd = "a b+c%41 é&=?.txt"
	large := strings.Repeat("0123456789abcdef", 11<<16)
	put := s.start(t, PutCDPObjectStore, settings{"Directory": dir})
	equal(t, counts(put.Run(named(odd, "odd"), named("sub/large", large), named("empty", least), named(".hidden", "h"), named("*", "star"))), [2]int{5, 0})
	equal(t, counts(put.Run(named(odd, "taken"), named("../out", "x"), named("/out", "x"))), [2]int{0, 3})
	equal(t, counts(s.start(t, PutHDFS, settings{"Directory": dir, "Conflict Resolution Strategy": "ignore"}).Run(named(odd, "ignored"))), [2]int{1, 0})

	list := s.start(t, ListCDPObjectStore, settings{"Directory": dir})
	listed := list.Run()["success"]
	equal(t, names(listed), []string{"*", odd, "empty", "large"})
	equal(t, names(s.start(t, ListHDFS, settings{"Directory": dir, "Recurse Subdirectories": "false"}).Run()["success"]), []string{"*", odd, "empty"})

	fetch := s.start(t, FetchCDPObjectStore, nil)
	fetched := map[string]string{}
	for _, f := range fetch.Run(listed...)["success"] {
		fetched[f.Attributes["filename"]] = f.Content
	}
	if !maps.Equal(fetched, settings{"*": "star", odd: "odd", "empty": least, "large": large}) {
		t.Fatalf("fetched %.200q", fetched)
	}
	at := func(name string) file { return file{Attributes: settings{"path": dir, "filename": name}} }
	equal(t, counts(fetch.Run(at("missing"), at("../x"))), [2]int{0, 2})

	list.Restart()
	equal(t, counts(s.start(t, PutHDFS, settings{"Directory": dir, "Conflict Resolution Strategy": "replace"}).Run(named(odd, "newer"))), [2]int{1, 0})
	equal(t, names(list.Run()["success"]), []string{odd})

	equal(t, counts(s.start(t, DeleteHDFS, settings{"Path": dir + "/sub", "Recursive": "false"}).Run(file{})), [2]int{0, 1})
	equal(t, counts(s.start(t, DeleteCDPObjectStore, nil).Run(at("*"), at("*"), at("sub"), at("missing"))), [2]int{4, 0})
	equal(t, counts(s.start(t, DeleteHDFS, settings{"Path": dir + "/{x,em}p?[!a]*"}).Run()), [2]int{1, 0})

	equal(t, s.start(t, GetHDFS, settings{"Directory": dir}).Run().Contents("success"), []string{"newer"})
	equal(t, names(s.start(t, ListHDFS, settings{"Directory": dir, "File Filter": ".*"}).Run()["success"]), []string{".hidden"})
}

func localSite(t *testing.T) site { return newSite(t, settings{"fs.defaultFS": "file:///"}) }

func TestLocalStore(t *testing.T) { exercise(t, localSite(t), t.TempDir()+"/in", "") }

func TestCodecsAndAppending(t *testing.T) {
	for name, extension := range extensions {
		s, dir := localSite(t), t.TempDir()
		written := s.start(t, PutHDFS, settings{"Directory": "file://" + dir, "Compression codec": string(name), "Conflict Resolution Strategy": "append"}).
			Run(named("log", "one "), named("log", "two"))["success"]
		equal(t, written[1].Attributes["hadoop.file.url"], "file:"+dir+"/log"+extension)
		equal(t, os.WriteFile(dir+"/bad"+extension, []byte("not packed"), 0o600), nil)

		out := s.start(t, FetchHDFS, settings{"HDFS Filename": dir + "/${filename}", "Compression Codec": "AUTOMATIC"}).Run(written[1], named("bad"+extension, ""))
		equal(t, [][]string{out.Contents("success"), names(out["success"]), names(out["failure"])}, [][]string{{"one two"}, {"log"}, {"bad" + extension}})
	}
}

func TestFilterModes(t *testing.T) {
	s, dir := localSite(t), t.TempDir()
	s.start(t, PutHDFS, settings{"Directory": dir}).Run(named("a.csv", ""), named("b.txt", ""), named("sub/c.csv", ""))
	for _, test := range []struct {
		mode, pattern string
		want          []string
	}{
		{"Directories and Files", `.*\.csv`, []string{"a.csv"}},
		{"Files Only", `.*\.csv`, []string{"a.csv", "c.csv"}},
		{"Full Path", `file:/.*/sub/.*`, []string{"c.csv"}},
	} {
		out := s.start(t, ListHDFS, settings{"Directory": dir, "file-filter-mode": test.mode, "File Filter": test.pattern}).Run()
		equal(t, names(out["success"]), test.want)
	}
}

func TestProblems(t *testing.T) {
	problems := componenttest.Problems(PutCDPObjectStore, settings{"Directory": "/", "Kerberos Principal": "u", "Kerberos Password": "p", "cdp-storage-location": "s3a://b"})
	equal(t, len(problems), 2)
	if problems.HasErrors() || !strings.Contains(problems[0].Message, "(CDP Username) goes unused") {
		t.Errorf("got %v", problems)
	}
	equal(t, componenttest.Problems(PutHDFS, settings{"Directory": "ofs://ozone/${x}"})[0].Code, component.UnsupportedSetting)
}

func TestADirectoryThatGivesNoTextIsNotTheWholeStore(t *testing.T) {
	dir := t.TempDir()
	s := newSite(t, settings{"fs.defaultFS": "file://" + dir})
	equal(t, os.WriteFile(dir+"/kept", []byte("x"), 0o600), nil)
	h := s.start(t, GetHDFS, settings{"Directory": "${unset}"})
	equal(t, counts(h.Run()), [2]int{})
	if _, err := os.Stat(dir + "/kept"); err != nil || !strings.Contains(fmt.Sprint(h.Err()), `"Directory" gave no text`) {
		t.Errorf("got %v and %v", err, h.Err())
	}
}
