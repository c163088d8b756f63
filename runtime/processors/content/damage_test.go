package content_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/content"
)

// tarOf makes an archive of entries written as "name=content" or, for a hard link, "name>target".
func tarOf(entries ...string) string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, entry := range entries {
		if name, target, link := strings.Cut(entry, ">"); link {
			_ = w.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeLink, Linkname: target})
			continue
		}
		name, text, _ := strings.Cut(entry, "=")
		_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))})
		_, _ = io.WriteString(w, text)
	}
	_ = w.Close()
	return archive.String()
}

func TestATarNeedsItsEndMark(t *testing.T) {
	zeros := strings.Repeat("\x00", 1024)
	whole := tarOf("a=a", "b="+zeros)
	h := componenttest.New(t, content.UnpackContent, props{"Packaging Format": "tar"})
	for size := 0; size <= len(whole)-1024; size += 128 {
		if out := h.Run(file{Content: whole[:size]}); len(out) != 1 || len(out["failure"]) != 1 {
			t.Errorf("the first %d bytes give %.20q", size, out.Contents("success"))
		}
	}
	// Some writers end with one block of zeros instead of two.
	for _, archive := range []string{whole, whole + "\n", whole[:len(whole)-512]} {
		if got := h.Run(file{Content: archive}).Contents("success"); !slices.Equal(got, []string{"a", zeros}) {
			t.Errorf("%d bytes give %.20q", len(archive), got)
		}
	}
}

func TestAHardLinkHasItsTargetsContent(t *testing.T) {
	h := componenttest.New(t, content.UnpackContent, props{"Packaging Format": "tar", "File Filter": "link"})
	out := h.Run(file{Content: tarOf("./d/a=old", "link1>d/a", "d/a=newer", "link2>./d/a", "link3>link1")})
	if got := out.Contents("success"); !slices.Equal(got, []string{"old", "newer", "old"}) || out["success"][1].Attributes["file.size"] != "5" {
		t.Errorf("got %q", out["success"])
	}
	if out := h.Run(file{Content: tarOf("link0=x", "link1>gone")}); len(out) != 1 || !strings.Contains(h.Log(), "hard link") {
		t.Errorf("got %q, and the log is %s", out.Contents("success"), h.Log())
	}
}

func TestZipNamesStayDistinct(t *testing.T) {
	for charset, names := range map[string][][2]string{
		"UTF-8":        {{"M\x81ller", "Müller"}, {"M\x94ller", "Möller"}, {"Mäller", "Mäller"}},
		"US-ASCII":     {{"M\x81ller", "Müller"}, {"M\x94ller", "Möller"}},
		"windows-1251": {{"\xe0", "а"}},
	} {
		var archive bytes.Buffer
		w := zip.NewWriter(&archive)
		for _, name := range names {
			_, _ = w.CreateHeader(&zip.FileHeader{Name: name[0], NonUTF8: true})
		}
		_ = w.Close()
		got := componenttest.New(t, content.UnpackContent, props{"Packaging Format": "zip", "Filename Character Set": charset}).
			Run(file{Content: archive.String()})["success"]
		if !slices.EqualFunc(got, names, func(f file, name [2]string) bool { return f.Attributes["filename"] == name[1] }) {
			t.Errorf("%s gives %q", charset, got)
		}
	}
}

func TestAStreamThatIsCutAnywhereFails(t *testing.T) {
	// A snappy stream has no end mark, and its header alone is how empty content is written.
	header := map[string]int{"snappy": 16, "snappy framed": 10}
	for _, format := range []string{"gzip", "deflate", "bzip2", "xz-lzma2", "lzma", "snappy", "snappy framed", "lz4-framed", "zstd", "brotli"} {
		const plain = "some text, some text, some more text"
		packed := convert(t, content.CompressContent, props{"Compression Format": format}, file{Content: plain}).Content
		h := componenttest.New(t, content.CompressContent, props{"Mode": "decompress", "Compression Format": format})
		for size := range len(packed) {
			got := h.Run(file{Content: packed[:size]}).Contents("success")
			if len(got) > 0 && got[0] != plain && (size == 0 || size != header[format]) {
				t.Errorf("%d of %d bytes of %s give %q", size, len(packed), format, got)
			}
		}
	}
}

func TestSnappyThatIsCutInABlocksLengthFails(t *testing.T) {
	packed := convert(t, content.CompressContent, props{"Compression Format": "snappy"}, file{Content: "first block"})
	packed.Content += "\x00\x00"
	if out := componenttest.New(t, content.CompressContent, props{"Mode": "decompress"}).Run(packed); len(out["failure"]) != 1 {
		t.Errorf("got %q", out)
	}
}
