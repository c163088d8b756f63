package engine_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/processors/coordination"
	"millrace.dev/millrace/runtime/services/cache"
	"millrace.dev/millrace/runtime/store"
)

// A farCache is on a machine that keeps its power, as Redis is.
type farCache struct {
	*rig
	mu     sync.Mutex
	values map[string]string
}

func (c *farCache) Get(_ ctx, keys ...string) (values []string, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range keys {
		values = append(values, c.values[key])
	}
	return values, nil
}

func (c *farCache) Replace(_ ctx, changes ...cache.Change) ([]cache.Outcome, error) {
	if _, off := c.fs.List(); off != nil {
		return nil, component.Retry(off)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	outcomes := make([]cache.Outcome, len(changes))
	for i, change := range changes {
		if change.Always || c.values[change.Key] == change.Old {
			c.values[change.Key] = change.New
		} else {
			outcomes[i] = cache.Conflict
		}
	}
	return outcomes, nil
}

func (r *rig) addServiceType(id string, d *component.Definition, properties component.Properties) {
	r.definitions = append(r.definitions, d)
	r.plan.Services = append(r.plan.Services, flow.Service{Component: flow.Component{ID: id, Name: id, Type: d.Type, Settings: component.Settings{Properties: properties}}})
}

// auditCoordination sends each order twice, with its three parts, through power
// cuts. One copy has to pass DetectDuplicate, and then Wait for exactly its parts.
// A replay taken for a duplicate, or a signal used twice, loses the order. A part
// counted twice shows in its counter.
func auditCoordination(r *rig, seed uint64, far bool) (acknowledged int) {
	if r.options = []store.Option{store.Tiny}; far {
		outside := &farCache{rig: r, values: map[string]string{}}
		r.addServiceType("cache", &component.Definition{
			Type: "Far", Provides: component.Interfaces[cache.Map](), NewService: func(*component.Config) (any, error) { return outside, nil },
		}, nil)
	} else {
		r.addServiceType("server", cache.MapCacheServer, nil)
		r.addServiceType("cache", cache.MapCacheClientService, component.Properties{"Server": {Text: "server"}})
	}
	var mu sync.Mutex
	passed := map[string]map[string]bool{}
	random, d := rand.New(rand.NewPCG(seed, 1)), make(door, 1)
	r.add("push", d)
	r.addType("detect", coordination.DetectDuplicate, map[string]string{"Distributed Cache Service": "cache", "Cache Entry Identifier": "seen ${order}"})
	r.addType("notify", coordination.Notify, map[string]string{"Distributed Cache Service": "cache", "Release Signal Identifier": "${order}"})
	r.addType("wait", coordination.Wait, map[string]string{
		"Distributed Cache Service": "cache", "Release Signal Identifier": "${order}", "Target Signal Count": "3", "Expiration Duration": "5 min",
	})
	r.add("sink", transformer(func(_ ctx, s session, f *flowFile) error {
		if _, off := r.fs.List(); off != nil {
			return component.Retry(off)
		}
		order, _ := f.Attribute("order")
		if count, _ := f.Attribute("wait.counter.total"); count != "3" {
			r.Errorf("seed %d: order %s passed on %s signals", seed, order, count)
		}
		mu.Lock()
		defer mu.Unlock()
		if passed[order] == nil {
			passed[order] = map[string]bool{}
		}
		passed[order][f.ID.String()] = true
		s.Remove(f)
		return nil
	}))
	r.connect("orders", "push", "success", "detect")
	r.connect("parts", "push", "failure", "notify")
	r.connect("firsts", "detect", "non-duplicate", "wait")
	r.connect("waiting", "wait", "wait", "wait")
	r.connect("released", "wait", "success", "sink")

	var orders []string
	for cut := range cutsPerSeed {
		r.start()
		r.fs.CutAfter(1 + random.IntN(150))
		for in, n := <-d, 0; ; n++ {
			order := strconv.Itoa(cut) + "-" + strconv.Itoa(n)
			if in.Accept(r.Context(), func(s session) error {
				for relationship := range strings.FieldsSeq("success success failure failure failure") {
					f := component.NewFlowFile()
					f.Set("order", order)
					s.Transfer(f, relationship)
				}
				return nil
			}) != nil {
				break
			}
			orders = append(orders, order)
			time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
		}
		_ = r.stop()
		r.fs = r.fs.Reboot(random)
	}

	r.must(r.open())
	r.pass(time.Minute) // out of every penalty
	draining, cancel := context.WithTimeout(r.Context(), time.Hour)
	defer cancel()
	r.must(errors.Join(r.engine.RunUntilIdle(draining), draining.Err()))
	for _, order := range orders {
		if len(passed[order]) != 1 {
			r.Errorf("seed %d: %d copies of order %s passed, want 1", seed, len(passed[order]), order)
		}
	}
	return len(orders)
}

func TestPowerCutsFoolNeitherDetectDuplicateNorWait(t *testing.T) {
	acknowledged := 0
	for seed := range uint64(*powerCuts / cutsPerSeed) {
		simulate(t, func(r *rig) { acknowledged += auditCoordination(r, seed, seed%2 == 0) })
	}
	if t.Logf("%d power cuts: %d orders acknowledged", *powerCuts, acknowledged); acknowledged == 0 {
		t.Error("no order was acknowledged")
	}
}
