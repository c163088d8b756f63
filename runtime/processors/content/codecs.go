package content

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"net/http"

	"github.com/andybalholm/brotli"
	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"millrace.dev/millrace/runtime/component"
)

// A codec is a compression format. The first of its media types is the one written.
type codec struct {
	name, extension string
	mediaTypes      []string
	writer          func(w io.Writer, level int, size int64) (io.WriteCloser, error)
	reader          func(r io.Reader) (io.Reader, error)
}

var codecs = []codec{
	{
		"gzip", ".gz", []string{"application/gzip", "application/x-gzip"},
		func(w io.Writer, level int, _ int64) (io.WriteCloser, error) { return gzip.NewWriterLevel(w, level) },
		func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	},
	{
		"deflate", ".zlib", []string{"application/deflate", "application/x-deflate"},
		func(w io.Writer, level int, _ int64) (io.WriteCloser, error) { return zlib.NewWriterLevel(w, level) },
		func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) },
	},
	{
		"bzip2", ".bz2", []string{"application/x-bzip2", "application/bzip2"},
		func(w io.Writer, _ int, _ int64) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) },
		func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r, nil) },
	},
	{
		"xz-lzma2", ".xz", []string{"application/x-xz"},
		func(w io.Writer, _ int, size int64) (io.WriteCloser, error) {
			return xz.WriterConfig{DictCap: windowFor(size)}.NewWriter(w)
		},
		readXZ,
	},
	{
		"lzma", ".lzma", []string{"application/x-lzma"},
		func(w io.Writer, _ int, size int64) (io.WriteCloser, error) {
			return lzma.WriterConfig{DictCap: windowFor(size)}.NewWriter(w)
		},
		func(r io.Reader) (io.Reader, error) { return lzma.ReaderConfig{DictCap: maxWindow}.NewReader(r) },
	},
	{
		"snappy", ".snappy", []string{"application/x-snappy"},
		func(w io.Writer, _ int, _ int64) (io.WriteCloser, error) { return &xerialWriter{w: w}, nil },
		readXerial,
	},
	{
		"snappy framed", ".sz", []string{"application/x-snappy-framed"},
		func(w io.Writer, _ int, _ int64) (io.WriteCloser, error) {
			return &framedWriter{frames: snappy.NewBufferedWriter(w), to: w}, nil
		},
		func(r io.Reader) (io.Reader, error) { return snappy.NewReader(r), nil },
	},
	{
		"lz4-framed", ".lz4", []string{"application/x-lz4-framed"},
		func(w io.Writer, _ int, _ int64) (io.WriteCloser, error) { return lz4.NewWriter(w), nil },
		func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil },
	},
	{
		"zstd", ".zst", []string{"application/zstd"},
		func(w io.Writer, level int, _ int64) (io.WriteCloser, error) {
			return zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(2*level)), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
		},
		func(r io.Reader) (io.Reader, error) {
			// With a concurrency of 1 it starts no goroutine, and so need not be closed.
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		},
	},
	{
		"brotli", ".br", []string{"application/x-brotli"},
		func(w io.Writer, level int, _ int64) (io.WriteCloser, error) {
			return brotli.NewWriterLevel(w, level), nil
		},
		func(r io.Reader) (io.Reader, error) { return brotli.NewReader(r), nil },
	},
}

// maxWindow bounds the memory that a file's header can ask a decoder for.
const maxWindow = 128 << 20

// windowFor returns a power of two that covers content, up to the usual 8 MB. Each side allocates all of it.
func windowFor(size int64) int {
	return 1 << bits.Len64(uint64(min(max(size, lzma.MinDictCap), 8<<20)-1))
}

// readXZ refuses input too short for an empty stream, which the library would take for one.
func readXZ(r io.Reader) (io.Reader, error) {
	const emptyStream = 32
	packed := bufio.NewReader(r)
	if _, err := packed.Peek(emptyStream); err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	// The window grows to what the file asks for.
	return xz.ReaderConfig{DictCap: lzma.MinDictCap}.NewReader(packed)
}

// xerialHeader is the size of the header of snappy-java's stream.
const xerialHeader = 16

// An xerialWriter writes snappy-java's stream: a header, then blocks.
type xerialWriter struct {
	w       io.Writer
	started bool
}

func (x *xerialWriter) Write(p []byte) (int, error) {
	blocks := xerial.Encode(nil, p)
	if x.started {
		blocks = blocks[xerialHeader:]
	}
	x.started = true
	_, err := x.w.Write(blocks)
	return len(p), err
}

func (x *xerialWriter) Close() error {
	_, err := x.Write(nil)
	return err
}

// readXerial works in memory, as the library does. Snappy expands 21 times at most.
func readXerial(r io.Reader) (io.Reader, error) {
	packed, err := io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(r), component.MaxInMemory/4))
	if err != nil {
		return nil, err
	}
	// The library passes over what is left of a block's length at the end.
	if bytes.HasPrefix(packed, []byte("\x82SNAPPY\x00")) {
		end := int64(xerialHeader)
		for end+4 <= int64(len(packed)) {
			end += 4 + int64(binary.BigEndian.Uint32(packed[end:]))
		}
		if end != int64(len(packed)) {
			return nil, io.ErrUnexpectedEOF
		}
	}
	plain, err := xerial.DecodeCapped(make([]byte, 0, min(22*len(packed), component.MaxInMemory)), packed)
	return bytes.NewReader(plain), err
}

// A framedWriter gives empty content the header that the library leaves out.
type framedWriter struct {
	frames  *snappy.Writer
	to      io.Writer
	started bool
}

func (f *framedWriter) Reset(w io.Writer) {
	f.frames.Reset(w)
	f.to, f.started = w, false
}

func (f *framedWriter) Write(p []byte) (int, error) {
	f.started = f.started || len(p) > 0
	return f.frames.Write(p)
}

func (f *framedWriter) Close() error {
	err := f.frames.Close()
	if err == nil && !f.started {
		_, err = io.WriteString(f.to, "\xff\x06\x00\x00sNaPpY")
	}
	return err
}
