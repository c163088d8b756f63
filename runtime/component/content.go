package component

import (
	"bytes"
	"fmt"
	"io"
	"unsafe"
)

// MaxInMemory is the most that [Content.Bytes] will load.
const MaxInMemory = 256 << 20

// Content is an immutable run of bytes, held in memory when small and in the
// store otherwise. The zero value is empty. Stored content can be read for as
// long as the FlowFile that it came with is unsettled or held.
type Content struct {
	// In four words, a Content is passed in registers. That is worth a tenth of a hop's time.
	blob         Blob
	offset, size int64
}

// memory is the first byte of content that is not stored.
type memory byte

func (m *memory) View(offset, n int64) ([]byte, error) {
	return unsafe.Slice((*byte)(m), offset+n)[offset:], nil
}

func (m *memory) Section(offset, n int64) Reader {
	data, _ := m.View(offset, n) // it cannot fail
	return bytes.NewReader(data)
}

// A Blob is stored content. The store implements it.
type Blob interface {
	// View returns n bytes at offset, which the caller must not change.
	View(offset, n int64) ([]byte, error)
	// Section streams them.
	Section(offset, n int64) Reader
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
	// Release frees the room of what will not be used, ahead of the session's end.
	Release()
}

// ContentOf returns content that holds data. The caller gives data up: it must
// never change again.
func ContentOf(data []byte) Content {
	if len(data) == 0 {
		return Content{}
	}
	return Content{blob: (*memory)(&data[0]), size: int64(len(data))}
}

// StoredContent returns a range of a blob. It is for the store.
func StoredContent(blob Blob, offset, size int64) Content {
	return Content{blob: blob, offset: offset, size: size}
}

// Stored returns the blob and offset of stored content, or nil. It is for the store.
func (c Content) Stored() (Blob, int64) {
	if c.inMemory() {
		return nil, 0
	}
	return c.blob, c.offset
}

func (c Content) inMemory() bool {
	_, is := c.blob.(*memory)
	return is || c.blob == nil
}

// Size returns the number of bytes.
func (c Content) Size() int64 { return c.size }

// Same reports whether c and other are the same bytes in the same place.
func (c Content) Same(other Content) bool { return c == other }

// Slice returns n bytes from offset. It copies them only if they are the lesser
// part of content in memory, all of which they would otherwise keep there.
func (c Content) Slice(offset, n int64) Content {
	if offset < 0 || n < 0 || offset+n > c.size {
		panic(fmt.Sprintf("component: slice of %d bytes at %d is outside content of %d", n, offset, c.size))
	}
	if n == 0 {
		return Content{}
	}
	part := Content{c.blob, c.offset + offset, n}
	if c.inMemory() && n < c.size/2 {
		data, _ := part.Bytes() // memory cannot fail
		return ContentOf(bytes.Clone(data))
	}
	return part
}

// Reader streams the content.
func (c Content) Reader() Reader {
	if c.blob == nil {
		return bytes.NewReader(nil)
	}
	return c.blob.Section(c.offset, c.size)
}

// Bytes returns the whole content, usually without copying it, so the caller
// must not change it. Prefer [Content.Reader] wherever the work can stream.
func (c Content) Bytes() ([]byte, error) {
	if c.blob == nil {
		return nil, nil
	}
	if c.size > MaxInMemory && !c.inMemory() {
		return nil, fmt.Errorf("the content is %d bytes, and this step holds at most %d MB in memory; split it first",
			c.size, MaxInMemory>>20)
	}
	return c.blob.View(c.offset, c.size)
}

// WriteTo copies the content to w.
func (c Content) WriteTo(w io.Writer) (int64, error) {
	const chunk = 256 << 10
	if c.size > chunk && !c.inMemory() {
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
