package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A frame is one that has been read back whole.
type frame struct {
	record     uint64
	last       bool
	operations []byte
}

// readJournal passes each whole record's frames to apply, and returns the torn
// write that followed them, if any.
func readJournal(file io.ReaderAt, apply func(operations []byte) error) (torn []byte, err error) {
	marker, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	var records uint64
	var frames []frame
	start, offset := int64(headerSize), int64(headerSize)
	for {
		f, ok := readFrame(file, offset, marker)
		if !ok || f.record != records {
			break
		}
		frames, offset = append(frames, f), offset+int64(frameHeaderSize+len(f.operations)+checksumSize)
		if !f.last {
			continue
		}
		for _, f := range frames {
			if err := apply(f.operations); err != nil {
				return nil, damaged(start, err)
			}
		}
		frames, start = nil, offset
		records++
	}

	// Each record is synced before the next is begun, and a checkpoint before it
	// is named, so only a last record can be torn. Anything else is damage.
	followed, lastTrace := false, start
	err = findAll(file, start, marker, func(at int64) {
		if lastTrace = at; !followed {
			f, ok := readFrame(file, at, marker)
			followed = ok && f.record > records
		}
	})
	if err != nil {
		return nil, err
	}
	if records == 0 || followed {
		return nil, damaged(offset, errors.New("a synced record fails its checksum"))
	}
	// This is empty if the end mark is in its place. A torn write may have lost its own.
	torn, err = io.ReadAll(io.NewSectionReader(file, start, lastTrace-start+2*frameSize))
	torn, _, _ = bytes.Cut(torn, appendEndMark(nil, marker))
	return torn, err
}

func readHeader(file io.ReaderAt) (marker []byte, err error) {
	header := make([]byte, headerSize)
	if _, err := file.ReadAt(header, 0); err != nil {
		return nil, damaged(0, err)
	}
	header, ok := unseal(header)
	if !ok || !bytes.HasPrefix(header, []byte(magic)) {
		return nil, damaged(0, errors.New("the header is not a journal's"))
	}
	if version := binary.LittleEndian.Uint32(header[len(magic):]); version != Version {
		return nil, fmt.Errorf("the data directory has format version %d, and this Millrace reads version %d; "+
			"run the release that wrote it, or a later one", version, Version)
	}
	return header[len(magic)+4:], nil
}

func readFrame(file io.ReaderAt, offset int64, marker []byte) (f frame, ok bool) {
	header := make([]byte, frameHeaderSize)
	if _, err := file.ReadAt(header, offset); err != nil || !bytes.HasPrefix(header, marker) {
		return f, false
	}
	size := int64(frameHeaderSize) + int64(binary.LittleEndian.Uint32(header[markerSize+8:])) + checksumSize
	// A damaged length must not become a huge allocation.
	if n, _ := file.ReadAt(make([]byte, 1), offset+size-1); n == 0 {
		return f, false
	}
	data := make([]byte, size)
	if n, _ := file.ReadAt(data, offset); n < len(data) {
		return f, false
	}
	if data, ok = unseal(data); !ok {
		return f, false
	}
	return frame{binary.LittleEndian.Uint64(header[markerSize:]), header[frameHeaderSize-1] == 1, data[frameHeaderSize:]}, true
}

// findAll reports each place from offset on where the file has the marker.
func findAll(file io.ReaderAt, offset int64, marker []byte, found func(at int64)) error {
	buffer := make([]byte, 64<<10)
	for {
		n, err := file.ReadAt(buffer, offset)
		switch i := bytes.Index(buffer[:n], marker); {
		case i >= 0:
			found(offset + int64(i))
			offset += int64(i) + 1
		case err == nil:
			offset += int64(n - len(marker) + 1)
		case errors.Is(err, io.EOF):
			return nil
		default:
			return err
		}
	}
}

func damaged(offset int64, cause error) error {
	return fmt.Errorf("the journal is damaged at byte %d: %w; nothing was changed, so restore the volume from a snapshot, "+
		"or move the data directory aside to start empty", offset, cause)
}
