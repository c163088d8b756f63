package content

import (
	"errors"
	"io"
	"sync"
)

// spares keeps one codec's writers and readers for the next FlowFile, since
// their tables and windows cost more to make than small content does to convert.
type spares struct{ writers, readers sync.Pool }

// compress gives fill a writer that compresses to w, and closes it.
func (s *spares) compress(c *codec, w io.Writer, level int, fill func(io.Writer) error) (err error) {
	type reusable interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	var packed io.WriteCloser
	if spare, ok := s.writers.Get().(reusable); ok {
		spare.Reset(w)
		packed = spare
	} else if packed, err = c.writer(w, level); err != nil {
		return err
	}
	if err = errors.Join(fill(packed), packed.Close()); err != nil {
		return err
	}
	if _, ok := packed.(reusable); ok {
		s.writers.Put(packed)
	}
	return nil
}

// decompress gives drain a reader of what r expands to.
func (s *spares) decompress(c *codec, r io.Reader, drain func(io.Reader) error) (err error) {
	type reusable interface {
		io.Reader
		Reset(io.Reader) error
	}
	var plain io.Reader
	if spare, ok := s.readers.Get().(reusable); ok {
		plain, err = spare, spare.Reset(r)
	} else {
		plain, err = c.reader(r)
	}
	if err == nil {
		err = drain(plain)
	}
	if _, ok := plain.(reusable); ok && err == nil {
		s.readers.Put(plain)
	}
	return err
}
