package store

import (
	"runtime"
	"time"
)

// slowSync is the least that a flush must take to be held for more senders. A
// shorter wait than half of it cannot be timed.
const slowSync = 2 * time.Millisecond

// A pace is how the latest flushes went.
type pace struct {
	ended time.Time
	took  [2]time.Duration
}

func (p *pace) note(began time.Time) {
	p.ended = time.Now()
	p.took = [2]time.Duration{p.took[1], p.ended.Sub(began)}
}

// gather lets more senders join a flush that has been asked for.
//
// Most senders send again as soon as they are answered. If the next flush began at
// once they would just miss it, and so split into two groups that each wait for
// two syncs. On a slow disk it is therefore held until they are back, or for half
// the time that it takes. On any disk, it is held until they have been answered and
// those about to commit have done so, since a sync costs the CPU of several requests.
func (s *Store) gather(p *pace) {
	if s.gathered() {
		return
	}
	// One slow flush, such as a checkpoint, does not make a slow disk.
	usual := min(p.took[0], p.took[1])
	if usual < slowSync {
		s.flushing.resumed.Wait()
		runtime.Gosched()
		return
	}
	patience := time.After(time.Until(p.ended.Add(usual / 2)))
	for !s.gathered() {
		select {
		case <-s.urgent:
		case <-patience:
			return
		}
	}
}

func (s *Store) gathered() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending.waiters >= s.pending.expected
}
