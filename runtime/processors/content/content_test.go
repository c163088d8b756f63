package content_test

import (
	"archive/zip"
	"bytes"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/content"
	"millrace.dev/millrace/runtime/processors/merge"
)

type (
	file  = componenttest.File
	props = map[string]string
)

// convert returns the one FlowFile that a processor sends to success.
func convert(t *testing.T, d *component.Definition, properties props, in file) file {
	t.Helper()
	out := componenttest.New(t, d, properties).Run(in)
	if len(out["success"]) != 1 {
		t.Fatalf("%v gives %.200q", properties, out)
	}
	return out["success"][0]
}

func TestVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/vectors.jsonl", content.SplitContent)
}

func TestSplitContentAgreesWithStringsSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	data := make([]byte, 600_000)
	for i := range data {
		data[i] = "ab"[random.IntN(2)]
	}
	const sequence = "abaabaaba"
	copy(data[256<<10+5:], sequence) // across two windows
	h := componenttest.New(t, content.SplitContent, props{"Byte Sequence Format": "Text", "Byte Sequence": sequence})
	want := slices.DeleteFunc(strings.Split(string(data), sequence), func(piece string) bool { return piece == "" })
	if got := h.Run(file{Content: string(data)}).Contents("splits"); !slices.Equal(got, want) {
		t.Errorf("got %d pieces, want %d", len(got), len(want))
	}
}

func TestSimpleConversions(t *testing.T) {
	for _, c := range []struct {
		d          *component.Definition
		properties props
		in, want   string
	}{
		{content.ModifyBytes, props{"Start Offset": "1 B", "End Offset": "2 B"}, "abcdef", "bcd"},
		{content.ModifyBytes, props{"Start Offset": "5 B", "End Offset": "2 B"}, "abcdef", ""},
		{content.EncodeContent, nil, "foob", "Zm9vYg=="},
		{content.EncodeContent, props{"Line Output Mode": "Multiple Lines", "Encoded Line Length": "5"}, "foob", "Zm9v\nYg==\n"},
		{content.EncodeContent, props{"Encoding": "base32"}, "foob", "MZXW6YQ="},
		{content.EncodeContent, props{"Encoding": "hex"}, "\xff\x01", "FF01"},
		{content.EncodeContent, props{"Mode": "Decode"}, "Zm9v\r\n Yv-_\n", "foob\xff\xbf"},
		{content.EncodeContent, props{"Mode": "Decode", "Encoding": "base32"}, "mzxw6yq=\n", "foob"},
		{content.EncodeContent, props{"Mode": "Decode", "Encoding": "hex"}, "ff 01", "\xff\x01"},
	} {
		if got := convert(t, c.d, c.properties, file{Content: c.in}).Content; got != c.want {
			t.Errorf("%s %v gives %q, want %q", c.d.Name(), c.properties, got, c.want)
		}
	}
	if out := componenttest.New(t, content.EncodeContent, props{"Mode": "Decode"}).Run(file{Content: "no*pe"}); len(out["failure"]) != 1 {
		t.Errorf("got %q", out)
	}
}

func TestHashes(t *testing.T) {
	for algorithm, start := range map[string]string{"SHA-256": "ba7816bf", "MD5": "90015098", "SHA3-256": "3a985da7", "BLAKE2-512": "ba80a53f"} {
		got := convert(t, content.CryptographicHashContent, props{"hash_algorithm": algorithm}, file{Content: "abc"}).Attributes
		if !strings.HasPrefix(got["content_"+algorithm], start) {
			t.Errorf("%s gives %v", algorithm, got)
		}
	}
	if got := convert(t, content.HashContent, nil, file{Content: "abc"}).Attributes["hash.value"]; !strings.HasPrefix(got, "90015098") {
		t.Errorf("got %q", got)
	}
}

func TestIdentifyMimeType(t *testing.T) {
	for _, c := range [][3]string{
		{"a.JSON", `{"a":1}`, "application/json"}, {"a", `{"a":1}`, "text/plain"}, {"a.csv", "a;b\n1;2\n", "text/csv"},
		{"a.txt", "\x89PNG\r\n\x1a\n", "image/png"}, {"a", "<?xml version=\"1.0\"?><a/>", "application/xml"},
		{"a", "Obj\x01\x04", "application/avro-binary"}, {"a", "", "application/octet-stream"},
	} {
		if got := convert(t, content.IdentifyMimeType, nil, file{Attributes: props{"filename": c[0]}, Content: c[1]}).Attributes["mime.type"]; got != c[2] {
			t.Errorf("%q is %s, want %s", c[:2], got, c[2])
		}
	}
}

func TestEveryCompressionFormatComesBack(t *testing.T) {
	for _, format := range []string{"gzip", "deflate", "bzip2", "xz-lzma2", "lzma", "snappy", "snappy framed", "lz4-framed", "zstd", "brotli"} {
		for _, plain := range []string{"", strings.Repeat("some text, ", 30_000)} {
			packed := convert(t, content.CompressContent, props{"Compression Format": format, "Update Filename": "true"},
				file{Attributes: props{"filename": "a.txt"}, Content: plain})
			h := componenttest.New(t, content.CompressContent, props{"Mode": "decompress", "Update Filename": "true"})
			if got := h.Run(packed)["success"]; len(got) != 1 || got[0].Content != plain || got[0].Attributes["filename"] != "a.txt" {
				t.Fatalf("%s of %d bytes gives %.80q", format, len(plain), got)
			}
			if packed.Content = packed.Content[:len(packed.Content)*2/3]; plain != "" && len(h.Run(packed)["failure"]) != 1 {
				t.Errorf("%s that is cut short does not fail", format)
			}
		}
	}
}

func TestGzipIsReadByGzip(t *testing.T) {
	gunzip := exec.Command("gzip", "-d")
	gunzip.Stdin = strings.NewReader(convert(t, content.CompressContent, props{"Compression Format": "gzip"}, file{Content: "text"}).Content)
	if got, err := gunzip.Output(); string(got) != "text" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUnpackUndoesMerge(t *testing.T) {
	inputs := []file{{Attributes: props{"filename": "a.txt", "path": "x/y/"}, Content: "a"}, {Attributes: props{"filename": "é.txt"}, Content: "b"}}
	for _, format := range []string{"TAR", "ZIP", "FlowFile Stream, v3", "FlowFile Stream, v2"} {
		h := componenttest.New(t, merge.MergeContent, props{"Merge Format": format, "Keep Path": "true", "Minimum Number of Entries": "2"})
		archive := slices.Concat(h.Run(inputs...)["merged"], h.Flush()["merged"])
		got := componenttest.New(t, content.UnpackContent, nil).Run(archive...)["success"]
		if len(got) != 2 || got[0].Content != "a" || !strings.HasPrefix(got[0].Attributes["path"], "x/y") || got[1].Attributes["filename"] != "é.txt" {
			t.Errorf("%s gives %q", format, got)
		}
	}
}

func TestNothingComesOutOfABadArchive(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := range 2000 {
		entry, _ := w.CreateHeader(&zip.FileHeader{Name: strings.Repeat("n", 1+i%9)})
		_, _ = io.WriteString(entry, "payload")
	}
	_ = w.Close()
	damaged := archive.Bytes()
	damaged[bytes.LastIndex(damaged, []byte("payload"))]++
	out := componenttest.New(t, content.UnpackContent, props{"Packaging Format": "zip"}).Run(file{Content: string(damaged)})
	if len(out) != 1 || len(out["failure"]) != 1 {
		t.Errorf("%d files came out, and %d failed", len(out["success"]), len(out["failure"]))
	}
}

func TestExpansionIsLimited(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	bomb := strings.Repeat(string(encoder.EncodeAll(make([]byte, 8<<20), nil)), 1000)
	h := componenttest.New(t, content.CompressContent, props{"Mode": "decompress", "Compression Format": "zstd"})
	if out := h.Run(file{Content: bomb}); len(out["failure"]) != 1 || !strings.Contains(h.Log(), "expands to more than 512 MB") {
		t.Errorf("the log is %s", h.Log())
	}
}

func TestDecodingIsRightOrFails(t *testing.T) {
	for encoding, bad := range map[string]string{"base64": "YQ==\nYg==\n", "base32": "MFRGGZDFMZT"} {
		long := strings.Repeat("0123456789", 5000) + "!"
		text := componenttest.New(t, content.EncodeContent, props{"Encoding": encoding, "Line Output Mode": "MULTIPLE_LINES"}).
			Run(file{Content: long}).Contents("success")[0]
		out := componenttest.New(t, content.EncodeContent, props{"Encoding": encoding, "Mode": "Decode"}).
			Run(file{Content: text}, file{Content: "\ufeff" + strings.TrimRight(text, "=\n")}, file{Content: bad})
		if !slices.Equal(out.Contents("success"), []string{long, long}) || !slices.Equal(out.Contents("failure"), []string{bad}) {
			t.Errorf("%s gives %.40q, and fails %.40q", encoding, out.Contents("success"), out.Contents("failure"))
		}
	}
}

func TestDecompressingDropsNothingSilently(t *testing.T) {
	for format, damage := range map[string]func(packed string) string{
		"deflate":  func(packed string) string { return packed + packed },
		"lzma":     func(packed string) string { return packed + packed },
		"xz-lzma2": func(packed string) string { return packed[:16] },
	} {
		packed := convert(t, content.CompressContent, props{"Compression Format": format}, file{Content: "text"})
		packed.Content = damage(packed.Content)
		if out := componenttest.New(t, content.CompressContent, props{"Mode": "decompress"}).Run(packed); len(out["failure"]) != 1 {
			t.Errorf("%s gives %q", format, out)
		}
	}
}
