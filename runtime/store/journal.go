package store

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
)

// A journal is a header, records, and an end mark. The first record is a checkpoint,
// which holds everything; each later one holds a flush. A record is one or more frames:
//
//	header  "millrace" | version uint32 | marker [8]byte | CRC-32C
//	frame   marker | record number uint64 | length uint32 | last byte | operations | CRC-32C
//	end     the marker with every bit inverted, which the next record overwrites
//
// Numbers are little-endian. The file may go on past the end mark, because a
// journal is written over the one before last: a sync that allocates nothing has
// no metadata to wait for, and takes less than half as long. The marker is random,
// so neither those remains nor content can pass for a frame.
const (
	journalName = "journal"
	// spareName is where the next journal is begun. It is never read.
	spareName = "journal.spare"
	magic     = "millrace"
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
	// length is that of the file, and spare that of the spare, if there is one.
	length, spare int64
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
	old := s.journal
	recycling := old != nil && s.canSpare(max(old.length, old.spare))
	j := &journal{checkpointWeight: f.live}
	var err error
	if recycling && old.spare > 0 {
		j.length = old.spare
		j.file, err = s.fs.Open(spareName)
	} else if err = s.fs.Remove(spareName); err == nil || errors.Is(err, fs.ErrNotExist) {
		j.file, err = s.fs.Create(spareName)
	}
	if err != nil {
		return err
	}
	// Windows renames only files that are closed.
	if err = errors.Join(j.begin(f), j.file.Close(), s.closeJournal()); err != nil {
		return err
	}
	if err = errors.ErrUnsupported; recycling {
		err = s.fs.Exchange(spareName, journalName)
	}
	if err == nil {
		j.spare = old.length
	} else if errors.Is(err, errors.ErrUnsupported) {
		err = s.fs.Rename(spareName, journalName)
	}
	if err != nil {
		return err
	}
	if j.file, err = s.fs.Open(journalName); err != nil {
		return err
	}
	s.journal = j
	return s.fs.Sync()
}

// begin writes the header, and f as the checkpoint.
func (j *journal) begin(f *flush) error {
	_, _ = rand.Read(j.marker[:]) // it cannot fail
	header := binary.LittleEndian.AppendUint32([]byte(magic), Version)
	if _, err := j.file.WriteAt(seal(append(header, j.marker[:]...)), 0); err != nil {
		return err
	}
	j.size = int64(headerSize)
	err := j.append(f)
	j.checkpointSize = j.size
	return err
}

// extendJournal writes zeros ahead of a busy journal that has no older one to write
// over, so that one sync allocates for many.
func (s *Store) extendJournal() error {
	const busy = 64 // records
	j, step := s.journal, s.limits.journal/32
	if j.records < busy || j.length-j.size > step/16 || !s.canSpare(j.length+step) {
		return nil
	}
	n, err := j.file.WriteAt(make([]byte, step), j.length)
	j.length += int64(n)
	return err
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
	j.encoder.buffer = appendEndMark(seal(frame), j.marker[:])
	n, err := j.file.WriteAt(j.encoder.buffer, j.size)
	j.length = max(j.length, j.size+int64(n))
	j.size += int64(n - markerSize)
	return err
}

func appendEndMark(data, marker []byte) []byte {
	return binary.LittleEndian.AppendUint64(data, ^binary.LittleEndian.Uint64(marker))
}
