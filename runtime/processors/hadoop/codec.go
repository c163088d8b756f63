package hadoop

import (
	"bufio"
	"compress/bzip2"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/listing"
)

// A codec is a value of Compression Codec.
type codec string

func codecProperty(description string) component.Property {
	const framed = "Hadoop frames this format in its own way; use GZIP, BZIP or DEFAULT"
	const class = "org.apache.hadoop.io.compress."
	return component.Property{
		Name: "Compression Codec", Aliases: []string{"Compression codec"}, Required: true, Default: "NONE", Description: description,
		Choices: []component.Choice{
			{Value: "NONE"},
			{Value: "DEFAULT", Aliases: []string{class + "DefaultCodec"}, Description: "zlib, with the extension .deflate."},
			{Value: "GZIP", Aliases: []string{class + "GzipCodec"}, Description: "With the extension .gz."},
			{Value: "BZIP", Aliases: []string{class + "BZip2Codec"}, Description: "With the extension .bz2."},
			{Value: "AUTOMATIC", Description: "Reads as the extension says, and writes as it is."},
			{Value: "SNAPPY", Unsupported: framed}, {Value: "LZ4", Unsupported: framed}, {Value: "LZO", Unsupported: framed},
		},
	}
}

var extensions = map[codec]string{"DEFAULT": ".deflate", "GZIP": ".gz", "BZIP": ".bz2"}

// of returns the codec with which to read the named file.
func (c codec) of(name string) (codec, error) {
	if c != "AUTOMATIC" {
		return c, nil
	}
	if slices.Contains([]string{".snappy", ".lz4", ".lzo", ".lzo_deflate", ".zst"}, path.Ext(name)) {
		return c, fmt.Errorf("%w: %s files cannot be unpacked here; set Compression Codec to NONE", fs.ErrInvalid, path.Ext(name))
	}
	for found, extension := range extensions {
		if path.Ext(name) == extension {
			return found, nil
		}
	}
	return "NONE", nil
}

// A watchedReader tells a broken transfer from damaged data.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}

// unpack streams r into new content. Damaged data is [fs.ErrInvalid].
func (c codec) unpack(s component.Session, r io.Reader) (content component.Content, err error) {
	source := &watchedReader{Reader: r}
	switch c {
	case "DEFAULT":
		r = &zlibStreams{source: bufio.NewReader(source)}
	case "GZIP":
		r, err = gzip.NewReader(source)
	case "BZIP":
		r = bzip2.NewReader(source)
	default:
		return listing.Copy(s, r)
	}
	if err == nil {
		content, err = listing.Copy(s, r)
	}
	if source.err != nil || err == nil {
		return content, source.err
	}
	return content, fmt.Errorf("%w: it does not unpack as %s: %w", fs.ErrInvalid, c, err)
}

// zlibStreams reads one zlib stream after another, as appending leaves them.
type zlibStreams struct {
	source  *bufio.Reader
	current io.Reader
}

func (z *zlibStreams) Read(p []byte) (n int, err error) {
	if z.current == nil {
		if _, err := z.source.Peek(1); err != nil {
			return 0, err
		}
		if z.current, err = zlib.NewReader(z.source); err != nil {
			return 0, err
		}
	}
	if n, err = z.current.Read(p); err == io.EOF { //nolint:errorlint // Only a bare EOF is the end.
		z.current, err = nil, nil
	}
	return n, err
}

// pack returns content compressed.
func (c codec) pack(s component.Session, content component.Content) (component.Content, error) {
	if extensions[c] == "" {
		return content, nil
	}
	return component.Write(s, func(w io.Writer) (err error) {
		var packer io.WriteCloser
		switch c {
		case "DEFAULT":
			packer = zlib.NewWriter(w)
		case "GZIP":
			packer = gzip.NewWriter(w)
		default:
			packer, err = bzip2writer.NewWriter(w, nil)
		}
		if err == nil {
			_, err = content.WriteTo(packer)
		}
		if err != nil {
			return err
		}
		return packer.Close()
	})
}
