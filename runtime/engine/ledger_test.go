package engine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/merge"
	"millrace.dev/millrace/runtime/processors/text"
	"millrace.dev/millrace/runtime/store"
)

var powerCuts = flag.Int("power-cuts", 100, "how many power cuts the ledger test simulates")

const cutsPerSeed = 5

// A ledger is the world outside the worker: which numbered lines the sources
// acknowledged, and how often the sink received each.
type ledger struct {
	mu           sync.Mutex
	issued       int
	acknowledged map[string]bool
	received     map[string]int
}

func (l *ledger) acknowledge(lines []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, line := range lines {
		l.acknowledged[line] = true
	}
}

// document returns numbered lines, and content in which some are long enough to be a blob.
func document(s session, source string, number int) (lines []string, f *flowFile, err error) {
	w := s.NewWriter()
	for i := range 1 + number%7 {
		lines = append(lines, fmt.Sprintf("%s-%d-%d", source, number, i))
		_, _ = w.WriteString(lines[i] + strings.Repeat(" ", max(0, number%41-39)*70_000) + "\n")
	}
	f = component.NewFlowFile()
	f.Content, err = w.Finish()
	return lines, f, err
}

// push is a client that is acknowledged when Accept returns.
func (l *ledger) push(r *rig, in component.Inlet) error {
	l.mu.Lock()
	l.issued++
	number := l.issued
	l.mu.Unlock()
	var lines []string
	err := in.Accept(r.Context(), func(s session) (err error) {
		var f *flowFile
		lines, f, err = document(s, "pushed", number)
		s.Transfer(f, "success")
		return err
	})
	if err == nil {
		l.acknowledge(lines)
	}
	return err
}

// poll is a source that keeps its offset in state, so a lost FlowFile is never fetched again.
func (l *ledger) poll(_ ctx, s session) error {
	state := s.State(component.Local)
	last, _ := state.Get("offset")
	offset, _ := strconv.Atoi(last)
	lines, f, err := document(s, "polled", offset+1)
	s.Transfer(f, "success")
	state.Set("offset", strconv.Itoa(offset+1))
	s.AfterSync(func(ctx) error { l.acknowledge(lines); return nil })
	return err
}

func (l *ledger) sink(r *rig) transformer {
	return func(_ ctx, s session, f *flowFile) error {
		time.Sleep(20 * time.Millisecond) // slower than the sources, so that queues page
		data, err := f.Content.Bytes()
		// A machine with no power delivers nothing.
		if _, off := r.fs.List(); err != nil || off != nil {
			return component.Retry(errors.Join(err, off))
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		for line := range strings.FieldsSeq(string(data)) {
			l.received[line]++
		}
		s.Remove(f)
		return nil
	}
}

// audit runs a flow that splits, merges and keeps state through power cuts, lets
// it drain, and counts the acknowledged lines that were lost and repeated.
func audit(r *rig, seed uint64) (acknowledged, lost, repeated int) {
	l := &ledger{acknowledged: map[string]bool{}, received: map[string]int{}}
	random, d := rand.New(rand.NewPCG(seed, 0)), make(door, 1)
	r.options = []store.Option{store.Tiny}
	r.add("push", d)
	r.add("poll", processor(l.poll))
	r.plan.Nodes[1].Schedule.Period = 30 * time.Millisecond
	r.addType("split", text.SplitText, map[string]string{"Line Split Count": "1", "Remove Trailing Newlines": "false"})
	r.addType("merge", merge.MergeContent, map[string]string{"Minimum Number of Entries": "3", "Maximum Number of Entries": "3"})
	r.add("sink", l.sink(r))
	r.connect("pushed", "push", "success", "split")
	r.connect("polled", "poll", "success", "split")
	r.connect("lines", "split", "splits", "merge")
	r.connect("merged", "merge", "merged", "sink")

	for range cutsPerSeed {
		r.start()
		r.fs.CutAfter(1 + random.IntN(300))
		in := <-d
		var clients sync.WaitGroup
		for client := range 3 {
			clients.Go(func() {
				for l.push(r, in) == nil {
					time.Sleep(time.Duration(10+client*23) * time.Millisecond)
				}
			})
		}
		clients.Wait()
		_ = r.stop()
		r.fs = r.fs.Reboot(random)
	}

	r.plan.Nodes[1].Disabled = true
	r.must(r.open())
	r.pass(10 * time.Minute) // out of every penalty
	draining, cancel := context.WithTimeout(r.Context(), 10*time.Minute)
	defer cancel()
	if err := r.engine.RunUntilIdle(draining); !r.fs.IgnoreSync { // which also loses blobs
		r.must(err)
	}
	for line := range l.acknowledged {
		if l.received[line] == 0 {
			lost++
		} else if l.received[line] > 1 {
			repeated++
		}
	}
	return len(l.acknowledged), lost, repeated
}

func TestPowerCutsLoseNothingAcknowledged(t *testing.T) {
	var allAcknowledged, allRepeated int
	for seed := range uint64(*powerCuts / cutsPerSeed) {
		simulate(t, func(r *rig) {
			acknowledged, lost, repeated := audit(r, seed)
			if lost > 0 || acknowledged == 0 {
				r.Errorf("seed %d: lost %d of %d acknowledged lines", seed, lost, acknowledged)
			}
			allAcknowledged, allRepeated = allAcknowledged+acknowledged, allRepeated+repeated
		})
	}
	t.Logf("%d power cuts: %d lines acknowledged, %d of them delivered more than once", *powerCuts, allAcknowledged, allRepeated)
}

// This shows that the test above can fail: the same flow loses data on a disk that skips its syncs.
func TestPowerCutsLoseDataWithoutSync(t *testing.T) {
	simulate(t, func(r *rig) {
		r.fs.IgnoreSync = true
		acknowledged, lost, _ := audit(r, 0)
		if r.Logf("lost %d of %d acknowledged lines", lost, acknowledged); lost == 0 {
			r.Error("the ledger noticed no loss")
		}
	})
}
