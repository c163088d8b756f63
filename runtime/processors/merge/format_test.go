package merge_test

import (
	"archive/tar"
	"archive/zip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/packaging"
	"millrace.dev/millrace/runtime/processors/merge"
)

var entries = []file{
	{Content: "one", Attributes: properties{
		"filename": "a.txt", "path": "./in/", "segment.original.filename": "all",
		"tar.permissions": "750", "file.lastModifiedTime": "2020-01-02T03:04:05+0000",
	}},
	{Content: "two", Attributes: properties{"filename": "../../b.txt", "path": "/../", "file.lastModifiedTime": "2021-01-01T00:00:00Z"}},
}

func mergeOne(t *testing.T, settings properties, inputs ...file) (file, componenttest.Outputs) {
	t.Helper()
	h := componenttest.New(t, merge.MergeContent, settings)
	out := h.Run(inputs...)
	if len(out["merged"]) != 1 {
		t.Fatalf("got %q\n%s", out, h.Log())
	}
	return out["merged"][0], out
}

func readAll(t *testing.T, r io.Reader) string {
	t.Helper()
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func expectListing(t *testing.T, merged file, listing []string, want ...string) {
	t.Helper()
	if got := append([]string{merged.Attributes["filename"], merged.Attributes["mime.type"]}, listing...); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTar(t *testing.T) {
	merged, _ := mergeOne(t, properties{"Merge Format": "TAR", "Keep Path": "true"}, entries...)
	var listing []string
	archive := tar.NewReader(strings.NewReader(merged.Content))
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		listing = append(listing, fmt.Sprintf("%s %o %d %s", header.Name, header.Mode, header.ModTime.UTC().Year(), readAll(t, archive)))
	}
	expectListing(t, merged, listing, "all.tar", "application/tar", "in/a.txt 750 2020 one", "b.txt 644 2021 two")
}

func TestZip(t *testing.T) {
	for _, level := range []string{"0", "9"} {
		merged, out := mergeOne(t, properties{"Merge Format": "ZIP", "Compression Level": level},
			entries[0], file{Attributes: properties{"filename": "a.txt"}, Content: "same name"}, entries[1])
		archive, err := zip.NewReader(strings.NewReader(merged.Content), int64(len(merged.Content)))
		if err != nil {
			t.Fatal(err)
		}
		var listing []string
		for _, entry := range archive.File {
			r, err := entry.Open()
			if err != nil {
				t.Fatal(err)
			}
			listing = append(listing, entry.Name+" "+readAll(t, r))
		}
		expectListing(t, merged, append(listing, out.Contents("failure")...), "all.zip", "application/zip", "a.txt one", "b.txt two", "same name")
	}
}

func TestPackages(t *testing.T) {
	for name, format := range map[string]packaging.Format{
		"FlowFile Tar, v1": packaging.V1, "FlowFile Stream, v2": packaging.V2, "FlowFile Stream, v3": packaging.V3,
	} {
		merged, _ := mergeOne(t, properties{"Merge Format": name}, entries...)
		var listing []string
		r := format.NewReader(strings.NewReader(merged.Content))
		for attributes, err := r.Next(); err == nil; attributes, err = r.Next() {
			listing = append(listing, attributes["path"]+" "+readAll(t, r))
		}
		expectListing(t, merged, listing, "all.pkg", format.MediaType(), "./in/ one", "/../ two")
	}
}

func TestDelimitersFromFiles(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a"), []byte("\x00\xff"), 0o600); err != nil {
		t.Fatal(err)
	}
	h := componenttest.New(t, merge.MergeContent, properties{"Delimiter Strategy": "Filename", "Demarcator": dir + "/${k}"})
	expect(t, h.Run(files("ab")...), "a\x00\xffb MIN")
	if got := h.Run(files("ba")...).Contents("failure"); len(got) != 2 || !strings.Contains(h.Log(), "Demarcator") {
		t.Errorf("with no such file, failure has %q; the log is:\n%s", got, h.Log())
	}
}
