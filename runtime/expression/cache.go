package expression

import (
	"strings"
	"sync"
)

const (
	cacheEntries   = 256
	cacheKeyLength = 4096
)

// A cache remembers what texts compile to. When it is full it starts again, which bounds its memory
// whatever the data holds and costs nothing on a hit.
type cache[T any] struct {
	compile func(string) (T, error)

	mu      sync.RWMutex
	entries map[string]T
}

func (c *cache[T]) get(text string) (T, error) {
	c.mu.RLock()
	compiled, ok := c.entries[text]
	c.mu.RUnlock()
	if ok {
		return compiled, nil
	}
	text = strings.Clone(text) // it may be a slice of something large
	compiled, err := c.compile(text)
	if err != nil || len(text) > cacheKeyLength {
		return compiled, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || len(c.entries) >= cacheEntries {
		c.entries = map[string]T{}
	}
	c.entries[text] = compiled
	return compiled, nil
}

// lookup returns a function that gives the compiled form of an argument's text: a constant is compiled
// once, on first use, and anything else goes through the cache.
func (c *cache[T]) lookup(arg operand) func(string) (T, error) {
	if !arg.isConstant {
		return c.get
	}
	compiled := sync.OnceValues(func() (T, error) {
		v, err := arg.eval(nil)
		if err != nil {
			return *new(T), err
		}
		return c.compile(v.s)
	})
	return func(string) (T, error) { return compiled() }
}

// checked is lookup for an argument that NiFi refuses at compile time if it is a malformed literal.
func (c *cache[T]) checked(arg operand) (func(string) (T, error), error) {
	get := c.lookup(arg)
	if !arg.isLiteral {
		return get, nil
	}
	_, err := get("")
	return get, err
}
