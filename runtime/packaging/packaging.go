// Package packaging reads and writes NiFi's three formats for carrying
// FlowFiles, attributes included, in a stream of bytes.
//
// A stream is any number of packages, one after another. Version 1 is a TAR
// archive of an XML file of attributes and the content. Version 2 is the
// attributes and the content, each after its length, and version 3 puts a
// signature before that. Content streams in both directions.
package packaging

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"

	"millrace.dev/millrace/runtime/component"
)

// A Format is a version of the packaging.
type Format int

// The formats.
const (
	V1 Format = 1 + iota
	V2
	V3
)

// MaxAttributeBytes is the most that one package's attributes may take when read.
const MaxAttributeBytes = 16 << 20

// ErrMalformed is wrapped by the error for a stream that is not in its format,
// or that stops in the middle of a package.
var ErrMalformed = errors.New("not a valid FlowFile package")

var errTooLarge = fmt.Errorf("%w: its attributes take more than %d MB", ErrMalformed, MaxAttributeBytes>>20)

// MediaType returns the format's MIME type.
func (v Format) MediaType() string { return "application/flowfile-v" + strconv.Itoa(int(v)) }

// ForMediaType returns the format that a MIME type names, if it names one.
func ForMediaType(mediaType string) (Format, bool) {
	for v := V1; v <= V3; v++ {
		if mediaType == v.MediaType() {
			return v, true
		}
	}
	return V1, mediaType == "application/flowfile"
}

// Write writes f as one package.
func (v Format) Write(w io.Writer, f *component.FlowFile) error {
	if v == V1 {
		return writeTar(w, f)
	}
	return writeStream(w, f, v)
}

// A Reader reads the packages of a stream in turn, as a [archive/tar.Reader]
// does its files.
type Reader struct {
	format  Format
	source  *bufio.Reader
	content io.LimitedReader
}

// NewReader returns a reader of the packages in r.
func (v Format) NewReader(r io.Reader) *Reader {
	return &Reader{format: v, source: bufio.NewReader(r)}
}

// Next moves to the next package and returns its attributes, among them the
// uuid that it had at its sender. It returns [io.EOF] after the last one.
func (r *Reader) Next() (map[string]string, error) {
	if _, err := io.Copy(io.Discard, r); err != nil {
		return nil, err
	}
	if r.format == V1 {
		r.skipPadding()
	}
	if _, err := r.source.Peek(1); err != nil {
		return nil, err
	}
	read := r.readStreamHeader
	if r.format == V1 {
		read = r.readTarHeader
	}
	attributes, err := read()
	return attributes, cutShort(err)
}

// Read reads the content of the current package.
func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	if r.content.N > 0 {
		err = cutShort(err)
	}
	return n, err
}

// cutShort explains an end of input where more was due.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: the data ends in the middle of one", ErrMalformed)
	}
	return err
}
