package record

import (
	"runtime"
	"time"

	"millrace.dev/millrace/runtime/inorder"
)

const (
	// aheadAbove is the size of content from which a second goroutine pays.
	aheadAbove = 2 << 20
	// A batch ends at batchRecords, or sooner if it has taken batchTime, which
	// keeps large records from piling up in memory.
	batchRecords, batchTime = 512, 2 * time.Millisecond
	batchesInFlight         = 4
)

type batch struct {
	arena   Arena
	records []*Record
	// err follows the records.
	err error
}

// An aheadReader parses on a goroutine of its own while the caller works.
type aheadReader struct {
	Reader
	full, empty chan *batch
	stop        chan struct{}
	current     *batch
	next        int
}

// ReadAhead returns a reader of the same records that stays a little ahead of
// its caller on another core, if there is one and size bytes are worth it.
func ReadAhead(reader Reader, size int64) Reader {
	if size < aheadAbove || runtime.GOMAXPROCS(0) < 2 {
		return reader
	}
	a := &aheadReader{
		Reader: reader, current: &batch{}, stop: make(chan struct{}),
		full: make(chan *batch, batchesInFlight), empty: make(chan *batch, batchesInFlight),
	}
	for range batchesInFlight - 1 {
		a.empty <- &batch{}
	}
	go a.run()
	return a
}

func (a *aheadReader) run() {
	defer close(a.full)
	for {
		select {
		case <-a.stop:
			return
		case b := <-a.empty:
			b.fill(a.Reader)
			last := b.err != nil
			if a.full <- b; last {
				return
			}
		}
	}
}

func (b *batch) fill(reader Reader) {
	defer inorder.Guard(&b.err)
	b.arena.Reset()
	b.records = b.records[:0]
	start := time.Now()
	for n := 1; n <= batchRecords; n++ {
		var r *Record
		if r, b.err = reader.Read(); b.err != nil {
			return
		}
		if b.records = append(b.records, b.arena.Copy(r)); n&(n-1) == 0 && time.Since(start) > batchTime {
			return
		}
	}
}

func (a *aheadReader) Read() (*Record, error) {
	for a.next == len(a.current.records) {
		if a.current.err != nil {
			return nil, a.current.err
		}
		a.empty <- a.current
		a.current, a.next = <-a.full, 0
	}
	a.next++
	return a.current.records[a.next-1], nil
}

func (a *aheadReader) Close() {
	if a.stop != nil {
		close(a.stop)
		for range a.full { //nolint:revive // Draining waits for the goroutine to end.
		}
		a.stop = nil
		a.Reader.Close()
	}
}
