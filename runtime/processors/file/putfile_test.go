package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
)

func named(filename, content string, pairs ...string) componenttest.File {
	f := componenttest.File{Attributes: map[string]string{"filename": filename}, Content: content}
	for i := 0; i < len(pairs); i += 2 {
		f.Attributes[pairs[i]] = pairs[i+1]
	}
	return f
}

func TestPutFileWritesBatches(t *testing.T) {
	dir, want := t.TempDir(), files{}
	var inputs []componenttest.File
	for i := range 150 {
		name, part := strconv.Itoa(i), strconv.Itoa(i%3)
		inputs = append(inputs, named(name, strings.Repeat(name, i), "part", part))
		want["new/part-"+part+"/"+name] = strings.Repeat(name, i)
	}
	longest := strings.Repeat("n", 255)
	inputs, want["new/part-/"+longest] = append(inputs, named(longest, "x")), "x"
	out := componenttest.New(t, PutFile, map[string]string{"Directory": dir + "/new/part-${part}"}).Run(inputs...)
	equal(t, len(out["success"]), 151)
	equal(t, tree(t, dir), want)
}

func TestPutFileConflicts(t *testing.T) {
	for strategy, c := range map[string]struct {
		want   files
		failed int
	}{
		"fail":    {files{"a": "old", "b": "1"}, 2},
		"ignore":  {files{"a": "old", "b": "1"}, 0},
		"replace": {files{"a": "new", "b": "2"}, 0},
	} {
		t.Run(strategy, func(t *testing.T) {
			dir := plant(t, t.TempDir(), files{"a": "old"})
			out := componenttest.New(t, PutFile, map[string]string{"Directory": dir, "Conflict Resolution Strategy": strategy}).
				Run(named("a", "new"), named("b", "1"), named("b", "2"))
			equal(t, tree(t, dir), c.want)
			equal(t, []int{len(out["success"]), len(out["failure"])}, []int{3 - c.failed, c.failed})
		})
	}
}

func TestPutFileKnowsItsOwnFileAfterARestart(t *testing.T) {
	dir := plant(t, t.TempDir(), files{"same": "abc", "other": "xyz"})
	properties := map[string]string{"Directory": dir}
	equal(t, componenttest.New(t, PutFile, properties).Run(named("same", "abc")).Contents("failure"), []string{"abc"})

	restarted := *PutFile
	restarted.NewProcessor = func(c *component.Config) (component.Processor, error) {
		p, err := PutFile.NewProcessor(c)
		p.(*putFile).started += time.Hour.Milliseconds()
		return p, err
	}
	out := componenttest.New(t, &restarted, properties).Run(named("same", "abc"), named("other", "123"))
	equal(t, out.Contents("success"), []string{"abc"})
	equal(t, out.Contents("failure"), []string{"123"})
}

func TestPutFileStaysInItsDirectory(t *testing.T) {
	top := t.TempDir()
	dir := plant(t, filepath.Join(top, "out"), files{"plain": ""})
	must(t, os.Symlink(top, filepath.Join(dir, "link")))
	inputs := []componenttest.File{
		named("../x", ""), named(filepath.Join(top, "x"), ""), named("", ""), named("..", ""), named("link/x", ""), named("nul\x00", ""),
		named("x", "", "sub", ".."), named("x", "", "sub", "a/../.."), named("x", "", "sub", "link"), named("x", "", "sub", "link/new"),
		named("x", "", "sub", "plain"), named(strings.Repeat("n", 300), ""),
	}
	out := componenttest.New(t, PutFile, map[string]string{"Directory": dir + "/${sub}"}).Run(inputs...)
	equal(t, len(out["failure"]), len(inputs))
	equal(t, tree(t, top), files{"out/plain": ""})
}

func TestPutFileLetsTheFlowItselfClimb(t *testing.T) {
	top := plant(t, t.TempDir(), files{"in/keep": ""})
	out := componenttest.New(t, PutFile, map[string]string{"Directory": "${absolute.path}../done"}).
		Run(named("a", "1", "absolute.path", top+"/in/"), named("b", "2", "absolute.path", top+"/in/sub/../"))
	equal(t, out.Contents("failure"), []string{"2"})
	equal(t, tree(t, top), files{"in/keep": "", "done/a": "1"})
}

func TestPutFileLimits(t *testing.T) {
	dir := plant(t, t.TempDir(), files{"a": ""})
	out := componenttest.New(t, PutFile, map[string]string{
		"Directory": dir + "/${sub}", "Maximum File Count": "2", "Create Missing Directories": "false", "Conflict Resolution Strategy": "replace",
	}).Run(named(strings.Repeat("n", 300), "no name"), named("b", "fits"), named("c", "too many"), named("a", "replaces"), named("d", "no directory", "sub", "missing"))
	equal(t, out.Contents("failure"), []string{"no name", "too many", "no directory"})
	equal(t, tree(t, dir), files{"a": "replaces", "b": "fits"})
}

func TestPutFileSetsMetadata(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	h := componenttest.New(t, PutFile, map[string]string{
		"Directory": dir, "Permissions": "${mode}", "Last Modified Time": "${when}", "Group": strconv.Itoa(os.Getgid()), "Owner": "no-such-user",
	})
	out := h.Run(named("a", "", "mode", "rw-rw----", "when", "2020-01-02T03:04:05+0100"), named("b", "", "mode", "404", "when", "soon"))
	equal(t, len(out["success"]), 2)
	must(t, os.Mkdir(dir+"/umasked", 0o770))
	umasked, err := os.Stat(dir + "/umasked")
	must(t, err)
	for name, want := range map[string]fs.FileMode{".": umasked.Mode().Perm(), "a": 0o660, "b": 0o404} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		equal(t, info.Mode().Perm(), want)
		equal(t, info.ModTime().Equal(time.Date(2020, 1, 2, 2, 4, 5, 0, time.UTC)), name == "a")
	}
	equal(t, strings.Contains(h.Log(), "no-such-user") && strings.Contains(h.Log(), "soon"), true)
	equal(t, strings.Contains(h.Log(), "yyyy-MM-dd"), true)
	equal(t, componenttest.Problems(PutFile, map[string]string{"Directory": dir, "Permissions": "rwxrwxrwz"}).HasErrors(), true)
}

func TestFaultsOfTheDiskAreRetried(t *testing.T) {
	for errno, want := range map[syscall.Errno]bool{
		syscall.ENOSPC: true, syscall.EDQUOT: true, syscall.EIO: true, syscall.EROFS: true, syscall.EACCES: true, syscall.EMFILE: true,
		syscall.ENAMETOOLONG: false, syscall.ENOTDIR: false,
	} {
		_, retried := errors.AsType[*component.RetryError](classify(&put{err: &fs.PathError{Op: "mkdir", Err: errno}}))
		if retried != want {
			t.Errorf("%v: retried is %v", errno, retried)
		}
	}
}
