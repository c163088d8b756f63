package engine_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// counting is a source that numbers its FlowFiles through cluster state.
func counting(period time.Duration, primaryOnly bool) func(*rig, int) {
	return func(r *rig, worker int) {
		n, _ := r.add("count", processor(func(_ ctx, s session) error {
			state := s.State(component.Cluster)
			last, _ := state.Get("last \"\xff\n")
			n, _ := strconv.Atoi(last)
			state.Set("last \"\xff\n", strconv.Itoa(n+1))
			s.Transfer(newFile(strconv.Itoa(n)), "success")
			return nil
		}))
		// Workers that differ never fire at the same instant.
		n.Schedule.Period, n.Schedule.PrimaryOnly = period+time.Duration(worker)*time.Millisecond, primaryOnly
		r.connect("out", "count", "success", "end")
	}
}

// counted returns how many numbers the workers hold, and fails if one is skipped.
func (c *crew) counted() (distinct, repeats int) {
	var all []int
	for _, r := range c.rigs {
		_, contents := r.take("out")
		for _, text := range contents {
			n, _ := strconv.Atoi(text)
			all = append(all, n)
		}
	}
	slices.Sort(all)
	unique := slices.Compact(slices.Clone(all))
	if len(unique) == 0 || unique[len(unique)-1] != len(unique)-1 {
		c.Fatalf("numbers are missing from %v", unique)
	}
	return len(unique), len(all) - len(unique)
}

func TestACleanFailoverRepeatsNothing(t *testing.T) {
	simulateCrew(t, 2, counting(10*time.Millisecond, true), func(c *crew) {
		c.start(0, 1)
		c.rigs[0].pass(time.Minute)
		c.wantLens("out", 0, 0)
		for _, primary := range []int{0, 1, 0} {
			resign := c.crown(primary)
			c.rigs[0].pass(3500 * time.Millisecond)
			resign()
		}
		c.rigs[0].pass(time.Minute)
		if distinct, repeats := c.counted(); distinct < 800 || distinct > 1100 || repeats > 0 || c.writes > 15 {
			c.Errorf("%d numbers, %d repeats, %d writes", distinct, repeats, c.writes)
		}
	})
}

func TestClusterStateIsNeverAheadOfTheDisk(t *testing.T) {
	for seed := range uint64(30) {
		simulateCrew(t, 2, counting(10*time.Millisecond, true), func(c *crew) {
			random, first := rand.New(rand.NewPCG(seed, 0)), c.rigs[0]
			c.start(0, 1)
			resign := c.crown(0)
			first.fs.CutAfter(random.IntN(40))
			first.pass(5 * time.Second)
			resign()
			_ = first.stop()
			first.fs = first.fs.Reboot(random)

			resign = c.crown(1)
			first.pass(2 * time.Second)
			resign()
			c.start(0)
			c.counted()
		})
	}
}

func TestASlowScheduleFollowsThePrimary(t *testing.T) {
	simulateCrew(t, 2, counting(24*time.Hour, true), func(c *crew) {
		c.start(0, 1)
		resign := c.crown(0)
		c.rigs[0].pass(time.Hour)
		resign()
		defer c.crown(1)()
		c.rigs[0].pass(22 * time.Hour)
		c.wantLens("out", 1, 0)
		c.rigs[0].pass(2 * time.Hour)
		c.wantLens("out", 1, 1)
	})
}

func TestASingleWorkerKeepsItsStateThroughAnOutage(t *testing.T) {
	simulateCrew(t, 1, counting(100*time.Millisecond, false), func(c *crew) {
		r := c.rigs[0]
		c.start(0)
		r.pass(2 * time.Second)
		c.unanswered.Store(true)
		r.pass(3 * time.Second)
		c.unanswered.Store(false)
		c.apiDown.Store(true)
		r.pass(time.Minute)
		c.apiDown.Store(false)
		r.pass(2 * time.Second)
		r.must(r.stop())
		c.start(0)
		if distinct, repeats := c.counted(); distinct < 660 || repeats > 0 {
			c.Errorf("%d numbers, %d repeats", distinct, repeats)
		}
	})
}

func TestWorkersShareTheStateOfASourceThatRunsOnEach(t *testing.T) {
	simulateCrew(t, 2, counting(time.Second, false), func(c *crew) {
		c.start(0, 1)
		c.rigs[0].pass(20 * time.Second)
		c.apiDown.Store(true)
		c.rigs[0].pass(time.Minute)
		if distinct, repeats := c.counted(); distinct != 41 || repeats > 0 {
			c.Errorf("%d numbers, %d repeats", distinct, repeats)
		}
	})
}
