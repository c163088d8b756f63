package content

import (
	"errors"
	"io"
	"sync"

	"millrace.dev/millrace/runtime/component"
)

// spares keeps one codec's writers and readers for the next FlowFile, since
// their tables and windows cost more to make than small content does to convert.
type spares struct{ writers, readers sync.Pool }

// compress writes content to w.
func (s *spares) compress(c *codec, w io.Writer, level int, content component.Content) (err error) {
	type reusable interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	var packed io.WriteCloser
	if spare, ok := s.writers.Get().(reusable); ok {
		spare.Reset(w)
		packed = spare
	} else if packed, err = c.writer(w, level, content.Size()); err != nil {
		return err
	}
	_, err = content.WriteTo(packed)
	if err = errors.Join(err, packed.Close()); err != nil {
		return err
	}
	if _, ok := packed.(reusable); ok {
		s.writers.Put(packed)
	}
	return nil
}

// decompress gives drain a reader of what r expands to.
func (s *spares) decompress(c *codec, r io.Reader, drain func(io.Reader) error) (err error) {
	plain, _ := s.readers.Get().(io.Reader)
	switch spare := plain.(type) {
	case interface{ Reset(io.Reader) error }:
		err = spare.Reset(r)
	case interface{ Reset(io.Reader) }:
		spare.Reset(r)
	default:
		plain, err = c.reader(r)
	}
	if err == nil {
		err = drain(plain)
	}
	if err == nil {
		s.readers.Put(plain)
	}
	return err
}
