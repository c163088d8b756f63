package database

import (
	"sync"
	"time"
)

// A cache keeps up to size answers of a database, each for its life or, if that is zero, for good.
type cache[K comparable, V any] struct {
	size int
	life time.Duration

	mu      sync.Mutex
	entries map[K]cached[V]
}

type cached[V any] struct {
	value V
	since time.Time
}

func (c *cache[K, V]) get(key K) (cached[V], bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.entries[key]
	return entry, ok && (c.life == 0 || time.Since(entry.since) < c.life)
}

func (c *cache[K, V]) put(key K, value V) {
	if c.size == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[K]cached[V]{}
	}
	delete(c.entries, key)
	for other := range c.entries { // A map's order makes this a random eviction.
		if len(c.entries) < c.size {
			break
		}
		delete(c.entries, other)
	}
	c.entries[key] = cached[V]{value, time.Now()}
}

func (c *cache[K, V]) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = nil
}
