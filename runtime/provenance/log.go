package provenance

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A segment is a file of records, named for the time at which it began and the
// format's version. Each run starts a new one, so only its end can be torn.
//
//	record  length uint32 | CRC-32C | time | component id | component name | events
const (
	segmentSuffix = ".v1"
	recordHeader  = 8
	// A log is kept in about segmentCount parts, by size and by age.
	segmentCount = 16
	// Records wait in memory until they fill bufferSize, or for flushDelay.
	bufferSize = 256 << 10
	flushDelay = 200 * time.Millisecond
)

// The bounds of a log, unless its flow gives others.
const (
	DefaultSize = 128 << 20
	DefaultAge  = 7 * 24 * time.Hour
)

// Options bound a log.
type Options struct {
	MaxSize int64
	MaxAge  time.Duration
	Log     *slog.Logger
}

// A Log is a worker's provenance. It never fails the flow: what cannot be written
// is left out, with a warning. It is safe for concurrent use.
type Log struct {
	Options
	dir     string
	horizon atomic.Int64

	mu sync.Mutex
	// segments are oldest first. file is the last one's, if that is still being written.
	segments        []segment
	file            *os.File
	buffer          []byte
	timer           *time.Timer
	failing, closed bool
}

// A segment's times are Unix milliseconds.
type segment struct{ began, ended, size int64 }

// Open opens the log in dir, or starts one there.
func Open(dir string, options Options) (*Log, error) {
	if err := os.MkdirAll(dir, 0o770); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	l := &Log{Options: options, dir: dir}
	for _, entry := range entries {
		began, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), segmentSuffix), 10, 64)
		if info, statErr := entry.Info(); err == nil && statErr == nil {
			l.segments = append(l.segments, segment{began, info.ModTime().UnixMilli(), info.Size()})
		}
	}
	slices.SortFunc(l.segments, func(a, b segment) int { return cmp.Compare(a.began, b.began) })
	l.horizon.Store(time.Now().UnixMilli())
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = time.AfterFunc(flushDelay, l.tend)
	return l, nil
}

// Close writes what is waiting.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush()
	l.endSegment()
	l.closed = true
	l.timer.Stop()
}

// Horizon returns the time, in Unix milliseconds, before which a FlowFile's birth
// may soon be forgotten. The steps of one that old should be [Step.Whole].
func (l *Log) Horizon() int64 { return l.horizon.Load() }

// Append records a batch as the work of a component at a time in Unix milliseconds, and resets it.
func (l *Log) Append(b *Batch, now int64, component, name string) {
	if len(b.data) == 0 {
		return
	}
	defer b.Reset()
	l.mu.Lock()
	defer l.mu.Unlock()
	start := len(l.buffer)
	if start == 0 {
		l.timer.Reset(flushDelay)
	}
	data := binary.AppendUvarint(append(l.buffer, make([]byte, recordHeader)...), uint64(now))
	l.buffer = append(appendText(appendText(data, component), name), b.data...)
	record := l.buffer[start+recordHeader:]
	binary.LittleEndian.PutUint32(l.buffer[start:], uint32(len(record)))
	binary.LittleEndian.PutUint32(l.buffer[start+4:], checksum(record))
	if int64(len(l.buffer)) >= min(bufferSize, l.MaxSize/segmentCount) {
		l.flush()
	}
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// tend also runs while nothing is written, since events grow old regardless.
func (l *Log) tend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.flush(); !l.closed {
		l.timer.Reset(max(l.MaxAge/segmentCount, time.Second))
	}
}

func (l *Log) flush() {
	var err error
	if now := time.Now().UnixMilli(); !l.closed {
		err = errors.Join(l.write(now), l.trim(now))
	}
	if err != nil && !l.failing {
		l.Log.Warn("Cannot keep provenance, so some will be missing", "error", err)
	}
	if l.failing, l.buffer = err != nil, l.buffer[:0]; cap(l.buffer) > 4*bufferSize {
		l.buffer = nil
	}
}

func (l *Log) write(now int64) (err error) {
	if len(l.buffer) == 0 {
		return nil
	}
	if l.file == nil {
		s := segment{began: now}
		if n := len(l.segments); n > 0 {
			s.began = max(now, l.segments[n-1].began+1)
		}
		if l.file, err = os.OpenFile(l.path(s), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o660); err != nil {
			return err
		}
		l.segments = append(l.segments, s)
	}
	n, err := l.file.Write(l.buffer)
	s := &l.segments[len(l.segments)-1]
	s.ended, s.size = now, s.size+int64(n)
	if err != nil || s.size >= l.MaxSize/segmentCount || now-s.began >= l.MaxAge.Milliseconds()/segmentCount {
		l.endSegment()
	}
	return err
}

func (l *Log) endSegment() {
	if l.file != nil {
		_ = l.file.Close() // nothing relies on its being whole
		l.file = nil
	}
}

func (l *Log) trim(now int64) error {
	var size int64
	for _, s := range l.segments {
		size += s.size
	}
	for len(l.segments) > 0 && (size > l.MaxSize || now-l.segments[0].ended > l.MaxAge.Milliseconds()) {
		oldest := l.segments[0]
		if len(l.segments) == 1 {
			l.endSegment()
		}
		if err := os.Remove(l.path(oldest)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		l.horizon.Store(max(l.Horizon(), l.segments[len(l.segments)/2].began))
		l.segments, size = l.segments[1:], size-oldest.size
	}
	return nil
}

func (l *Log) path(s segment) string {
	return filepath.Join(l.dir, fmt.Sprint(s.began, segmentSuffix))
}
