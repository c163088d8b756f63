// Package cachetest tests implementations of [cache.Map], and what uses them.
package cachetest

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/cache"
)

// A Live is the service called cache in a running harness. It follows a restart.
type Live struct {
	cache.Map
	*componenttest.Harness
}

// Open starts services, one of which is a [cache.Map] called cache.
func Open(t *testing.T, services ...componenttest.Option) *Live {
	t.Helper()
	live := new(Live)
	user := &component.Definition{
		Type: "CacheUser", Properties: []component.Property{cache.Property()},
		NewTransformer: func(c *component.Config) (component.Transformer, error) {
			live.Map = cache.Chosen(c)
			return component.TransformFunc(func(context.Context, component.Session, *component.FlowFile) error { return nil }), nil
		},
	}
	live.Harness = componenttest.New(t, user, map[string]string{"Distributed Cache Service": "cache"}, services...)
	return live
}

// Server starts a MapCacheServer, and returns its client.
func Server(t *testing.T, properties map[string]string) *Live {
	t.Helper()
	return Open(t, componenttest.Service("server", cache.MapCacheServer, properties),
		componenttest.Service("cache", cache.MapCacheClientService, map[string]string{"Server": "server"}))
}

// Share gives a harness m as its service called cache, so that several can use one.
func Share(m cache.Map) componenttest.Option {
	return componenttest.Service("cache", &component.Definition{
		Type: "SharedCache", Provides: component.Interfaces[cache.Map](),
		NewService: func(*component.Config) (any, error) { return m, nil },
	}, nil)
}

// Want checks the values of keys.
func Want(t *testing.T, m cache.Map, keys []string, want ...string) {
	t.Helper()
	if got, err := m.Get(t.Context(), keys...); err != nil || !slices.Equal(got, want) {
		t.Errorf("the values of %q are %q (%v), want %q", keys, got, err, want)
	}
}

// Put stores a value.
func Put(t *testing.T, m cache.Map, key, value string) {
	t.Helper()
	if _, err := m.Replace(t.Context(), cache.Change{Key: key, New: value, Always: true}); err != nil {
		t.Fatal(err)
	}
}

// Contract checks what every map has to do. m must be empty.
func Contract(t *testing.T, m cache.Map) {
	t.Helper()
	const binary = "\x00\xff \n"
	got, err := m.Replace(t.Context(),
		cache.Change{Key: "a", New: "1"}, cache.Change{Key: "a", New: "2"}, cache.Change{Key: "a", Old: "1", New: "3"},
		cache.Change{Key: binary, New: binary, Always: true}, cache.Change{Key: "absent", Old: "1", New: "2"},
		cache.Change{Key: "gone", New: "1"}, cache.Change{Key: "gone", Old: "1"})
	if want := []cache.Outcome{cache.Made, cache.Conflict, cache.Made, cache.Made, cache.Conflict, cache.Made, cache.Made}; err != nil || !slices.Equal(got, want) {
		t.Errorf("the outcomes are %v (%v), want %v", got, err, want)
	}
	Want(t, m, []string{"absent", "a", binary, "gone"}, "", "3", binary, "")
	Want(t, m, nil)

	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 20 {
				if _, err := cache.Update(t.Context(), m, []string{"sum"}, func(_, old string) string {
					sum, _ := strconv.Atoi(old)
					return strconv.Itoa(sum + 1)
				}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	Want(t, m, []string{"sum"}, "80")
}
