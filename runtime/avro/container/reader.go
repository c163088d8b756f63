// Package container reads and writes the framing of Avro's object container
// files: a header of metadata, then blocks of records, each compressed by itself
// and followed by the file's marker. It knows nothing of what a record holds.
package container

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// Magic starts every container file.
	Magic = "Obj\x01"
	// SchemaKey is the metadata that holds the schema's text.
	SchemaKey = "avro.schema"
	// CodecKey is the metadata that names the compression.
	CodecKey = "avro.codec"

	// MaxBlock is the most that a block may hold, compressed or not. Writers
	// start a new one about every 64 KB.
	MaxBlock = 256 << 20
	// maxHeader is far above any real schema.
	maxHeader = 16 << 20
)

// ErrNotContainer means that the data does not start with [Magic].
var ErrNotContainer = errors.New("it does not start as one")

// Metadata is a file's header.
type Metadata map[string]string

// Codec returns the name of the file's compression.
func (m Metadata) Codec() string { return cmp.Or(m[CodecKey], "null") }

// Reserved reports whether a key of [Metadata] is Avro's own.
func Reserved(key string) bool { return strings.HasPrefix(key, "avro.") }

// A Reader reads the blocks of a file. Its errors read on from "the content is
// not a whole Avro file: ".
type Reader struct {
	Metadata Metadata

	source        *bufio.Reader
	marker        string
	loaded        int64
	stored, plain []byte
	// After an error, everything that is read is zero.
	err error
}

// NewReader reads a file's header.
func NewReader(source io.Reader) (*Reader, error) {
	r := &Reader{Metadata: Metadata{}, source: bufio.NewReader(source)}
	if r.text(int64(len(Magic))) != Magic {
		if r.err == nil || errors.Is(r.err, io.EOF) || errors.Is(r.err, io.ErrUnexpectedEOF) {
			return nil, ErrNotContainer
		}
	}
	for count := r.long(); count != 0 && r.err == nil; count = r.long() {
		if count < 0 {
			count = -count
			r.long() // the size of these entries
		}
		for ; count > 0 && r.err == nil; count-- {
			key := r.text(r.long())
			r.Metadata[key] = r.text(r.long())
		}
	}
	if r.marker = r.text(markerSize); r.Metadata[SchemaKey] == "" {
		r.fail("it has no schema")
	}
	return r, r.failure()
}

// Next returns the number of records in the next block and their bytes, which
// last until the next call. It returns [io.EOF] after the last.
func (r *Reader) Next() (int64, []byte, error) {
	count, stored, err := r.NextStored()
	name := r.Metadata.Codec()
	if err != nil || name == "null" {
		return count, stored, err
	}
	c, err := codecNamed(name)
	if err != nil {
		return 0, nil, err
	}
	if r.plain, err = c.expand(r.plain[:0], stored); err != nil {
		return 0, nil, fmt.Errorf("a block cannot be expanded with %s: %w", name, err)
	}
	return count, r.plain, nil
}

// NextStored is [Reader.Next] for a block as it is stored, still compressed.
func (r *Reader) NextStored() (int64, []byte, error) {
	if _, err := r.source.Peek(1); errors.Is(err, io.EOF) && r.err == nil {
		return 0, nil, io.EOF
	}
	count, size := r.long(), r.long()
	if count < 0 || size < 0 || size > MaxBlock {
		r.fail(fmt.Sprintf("a block is damaged, or larger than %d MB", MaxBlock>>20))
	}
	// Growing as the data arrives keeps a false size from costing memory.
	for r.stored = r.stored[:0]; r.err == nil && len(r.stored) < int(size); {
		have := len(r.stored)
		n := min(int(size)-have, max(have, 256<<10))
		r.stored = slices.Grow(r.stored, n)[:have+n]
		_, r.err = io.ReadFull(r.source, r.stored[have:])
	}
	if r.loaded = 0; r.text(markerSize) != r.marker {
		r.fail("a block does not end with the file's marker")
	}
	return count, r.stored, r.failure()
}

func (r *Reader) fail(reason string) {
	if r.err == nil {
		r.err = errors.New(reason)
	}
}

func (r *Reader) failure() error {
	if errors.Is(r.err, io.EOF) || errors.Is(r.err, io.ErrUnexpectedEOF) {
		r.err = errors.New("it ends too soon")
	}
	return r.err
}

func (r *Reader) long() (n int64) {
	if r.err == nil {
		n, r.err = binary.ReadVarint(r.source)
	}
	return n
}

func (r *Reader) text(size int64) string {
	if size < 0 || size > maxHeader-r.loaded {
		r.fail(fmt.Sprintf("its header is damaged, or larger than %d MB", maxHeader>>20))
	}
	if r.err != nil {
		return ""
	}
	r.loaded += size + 32 // a map entry's cost, so that empty strings count too
	data := make([]byte, size)
	_, r.err = io.ReadFull(r.source, data)
	return string(data)
}
