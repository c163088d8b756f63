package container

import (
	"encoding/binary"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
)

const (
	markerSize = 16
	// blockSize is the size at which a block is ended, as in Avro's own writer.
	blockSize = 64000
)

// A Writer writes a file.
type Writer struct {
	to            io.Writer
	codec         string
	marker        []byte
	count         int64
	plain, stored []byte
}

// NewWriter writes a file's header. The metadata holds the schema, and names
// the codec unless there is to be no compression.
func NewWriter(to io.Writer, metadata Metadata) (*Writer, error) {
	header := binary.AppendVarint([]byte(Magic), int64(len(metadata)))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		for _, text := range []string{key, metadata[key]} {
			header = append(binary.AppendVarint(header, int64(len(text))), text...)
		}
	}
	header = binary.LittleEndian.AppendUint64(append(header, 0), rand.Uint64())
	header = binary.LittleEndian.AppendUint64(header, rand.Uint64())
	_, err := to.Write(header)
	return &Writer{to: to, codec: metadata.Codec(), marker: header[len(header)-markerSize:]}, err
}

// Append adds one encoded record.
func (w *Writer) Append(record []byte) error {
	w.plain = append(w.plain, record...)
	if w.count++; len(w.plain) < blockSize {
		return nil
	}
	return w.Flush()
}

// Flush ends the current block, which leaves a whole file.
func (w *Writer) Flush() error {
	count, block := w.count, w.plain
	if count == 0 {
		return nil
	}
	w.count, w.plain = 0, w.plain[:0]
	if w.codec != "null" {
		c, err := codecNamed(w.codec)
		if err != nil {
			return err
		}
		if w.stored, err = c.compress(w.stored[:0], block); err != nil {
			return err
		}
		block = w.stored
	}
	return w.WriteStored(count, block)
}

// WriteStored writes a block that is already compressed with the file's codec.
func (w *Writer) WriteStored(count int64, block []byte) error {
	sizes := binary.AppendVarint(binary.AppendVarint(nil, count), int64(len(block)))
	for _, part := range [][]byte{sizes, block, w.marker} {
		if _, err := w.to.Write(part); err != nil {
			return err
		}
	}
	return nil
}
