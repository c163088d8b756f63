package packaging_test

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/packaging"
)

type file struct {
	Attributes map[string]string
	Content    string
}

var formats = []packaging.Format{packaging.V1, packaging.V2, packaging.V3}

func pack(t testing.TB, format packaging.Format, note string, contents ...string) (stream []byte, packed []file) {
	var out bytes.Buffer
	for _, content := range contents {
		f := component.NewFlowFile()
		f.Set("a <note>", note)
		f.Content = component.ContentOf([]byte(content))
		if err := format.Write(&out, f); err != nil {
			t.Fatal(err)
		}
		packed = append(packed, file{maps.Collect(f.All()), content})
	}
	return out.Bytes(), packed
}

func unpack(format packaging.Format, stream []byte) (files []file, err error) {
	for r := format.NewReader(bytes.NewReader(stream)); ; {
		attributes, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return files, err
		}
		content, err := io.ReadAll(r)
		if err != nil {
			return files, err
		}
		files = append(files, file{attributes, string(content)})
	}
}

func TestRoundTrip(t *testing.T) {
	for _, format := range formats {
		for _, note := range []string{"", " é & \"q\"\r\n", strings.Repeat("x", 65535)} {
			stream, want := pack(t, format, note, "one", "", "\x00\x00", strings.Repeat("long", 5000))
			got, err := unpack(format, stream)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("version %d: %v\n%s", format, err, diff)
			}
		}
		if got, ok := packaging.ForMediaType(format.MediaType()); !ok || got != format {
			t.Errorf("%s gave version %d", format.MediaType(), got)
		}
	}
}

func TestReadsTheDocumentedLayout(t *testing.T) {
	got, err := unpack(packaging.V3, []byte("NiFiFF3\x00\x01\x00\x01k\x00\x02vv\x00\x00\x00\x00\x00\x00\x00\x03abc"))
	if diff := cmp.Diff([]file{{map[string]string{"k": "vv"}, "abc"}}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAStreamCutShortIsRefused(t *testing.T) {
	for _, format := range formats {
		stream, _ := pack(t, format, "note", "the content")
		for size := 1; size < len(bytes.TrimRight(stream, "\x00")); size++ {
			if _, err := unpack(format, stream[:size]); !errors.Is(err, packaging.ErrMalformed) {
				t.Fatalf("version %d, cut at %d: %v", format, size, err)
			}
		}
	}
}

func TestMalformed(t *testing.T) {
	for want, test := range map[string]struct {
		format packaging.Format
		stream string
	}{
		"does not start with": {packaging.V3, "plain text"},
		"not a TAR archive":   {packaging.V1, strings.Repeat("plain text", 100)},
		"no attributes":       {packaging.V2, strings.Repeat("\x00", 10)},
		"more than 16 MB":     {packaging.V2, "\x00\x01\xff\xff\x7f\xff\xff\xff"},
		"negative size":       {packaging.V2, "\x00\x01\x00\x00\x00\x00" + strings.Repeat("\xff", 8)},
	} {
		if _, err := unpack(test.format, []byte(test.stream)); !errors.Is(err, packaging.ErrMalformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzReader(f *testing.F) {
	for i, format := range formats {
		stream, _ := pack(f, format, "note", "a", "b")
		f.Add(uint8(i), stream)
	}
	f.Fuzz(func(t *testing.T, version uint8, stream []byte) {
		if _, err := unpack(formats[version%3], stream); err != nil && !errors.Is(err, packaging.ErrMalformed) {
			t.Errorf("an error that does not blame the stream: %v", err)
		}
	})
}
