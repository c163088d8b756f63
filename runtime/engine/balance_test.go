package engine_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/flow"
)

func numbers(n, distinct int) (texts []string) {
	for i := range n {
		texts = append(texts, strconv.Itoa(i%distinct))
	}
	return texts
}

// balanced spreads what arrives in the queue in over the workers' queues out.
func balanced(strategy flow.LoadBalance, maxCount int64) func(*rig, int) {
	return func(r *rig, _ int) {
		r.between(forward)
		out := &r.plan.Connections[1]
		out.LoadBalance, out.PartitionAttribute, out.MaxCount = strategy, "priority", maxCount
	}
}

// feed queues contents on a worker by restarting it, since put wakes nobody.
func (c *crew) feed(worker int, contents ...string) {
	r := c.rigs[worker]
	r.must(r.stop())
	r.start(contents...)
	c.mu.Lock()
	c.engines[worker] = r.engine
	c.mu.Unlock()
	r.pass(5 * time.Second)
}

func (c *crew) wantLens(queue string, want ...int64) {
	c.Helper()
	for n, length := range want {
		c.rigs[n].wantLen(queue, length)
	}
}

func TestRoundRobinSpreadsEvenlyAndSkipsWhoIsDown(t *testing.T) {
	simulateCrew(t, 3, balanced(flow.RoundRobin, 0), func(c *crew) {
		c.start(1)
		c.feed(0, numbers(300, 300)...)
		if a, b := c.rigs[0].store.Queue("out").Len(), c.rigs[1].store.Queue("out").Len(); a+b != 300 || min(a, b) < 140 {
			c.Fatalf("the two running workers have %d and %d", a, b)
		}
	})
	simulateCrew(t, 3, balanced(flow.RoundRobin, 0), func(c *crew) {
		c.start(1, 2)
		c.feed(0, numbers(300, 300)...)
		c.wantLens("out", 100, 100, 100)
	})
}

func TestAPartitionWaitsForItsWorker(t *testing.T) {
	simulateCrew(t, 3, balanced(flow.PartitionByAttribute, 0), func(c *crew) {
		c.feed(0, numbers(300, 30)...)
		c.feed(1, numbers(300, 30)...)
		c.start(2)
		c.rigs[0].pass(5 * time.Second)
		owners, total := map[string]int{}, 0
		for n, r := range c.rigs {
			_, contents := r.take("out")
			for _, key := range contents {
				if owner, seen := owners[key]; seen && owner != n {
					c.Fatalf("%s is on workers %d and %d", key, owner, n)
				}
				owners[key] = n
			}
			if total += len(contents); len(contents) == 0 {
				c.Errorf("worker %d has nothing", n)
			}
		}
		if total != 600 {
			c.Errorf("%d arrived", total)
		}
	})
}

func TestBackPressureReachesTheSender(t *testing.T) {
	simulateCrew(t, 2, balanced(flow.SingleNode, 10), func(c *crew) {
		c.start(0)
		c.feed(1, numbers(5000, 5000)...)
		if got, left := c.rigs[0].store.Queue("out").Len(), c.rigs[1].store.Queue("in").Len(); got < 10 || left < 4000 {
			c.Errorf("the receiver took %d, and the sender has %d still to do", got, left)
		}
	})
}

func TestWhatWasSentSurvivesAPowerCutAtTheReceiver(t *testing.T) {
	simulateCrew(t, 2, balanced(flow.SingleNode, 0), func(c *crew) {
		want := []string{"", "small", strings.Repeat("large", 200_000), "\xff\x00"}
		receiver := c.rigs[0]
		c.start(0)
		c.rigs[1].start(want...)
		if left := c.rigs[1].engine.Backlogs(); len(left) > 0 {
			c.Fatalf("the sender still has %v", left)
		}
		receiver.fs.CutAfter(0)
		_ = receiver.stop()
		receiver.fs = receiver.fs.Reboot(rand.New(rand.NewPCG(1, 1)))
		c.start(0)
		files, got := receiver.take("out")
		if !slices.Equal(got, want) {
			c.Fatalf("got %.20q", got)
		}
		if priority, _ := files[3].Attribute("priority"); priority != want[3] || files[3].Created == 0 {
			c.Errorf("got %q, created at %d", priority, files[3].Created)
		}
	})
}

// A wiretap keeps the batch that a worker tries to send.
type wiretap struct {
	hand
	batch *bytes.Buffer
}

func (w wiretap) Send(_ ctx, _ int, _ engine.Transfer, write func(io.Writer) error) error {
	return write(w.batch)
}

func TestABatchThatIsCutShortStoresNothing(t *testing.T) {
	simulateCrew(t, 2, balanced(flow.SingleNode, 0), func(c *crew) {
		var batch bytes.Buffer
		c.rigs[1].cluster = wiretap{hand{crew: c, self: 1}, &batch}
		c.rigs[1].start("only")
		c.start(0)
		for n := range batch.Len() + 1 {
			err := c.rigs[0].engine.Receive(context.Background(), engine.Transfer{Connection: "out"}, bytes.NewReader(batch.Bytes()[:n]))
			if (err == nil) != (n == batch.Len()) {
				c.Fatalf("%d of %d bytes: %v", n, batch.Len(), err)
			}
		}
		c.wantLens("out", 1)
	})
}
