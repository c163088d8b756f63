package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// ErrFull means that the volume has no room beyond its reserve.
var ErrFull = errors.New("the data volume is full; it takes more once queues drain or the volume grows")

// The reserve is a fifth of the volume, up to maxReserve. Sources stop when
// they reach it, counting the room that a checkpoint needs as used. Half is for
// the processors that drain the queues, and the other half for the journal, so
// that a full store can always open, and empty itself.
const (
	maxReserve = 256 << 20
	spaceAge   = 10 * time.Millisecond
	// worthFreeing is the least that a full volume's journal is replaced for.
	worthFreeing = 64 << 10
)

type space struct {
	mu          sync.Mutex
	measured    time.Time
	free, total int64
	warning     rate.Sometimes
}

func (s *space) outdate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.measured = time.Time{}
}

// Space returns the bytes that are free on the volume, and its size.
func (s *Store) Space() (free, total int64) {
	s.space.mu.Lock()
	defer s.space.mu.Unlock()
	return s.measure()
}

func (s *Store) measure() (free, total int64) {
	if time.Since(s.space.measured) > spaceAge {
		s.space.measured = time.Now()
		// A volume that cannot be measured reports its own errors when written.
		if free, total, err := s.fs.Space(); err == nil {
			s.space.free, s.space.total = free, total
		}
	}
	return s.space.free, s.space.total
}

// Full reports whether sources have to wait, and now and then logs that they do.
func (s *Store) Full() bool {
	err := s.claimSpace(0, true)
	if err != nil {
		s.space.warning.Do(func() {
			free, total := s.Space()
			s.log.Warn("Sources are paused", "error", err, "freeBytes", free, "totalBytes", total)
		})
	}
	return err != nil
}

// Cramped reports whether the queues have to stop growing: they have used the
// processors' half of the reserve, counting what they have yet to write.
func (s *Store) Cramped() bool {
	free, total := s.Space()
	return free < reserveOf(total)/2+s.owed()
}

// owed estimates the room that the journal needs for its next record and a checkpoint.
func (s *Store) owed() int64 {
	live := s.live.Load()
	return live + max(live-s.written.Load(), 0)
}

func reserveOf(total int64) int64 { return min(total/5, maxReserve) }

// Reclaim returns once the room of all that has been removed is free.
func (s *Store) Reclaim(ctx context.Context) (err error) {
	// The second flush begins only when the first has tidied up.
	for i := 0; i < 2 && err == nil; i++ {
		s.mu.Lock()
		s.touch()
		s.pending.wanted = true // even if it begins before Sync asks
		s.mu.Unlock()
		err = s.Sync(ctx)
	}
	return err
}

// claimSpace counts size bytes as used until the next measurement, if there is room.
func (s *Store) claimSpace(size int64, intake bool) error {
	s.space.mu.Lock()
	defer s.space.mu.Unlock()
	free, total := s.measure()
	reserve := reserveOf(total)
	if intake {
		reserve += s.owed()
	} else {
		reserve /= 2
	}
	if free-size < reserve {
		return ErrFull
	}
	s.space.free -= size
	return nil
}

// canSpare reports whether a spent journal of this length is worth keeping to be
// written over: it is of a usual size, and the volume will not miss the room.
func (s *Store) canSpare(length int64) bool {
	free, total := s.Space()
	return length <= 4*s.limits.journal && free > reserveOf(total)+s.owed()+8*length
}

// journalCrowds reports whether the volume is full, and a checkpoint would fit and
// make room. With the sources paused, the journal might never be outgrown.
func (s *Store) journalCrowds() bool {
	j, live := s.journal, s.live.Load()
	spent := j.length + j.spare - j.checkpointSize + j.checkpointWeight - live
	if spent < max(live/2, worthFreeing) || s.claimSpace(0, true) == nil {
		return false
	}
	free, _ := s.Space()
	return free+j.spare > live+max(j.checkpointSize-j.checkpointWeight, 0)+worthFreeing
}
