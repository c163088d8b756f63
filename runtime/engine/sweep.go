package engine

import (
	"slices"
	"time"

	"millrace.dev/millrace/runtime/provenance"
	"millrace.dev/millrace/runtime/store"
)

const (
	expiryInterval = time.Second
	// A FlowFile that has waited for compactAfter stops pinning a large blob.
	compactAfter = time.Minute
)

// keepSweeping looks after the queues that no processor is taking from.
func (e *Engine) keepSweeping() {
	compact := time.NewTicker(compactAfter)
	var expire <-chan time.Time
	if slices.ContainsFunc(e.connections, func(c *connection) bool { return c.Expiration > 0 }) {
		expire = time.Tick(expiryInterval)
	}
	for {
		select {
		case now := <-expire:
			for _, c := range e.connections {
				c.expire(now.UnixMilli())
			}
		case now := <-compact.C:
			for _, q := range e.Store.Queues() {
				if err := q.Compact(now.Add(-compactAfter).UnixMilli()); err != nil {
					e.Log.Warn("Could not compact a queue", "connection", q.ID(), "error", err)
				}
			}
		case <-e.scheduling.Done():
			return
		}
	}
}

func (c *connection) expire(now int64) {
	for c.Expiration > 0 {
		// A page that cannot be read is reported by the processor that wants it.
		entries, _ := c.queue.TakeIf(func(e *store.Entry) bool { return c.expired(e, now) })
		if len(entries) == 0 {
			return
		}
		c.dropExpired(entries, now)
		c.drained()
	}
}

// dropExpired ends those of the taken entries that have expired, and returns the rest.
func (c *connection) dropExpired(entries []*store.Entry, now int64) []*store.Entry {
	if c.Expiration == 0 {
		return entries
	}
	var dropped []*store.Entry
	kept := slices.DeleteFunc(entries, func(e *store.Entry) bool {
		expired := c.expired(e, now)
		if expired {
			dropped = append(dropped, e)
		}
		return expired
	})
	if n := len(dropped); n > 0 && c.to.engine.discard(c.ID, provenance.Expire, dropped) == nil {
		c.to.Log.Warn("FlowFiles expired in a queue", "connection", c.Name, "flowFiles", n)
	}
	return kept
}
