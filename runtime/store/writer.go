package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"millrace.dev/millrace/runtime/component"
)

// InlineLimit is the largest content that stays in memory and in the journal.
// Anything larger is a blob.
const InlineLimit = 256 << 10

const (
	// A blob's file is written in aligned runs of writeSize, which the kernel
	// caches in larger pieces, at a quarter less cost.
	writeSize = 256 << 10
	// prepareEvery is how often, in bytes, a long write starts writing back, so
	// that the sync at its end is short.
	prepareEvery = 16 * writeSize
)

// A Writer implements [component.Writer]. Its first error is final.
type Writer struct {
	store  *Store
	intake bool
	buffer *[]byte
	// filled counts the content bytes at the end of the buffer that are in no
	// block yet. Content is framed in blocks only once there is a blob.
	filled int
	// written counts the bytes in the file.
	written   int64
	blob      *blob
	file      File
	preparing *errgroup.Group
	err       error
}

var (
	writeBuffers = sync.Pool{New: func() any { return new([]byte) }}
	errFinished  = errors.New("the content was already finished")
)

// NewWriter starts new content. Intake is data that enters the flow: it is
// refused while the store is [Store.Full], whereas work on what is already
// inside may use half of the reserve. The caller must call Release.
func (s *Store) NewWriter(intake bool) *Writer { return &Writer{store: s, intake: intake} }

// Write implements [io.Writer].
func (w *Writer) Write(p []byte) (int, error) { return write(w, p) }

// WriteString implements [io.StringWriter].
func (w *Writer) WriteString(s string) (int, error) { return write(w, s) }

func write[T string | []byte](w *Writer, p T) (int, error) {
	if w.buffer == nil && w.err == nil {
		w.buffer = writeBuffers.Get().(*[]byte)
	}
	if w.blob == nil && w.err == nil {
		if w.filled+len(p) <= InlineLimit {
			*w.buffer, w.filled = append(*w.buffer, p...), w.filled+len(p)
			return len(p), nil
		}
		w.createBlob()
	}
	rest := p
	for len(rest) > 0 && w.err == nil {
		n := min(len(rest), blockSize-w.filled)
		*w.buffer, w.filled, rest = append(*w.buffer, rest[:n]...), w.filled+n, rest[n:]
		if w.filled == blockSize {
			if w.sealBlock(); len(*w.buffer) >= writeSize {
				w.drain(writeSize)
			}
		}
	}
	return len(p) - len(rest), w.err
}

// createBlob moves what has been written so far into a new file.
func (w *Writer) createBlob() {
	s := w.store
	s.mu.Lock()
	s.lastBlob++
	b := &blob{store: s, id: s.lastBlob, references: 1}
	s.mu.Unlock()
	w.preparing = new(errgroup.Group)
	w.preparing.SetLimit(1)
	if w.file, w.err = s.fs.Create(b.name()); w.err != nil {
		return
	}
	start := w.buffer
	w.blob, w.buffer, w.filled = b, nil, 0
	if start != nil {
		_, _ = w.Write(*start) // the error stays in w
		recycle(start)
	}
}

func (w *Writer) sealBlock() {
	buffer := *w.buffer
	*w.buffer = binary.LittleEndian.AppendUint32(buffer, checksum(buffer[len(buffer)-w.filled:]))
	w.blob.size, w.filled = w.blob.size+int64(w.filled), 0
}

// drain moves the first n bytes of the buffer to the file.
func (w *Writer) drain(n int) {
	if w.err = w.store.claimSpace(int64(n), w.intake); w.err != nil {
		return
	}
	if file := w.file; w.written > 0 && w.written%prepareEvery == 0 {
		// Starting it takes a third as long as the writes did, so another core may do it.
		w.preparing.TryGo(func() error { file.Prepare(); return nil })
	}
	_, w.err = w.file.Write((*w.buffer)[:n])
	*w.buffer, w.written = append((*w.buffer)[:0], (*w.buffer)[n:]...), w.written+int64(n)
}

func (w *Writer) closeFile() error {
	file := w.file
	w.file = nil
	return errors.Join(w.preparing.Wait(), file.Close())
}

// Finish returns the content, which lasts until Release unless it is committed.
func (w *Writer) Finish() (content component.Content, err error) {
	switch {
	case w.err != nil || w.buffer == nil:
	case w.blob == nil:
		content = component.ContentOf(bytes.Clone(*w.buffer))
	default:
		if w.filled > 0 {
			w.sealBlock()
		}
		w.drain(len(*w.buffer))
		w.err = errors.Join(w.err, w.closeFile())
		w.store.mu.Lock()
		w.store.blobs[w.blob.id] = w.blob
		w.store.mu.Unlock()
		content = component.StoredContent(w.blob, 0, w.blob.size)
	}
	if err = w.err; err == nil {
		w.err = errFinished
	}
	recycle(w.buffer)
	w.buffer = nil
	return content, err
}

// Err returns the failure of the disk, if there was one.
func (w *Writer) Err() error {
	if errors.Is(w.err, errFinished) {
		return nil
	}
	return w.err
}

// Spent reports whether the writer has finished, and has nothing to release.
func (w *Writer) Spent() bool { return w.blob == nil && errors.Is(w.err, errFinished) }

// Made reports whether c is stored in what the writer wrote.
func (w *Writer) Made(c component.Content) bool { return w.blob != nil && w.blob == blobOf(c) }

// Release gives up the writer's hold on its content.
func (w *Writer) Release() {
	recycle(w.buffer)
	if w.file != nil {
		_ = w.closeFile() // it was never finished
	}
	if s := w.store; w.blob != nil {
		s.mu.Lock()
		s.referTo(w.blob, -1, 0)
		s.touch()
		s.mu.Unlock()
	}
	*w = Writer{err: errFinished}
}

func recycle(buffer *[]byte) {
	if buffer != nil {
		*buffer = (*buffer)[:0]
		writeBuffers.Put(buffer)
	}
}

// Copy writes c anew. The caller must release the writer, even on an error.
func (s *Store) Copy(c component.Content, intake bool) (*Writer, component.Content, error) {
	w := s.NewWriter(intake)
	if _, err := c.WriteTo(w); err != nil {
		return w, component.Content{}, err
	}
	c, err := w.Finish()
	return w, c, err
}
