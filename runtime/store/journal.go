package store

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
)

// A journal is a header, then records. The first record is a checkpoint, which
// holds everything; each later one holds a flush. A record is one or more frames:
//
//	header  "millrace" | version uint32 | marker [8]byte | CRC-32C
//	frame   marker | record number uint64 | length uint32 | last byte | operations | CRC-32C
//
// The marker is random, so that a search for frames beyond a damaged one is not
// misled by content. Numbers are little-endian.
const (
	journalName    = "journal"
	checkpointName = "journal.new"
	magic          = "millrace"
	// Version is that of the journal, the pages and the blobs.
	Version = 1

	markerSize      = 8
	headerSize      = len(magic) + 4 + markerSize + checksumSize
	frameHeaderSize = markerSize + 8 + 4 + 1
	checksumSize    = 4
	// frameSize is where a long record is cut, to bound the buffer.
	frameSize = 512 << 10
)

type journal struct {
	file   File
	marker [markerSize]byte
	// records counts those written; size and checkpointSize are in bytes.
	records              uint64
	size, checkpointSize int64
	// checkpointWeight is what was live at the checkpoint.
	checkpointWeight int64
	encoder          encoder
}

func checksum(data []byte) uint32 {
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
}

func seal(data []byte) []byte { return binary.LittleEndian.AppendUint32(data, checksum(data)) }

// unseal returns data without its checksum, and whether that matched.
func unseal(data []byte) ([]byte, bool) {
	n := len(data) - checksumSize
	if n < 0 {
		return nil, false
	}
	return data[:n:n], checksum(data[:n]) == binary.LittleEndian.Uint32(data[n:])
}

// outgrown reports whether replaying j would cost much more than a checkpoint.
func (j *journal) outgrown(limit int64) bool {
	return j.size-j.checkpointSize > max(limit, j.checkpointSize)
}

// checkpoint replaces the journal with one that starts from f.
func (s *Store) checkpoint(f *flush) error {
	file, err := s.fs.Create(checkpointName)
	if err != nil {
		return err
	}
	j := &journal{file: file, checkpointWeight: f.live}
	_, _ = rand.Read(j.marker[:]) // it cannot fail
	header := binary.LittleEndian.AppendUint32([]byte(magic), Version)
	if _, err = file.Write(seal(append(header, j.marker[:]...))); err == nil {
		err = j.append(f)
	}
	// Windows renames only files that are closed.
	if err = errors.Join(err, file.Close(), s.closeJournal()); err != nil {
		return err
	}
	if err := s.fs.Rename(checkpointName, journalName); err != nil {
		return err
	}
	if j.file, err = s.fs.Open(journalName); err != nil {
		return err
	}
	j.checkpointSize, s.journal = j.size, j
	return s.fs.Sync()
}

func (s *Store) closeJournal() error {
	j := s.journal
	if s.journal = nil; j == nil {
		return nil
	}
	return j.file.Close()
}

// append writes f as one record, and syncs it.
func (j *journal) append(f *flush) error {
	e := &j.encoder
	var err error
	cut := func(last bool) {
		if last || len(e.buffer) >= frameSize {
			if err == nil {
				err = j.writeFrame(last)
			}
			e.reset(frameHeaderSize)
		}
	}
	e.reset(frameHeaderSize)
	for _, serial := range f.removed {
		e.remove(serial)
		cut(false)
	}
	for _, change := range f.state {
		e.change(change)
		cut(false)
	}
	for _, entry := range f.added {
		e.add(entry)
		cut(false)
	}
	if cut(true); err != nil {
		return err
	}
	j.records++
	return j.file.Sync()
}

func (j *journal) writeFrame(last bool) error {
	frame := j.encoder.buffer
	copy(frame, j.marker[:])
	binary.LittleEndian.PutUint64(frame[markerSize:], j.records)
	binary.LittleEndian.PutUint32(frame[markerSize+8:], uint32(len(frame)-frameHeaderSize))
	if frame[frameHeaderSize-1] = 0; last {
		frame[frameHeaderSize-1] = 1
	}
	j.encoder.buffer = seal(frame)
	n, err := j.file.Write(j.encoder.buffer)
	j.size += int64(n)
	return err
}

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

	if torn, err = io.ReadAll(io.NewSectionReader(file, start, math.MaxInt64-start)); err != nil {
		return nil, err
	}
	// Each record is synced before the next is begun, and a checkpoint before it
	// is named, so only a last record can be torn. Anything else is damage.
	if records == 0 || hasRecordAfter(torn, marker, records) {
		return nil, damaged(offset, errors.New("a synced record fails its checksum"))
	}
	return torn, nil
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

func hasRecordAfter(data, marker []byte, record uint64) bool {
	for {
		i := bytes.Index(data, marker)
		if i < 0 {
			return false
		}
		if f, ok := readFrame(bytes.NewReader(data), int64(i), marker); ok && f.record > record {
			return true
		}
		data = data[i+1:]
	}
}

func damaged(offset int64, cause error) error {
	return fmt.Errorf("the journal is damaged at byte %d: %w; nothing was changed, so restore the volume from a snapshot, "+
		"or move the data directory aside to start empty", offset, cause)
}
