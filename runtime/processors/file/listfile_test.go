package file

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/csv"
)

func listedPaths(out componenttest.Outputs) []string {
	paths := []string{}
	for _, f := range out["success"] {
		paths = append(paths, f.Attributes["path"]+f.Attributes["filename"])
	}
	slices.Sort(paths)
	return paths
}

func TestListFileSelects(t *testing.T) {
	dir := plant(t, t.TempDir(), files{"a.csv": "1", ".hidden": "", "sub/b.csv": "22", "sub/deep/c.txt": "333"})
	for name, test := range map[string]struct {
		properties map[string]string
		want       []string
	}{
		"defaults":    {map[string]string{}, []string{"./a.csv", "sub/b.csv", "sub/deep/c.txt"}},
		"flat":        {map[string]string{"Recurse Subdirectories": "false"}, []string{"./a.csv"}},
		"by name":     {map[string]string{"File Filter": `.*\.txt`}, []string{"sub/deep/c.txt"}},
		"by path":     {map[string]string{"Path Filter": "|sub"}, []string{"./a.csv", "sub/b.csv"}},
		"by size":     {map[string]string{"Minimum File Size": "2 B", "Maximum File Size": "2 B"}, []string{"sub/b.csv"}},
		"too young":   {map[string]string{"Minimum File Age": "1 hour"}, []string{}},
		"old release": {map[string]string{"et-state-cache": "x", "track-performance": "true", "File Filter": "a.*"}, []string{"./a.csv"}},
	} {
		t.Run(name, func(t *testing.T) {
			test.properties["Input Directory"] = dir
			equal(t, listedPaths(componenttest.New(t, ListFile, test.properties).Run()), test.want)
		})
	}
}

func TestListFileListsEachFileOnce(t *testing.T) {
	dir, then := t.TempDir(), time.Now().Add(-time.Hour)
	add := func(name string, modified time.Time) {
		must(t, os.Chtimes(filepath.Join(plant(t, dir, files{name: "data"}), name), modified, modified))
	}
	h := componenttest.New(t, ListFile, map[string]string{"Input Directory": dir, "Input Directory Location": "Remote"})
	add("first", then)
	got := h.Run()["success"][0].Attributes
	equal(t, []string{got["absolute.path"], got["file.size"], got["file.lastModifiedTime"], got["file.permissions"]},
		[]string{dir + "/", "4", then.Format(TimeLayout), "rw-------"})

	add("same time", then)
	add("old", then.AddDate(-1, 0, 0))
	equal(t, listedPaths(h.Run()), []string{"./old", "./same time"})
	h.Restart()
	equal(t, listedPaths(h.Run()), []string{})
}

func naming(dir, name string) componenttest.File {
	return componenttest.File{Attributes: map[string]string{"absolute.path": dir, "filename": name}}
}

func TestFetchFileRoutes(t *testing.T) {
	dir := plant(t, t.TempDir(), files{"in/a": "A", "in/sub/b": "B", "secret": "S"}) + "/in"
	out := componenttest.New(t, FetchFile, nil).Run(naming(dir, "a"), naming(dir, "gone"), naming(dir, "a/below"), naming(dir, "sub"), naming(dir, "../secret"))
	equal(t, out.Contents("success"), []string{"A"})
	equal(t, []int{len(out["not.found"]), len(out["failure"])}, []int{2, 2})
}

func TestFetchFileCompletes(t *testing.T) {
	for _, test := range []struct {
		completion, conflict, relationship string
		want                               files
	}{
		{"None", "Rename", "success", files{"a.txt": "new", "done/a.txt": "old"}},
		{"Delete File", "Rename", "success", files{"done/a.txt": "old"}},
		{"Move File", "Replace File", "success", files{"done/a.txt": "new"}},
		{"Move File", "Keep Existing", "success", files{"done/a.txt": "old"}},
		{"Move File", "Fail", "failure", files{"a.txt": "new", "done/a.txt": "old"}},
		{"Move File", "Rename", "success", files{"done/a.txt": "old", "done/a-UUID.txt": "new"}},
	} {
		t.Run(test.completion+"/"+test.conflict, func(t *testing.T) {
			dir := plant(t, t.TempDir(), files{"a.txt": "new", "done/a.txt": "old"})
			out := componenttest.New(t, FetchFile, map[string]string{
				"Completion Strategy": test.completion, "Move Conflict Strategy": test.conflict, "Move Destination Directory": dir + "/done",
			}).Run(naming(dir, "a.txt"))
			equal(t, len(out[test.relationship]), 1)
			got := files{}
			for name, content := range tree(t, dir) {
				if len(name) > 36 {
					name = name[:len(name)-40] + "UUID" + filepath.Ext(name)
				}
				got[name] = content
			}
			equal(t, got, test.want)
		})
	}
}

func TestMoveAcrossFileSystems(t *testing.T) {
	from, to := plant(t, t.TempDir(), files{"a": "A"}), t.TempDir()
	must(t, moveAcross(from+"/a", place{to, "."}, "b", slog.Default()))
	equal(t, []files{tree(t, from), tree(t, to)}, []files{{}, {"b": "A"}})
}

func TestDeleteFile(t *testing.T) {
	top := plant(t, t.TempDir(), files{"in/a": "A", "in/sub/b": "B", "secret": "S"})
	dir := top + "/in/"
	out := componenttest.New(t, DeleteFile, nil).Run(
		naming(dir, "a"), naming(dir, "gone"), naming(dir, "sub/gone"),
		naming(dir, "sub/b"), naming(dir, "sub"), naming(dir, "../secret"), naming(dir, top+"/secret"), naming(dir, "."))
	equal(t, []int{len(out["success"]), len(out["not found"]), len(out["failure"])}, []int{1, 2, 5})
	equal(t, tree(t, top), files{"in/sub/b": "B", "secret": "S"})
}

func TestListFileWritesRecords(t *testing.T) {
	dir := plant(t, t.TempDir(), files{"a": "1", "sub/b": "22"})
	h := componenttest.New(t, ListFile, map[string]string{"Input Directory": dir, "record-writer": "csv"}, componenttest.Service("csv", csv.Writer, nil))
	out := h.Run()["success"]
	equal(t, len(out), 1)
	equal(t, out[0].Attributes["record.count"], "2")
	for _, want := range []string{"filename,path,directory,size,lastModified,permissions,owner,group\n", "\nb," + dir + "/sub,false,2,", ",,,\n"} {
		if !strings.Contains(out[0].Content, want) {
			t.Errorf("%q lacks %q", out[0].Content, want)
		}
	}
	equal(t, len(h.Run()["success"]), 0)
}
