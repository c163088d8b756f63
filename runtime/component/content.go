package component

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// MaxInMemory is the most that [Content.Bytes] will load.
const MaxInMemory = 256 << 20

// Content is an immutable run of bytes, held in memory when small and in the
// store otherwise. The zero value is empty. Stored content can be read for as
// long as the FlowFile that it came with is unsettled or held.
type Content struct {
	data         []byte
	blob         Blob
	offset, size int64
}

// A Blob is stored content. The store implements it.
type Blob interface {
	io.ReaderAt
	// View returns n bytes at offset, which the caller must not change.
	View(offset, n int64) ([]byte, error)
}

// A Reader reads content. It needs no closing.
type Reader interface {
	io.ReadSeeker
	io.ReaderAt
}

// A Writer makes new content of any size in bounded memory. It buffers, so
// small writes are cheap. The session cleans up one that is never finished.
type Writer interface {
	io.Writer
	io.StringWriter
	// Finish returns what was written.
	Finish() (Content, error)
}

// ContentOf returns content that holds data. The caller gives data up: it must
// never change again.
func ContentOf(data []byte) Content {
	return Content{data: data, size: int64(len(data))}
}

// StoredContent returns a range of a blob. It is for the store.
func StoredContent(blob Blob, offset, size int64) Content {
	return Content{blob: blob, offset: offset, size: size}
}

// Stored returns the blob and offset of stored content, or nil. It is for the store.
func (c Content) Stored() (Blob, int64) { return c.blob, c.offset }

// Size returns the number of bytes.
func (c Content) Size() int64 { return c.size }

// Same reports whether c and other are the same bytes in the same place.
func (c Content) Same(other Content) bool {
	return c.blob == other.blob && c.offset == other.offset && c.size == other.size &&
		(len(c.data) == 0 || &c.data[0] == &other.data[0])
}

// Slice returns n bytes from offset. It copies them only if they are the lesser
// part of content in memory, all of which they would otherwise keep there.
func (c Content) Slice(offset, n int64) Content {
	if offset < 0 || n < 0 || offset+n > c.size {
		panic(fmt.Sprintf("component: slice of %d bytes at %d is outside content of %d", n, offset, c.size))
	}
	switch {
	case n == 0:
		return Content{}
	case c.blob == nil && n < c.size/2:
		return ContentOf(slices.Clip(bytes.Clone(c.data[offset:][:n])))
	case c.blob == nil:
		return ContentOf(c.data[offset:][:n:n])
	}
	return StoredContent(c.blob, c.offset+offset, n)
}

// Reader streams the content.
func (c Content) Reader() Reader {
	if c.blob == nil {
		return bytes.NewReader(c.data)
	}
	return io.NewSectionReader(c.blob, c.offset, c.size)
}

// Bytes returns the whole content, usually without copying it, so the caller
// must not change it. Prefer [Content.Reader] wherever the work can stream.
func (c Content) Bytes() ([]byte, error) {
	if c.blob == nil {
		return c.data, nil
	}
	if c.size > MaxInMemory {
		return nil, fmt.Errorf("the content is %d bytes, and this step holds at most %d MB in memory; split it first",
			c.size, MaxInMemory>>20)
	}
	return c.blob.View(c.offset, c.size)
}

// WriteTo copies the content to w.
func (c Content) WriteTo(w io.Writer) (int64, error) {
	const chunk = 256 << 10
	if c.blob != nil && c.size > chunk {
		// Hiding w's ReadFrom keeps it from choosing a smaller buffer.
		return io.CopyBuffer(struct{ io.Writer }{w}, c.Reader(), make([]byte, chunk))
	}
	data, err := c.Bytes()
	if err != nil {
		return 0, err
	}
	n, err := w.Write(data)
	return int64(n), err
}
