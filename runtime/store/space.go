package store

import (
	"errors"
	"sync"
	"time"
)

// ErrFull means that the volume has no room beyond its reserve.
var ErrFull = errors.New("the data volume is full; it takes more once queues drain or the volume grows")

// The reserve is a fifth of the volume, up to maxReserve. Sources stop when
// they reach it. Half is for the processors that drain the queues, and the
// other half for the journal, so that a full store can always empty itself.
const (
	maxReserve = 256 << 20
	spaceAge   = 10 * time.Millisecond
)

type space struct {
	mu          sync.Mutex
	measured    time.Time
	free, total int64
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

// Full reports whether sources have to wait.
func (s *Store) Full() bool { return s.claimSpace(0, true) != nil }

// claimSpace counts size bytes as used until the next measurement, if there is room.
func (s *Store) claimSpace(size int64, intake bool) error {
	s.space.mu.Lock()
	defer s.space.mu.Unlock()
	free, total := s.measure()
	reserve := min(total/5, maxReserve)
	if !intake {
		reserve /= 2
	}
	if free-size < reserve {
		return ErrFull
	}
	s.space.free -= size
	return nil
}
