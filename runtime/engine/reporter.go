package engine

import (
	"log/slog"
	"sync"
	"time"
)

// A node logs up to reportBurst faults in each reportWindow. The next one says
// how many were left out.
const (
	reportBurst  = 10
	reportWindow = 10 * time.Second
)

// A reporter logs a component's faults, which may come thousands a second.
type reporter struct {
	log *slog.Logger
	// board, if set, counts the faults that are left out, as it does the rest.
	board *board

	mu              sync.Mutex
	since           time.Time
	shown, unlogged int
}

func (r *reporter) report(message string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); now.Sub(r.since) > reportWindow {
		r.since, r.shown = now, 0
	}
	if r.shown == reportBurst {
		if r.unlogged++; r.board != nil {
			r.board.errors.Add(1)
		}
		return
	}
	if r.shown++; r.unlogged > 0 {
		args, r.unlogged = append(args, "unlogged", r.unlogged), 0
	}
	r.log.Error(message, args...)
}
