package file

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

type files = map[string]string

func plant(t *testing.T, dir string, contents files) string {
	t.Helper()
	for name, content := range contents {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

// tree returns every regular file under dir, hidden ones too.
func tree(t *testing.T, dir string) files {
	t.Helper()
	found := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		found[path] = string(data)
		return err
	}))
	return found
}

func from(dir string, more map[string]string) map[string]string {
	properties := map[string]string{"Input Directory": dir, "Polling Interval": "0 sec"}
	maps.Copy(properties, more)
	return properties
}

// tampered returns a GetFile whose processor goes through change.
func tampered(change func(*getFile) component.Processor) *component.Definition {
	d := *GetFile
	d.NewProcessor = func(c *component.Config) (component.Processor, error) {
		p, err := newGetFile(c)
		return change(p.(*getFile)), err
	}
	return &d
}

type triggerFunc func(context.Context, component.Session) error

func (f triggerFunc) Trigger(ctx context.Context, s component.Session) error { return f(ctx, s) }

func TestGetFileTakesAndDescribes(t *testing.T) {
	large := strings.Repeat("0123456789", 200_000)
	dir := plant(t, t.TempDir(), files{"a.txt": "", "sub/deep/b.txt": large, ".hidden": "h"})
	modified := time.Date(2020, 1, 2, 3, 4, 5, 0, time.Local)
	must(t, os.Chtimes(filepath.Join(dir, "a.txt"), modified, modified))

	out := componenttest.New(t, GetFile, from(dir, nil)).Run()
	equal(t, slices.Equal(out.Contents("success"), []string{"", large}), true)
	equal(t, tree(t, dir), files{".hidden": "h"})
	a, b := out["success"][0].Attributes, out["success"][1].Attributes
	equal(t, []string{a["filename"], a["path"], a["absolute.path"], a["file.permissions"], a["file.lastModifiedTime"], a["file.lastAccessTime"], b["path"]},
		[]string{"a.txt", "/", dir + "/", "rw-------", modified.Format(TimeLayout), modified.Format(TimeLayout), "sub/deep/"})
	equal(t, a["file.owner"] != "" && a["file.group"] != "" && a["file.creationTime"] != "", true)
}

func TestGetFileFilters(t *testing.T) {
	for name, c := range map[string]struct {
		properties map[string]string
		want       string
	}{
		"defaults":     {nil, "1 22 333"},
		"name":         {map[string]string{"File Filter": `.*\.csv`}, "22"},
		"path":         {map[string]string{"Path Filter": "su."}, "333"},
		"no recursion": {map[string]string{"Recurse Subdirectories": "false", "Path Filter": "su."}, "1 22"},
		"hidden":       {map[string]string{"File Filter": ".*", "Ignore Hidden Files": "false"}, "4444 1 22 333"},
		"size":         {map[string]string{"Minimum File Size": "2 B", "Maximum File Size": "2 B"}, "22"},
		"old":          {map[string]string{"Minimum File Age": "1 hour"}, "1"},
		"young":        {map[string]string{"Maximum File Age": "1 hour"}, "22 333"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := plant(t, t.TempDir(), files{"a.txt": "1", "b.csv": "22", "sub/c": "333", ".d": "4444", "..data/a.txt": "copy"})
			must(t, os.Chtimes(filepath.Join(dir, "a.txt"), time.Time{}, time.Now().Add(-2*time.Hour)))
			must(t, os.Symlink(dir, filepath.Join(dir, "sub", "loop")))
			must(t, os.Symlink("nowhere", filepath.Join(dir, "dangling")))
			equal(t, strings.Join(componenttest.New(t, GetFile, from(dir, c.properties)).Run().Contents("success"), " "), c.want)
		})
	}
}

func TestGetFileKeepsSources(t *testing.T) {
	sources := files{"a": "1", "b": "2", "c": "3", "d": "too large"}
	dir := plant(t, t.TempDir(), sources)
	h := componenttest.New(t, GetFile, from(dir, map[string]string{"Keep Source File": "true", "Batch Size": "1", "Maximum File Size": "1 B"}))
	equal(t, h.Run().Contents("success"), []string{"1", "2", "3"})
	equal(t, h.Run().Contents("success"), []string{"1", "2", "3"})
	equal(t, tree(t, dir), sources)
}

func TestGetFileListsOnceForManyBatches(t *testing.T) {
	many := files{}
	for i := range 50 {
		many[strconv.Itoa(i)] = "x"
	}
	dir := plant(t, t.TempDir(), many)
	h := componenttest.New(t, GetFile, from(dir, map[string]string{"Polling Interval": "1 hour"}))
	equal(t, len(h.Run()["success"]), 50)
	plant(t, dir, files{"late": "x"})
	equal(t, len(h.Run()["success"]), 0)
}

func TestGetFileSparesAFileThatChangedAfterItWasRead(t *testing.T) {
	dir := plant(t, t.TempDir(), files{"a": "first"})
	rewritten := false
	d := tampered(func(g *getFile) component.Processor {
		return triggerFunc(func(ctx context.Context, s component.Session) error {
			err := g.Trigger(ctx, s)
			if !rewritten {
				equal(t, tree(t, dir), files{"a": "first"})
				rewritten = true
				plant(t, dir, files{"a": "first, and more"})
			}
			return err
		})
	})
	equal(t, componenttest.New(t, d, from(dir, nil)).Run().Contents("success"), []string{"first", "first, and more"})
	equal(t, tree(t, dir), files{})
}

func TestGetFileTakesAStuckFileOnce(t *testing.T) {
	dir := plant(t, t.TempDir(), files{"a": "1"})
	var processor *getFile
	h := componenttest.New(t, tampered(func(g *getFile) component.Processor {
		processor, g.remove = g, func(string) error { return syscall.EBUSY }
		return g
	}), from(dir, nil))
	equal(t, h.Run().Contents("success"), []string{"1"})
	equal(t, len(h.Run()["success"]), 0)
	equal(t, strings.Count(h.Log(), "cannot remove"), 1)

	processor.remove = os.Remove
	equal(t, len(h.Run()["success"]), 0)
	equal(t, tree(t, dir), files{})
}

func TestGetFileWaitsForItsDirectory(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "later")
	h := componenttest.New(t, GetFile, from(dir, nil))
	h.Run()
	if !strings.Contains(h.Log(), dir+" does not exist") {
		t.Errorf("the log does not name the directory:\n%s", h.Log())
	}
	plant(t, dir, files{"a": "1"})
	equal(t, h.Run().Contents("success"), []string{"1"})
}
