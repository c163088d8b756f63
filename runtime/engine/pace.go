package engine

import "time"

const (
	// FlowFiles in a queue of up to shortQueue are still in the CPU's caches when
	// they are taken, and are seldom journaled or paged.
	shortQueue = 1024
	// pacePatience outlasts a taker's wait for a core, or for one write.
	pacePatience = 250 * time.Millisecond
)

// keepPace lets the takers of a node's output catch up before it makes more. One
// that needs longer is slow, rather than delayed: its queue is left to fill up to
// its threshold, and is not waited for until it is short again.
func (t *task) keepPace() {
	for _, c := range t.out {
		if !c.outruns() {
			c.lagging.Store(false)
			continue
		}
		for t.timer.Reset(pacePatience); c.outruns() && !c.lagging.Load(); {
			select {
			case <-t.room:
			case <-t.timer.C:
				c.lagging.Store(true)
			case <-t.scheduling.Done():
				return
			}
		}
	}
}

// outruns reports whether the queue is long, and waiting would not hold its taker
// back: one on a schedule, or with large batches, has use for a long queue.
func (c *connection) outruns() bool {
	return c.queue.Len() > max(shortQueue, c.wanted.Load()) && c.hasTaker() && c.to.cron == nil && c.to.plan.Schedule.Period == 0
}

func (c *connection) hasTaker() bool { return c.to != c.from && c.to.concurrency() > 0 }
