package autoscale_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"millrace.dev/millrace/controllers/autoscale"
)

var policy = autoscale.Policy{Min: 2, Max: 10, TargetCPU: 1, DownDelay: 4 * autoscale.Interval}

func next(h autoscale.History, cores float64, queued int64) autoscale.History {
	last := h[len(h)-1]
	last.Time, last.CPU, last.Queued = last.Time.Add(autoscale.Interval), last.CPU+time.Duration(cores*float64(autoscale.Interval)), queued
	return h.Add(last, policy)
}

func TestDecide(t *testing.T) {
	for _, c := range []struct {
		name          string
		workers, want int32
		cores         []float64
		queued        []int64
	}{
		{"one busy interval", 2, 2, []float64{9}, nil},
		{"a spike", 2, 2, []float64{1, 9, 1}, nil},
		{"just above the target", 2, 2, []float64{2.1, 2.1}, nil},
		{"sustained load", 2, 3, []float64{2.5, 3.5}, nil},
		{"at most double", 2, 4, []float64{9, 9}, nil},
		{"at most the maximum", 8, 10, []float64{99, 99}, nil},
		{"growing queues", 2, 3, []float64{0, 0, 0}, []int64{200, 400, 600}},
		{"a burst in the queues", 2, 2, []float64{0, 0, 0}, []int64{9000, 9000, 9500}},
		{"a trickle into the queues", 2, 2, []float64{0, 0, 0}, []int64{10, 20, 30}},
		{"idle, but not for long", 4, 4, []float64{0, 0, 0}, nil},
		{"idle, so at most half go", 8, 4, []float64{0, 0, 0, 0}, nil},
		{"at least the minimum", 3, 2, []float64{0, 0, 0, 0}, nil},
		{"the peak counts", 4, 3, []float64{2, 0, 0, 0}, nil},
		{"an old peak does not", 4, 2, []float64{4, 0, 0, 0, 0}, nil},
		{"the rest would be too near the target", 4, 4, []float64{2.5, 2.5, 2.5, 2.5}, nil},
		{"idle, with more queued", 4, 4, []float64{0, 0, 0, 0}, []int64{0, 0, 0, 1000}},
		{"idle under back pressure", 4, 4, []float64{0, 0, 0, 0, 0}, []int64{4e4, 4e4, 4e4, 4e4, 4e4}},
	} {
		h := autoscale.History{{}}
		for i, cores := range c.cores {
			h = next(h, cores, append(c.queued, make([]int64, len(c.cores))...)[i])
		}
		if got, reason := autoscale.Decide(policy, c.workers, h); got != c.want || (reason == "") != (got == c.workers) {
			t.Errorf("%s: %d workers become %d (%q), want %d", c.name, c.workers, got, reason, c.want)
		}
	}
}

func TestOtherProcessesStartANewHistory(t *testing.T) {
	h := next(next(autoscale.History{{}}, 9, 0), 9, 0).Add(autoscale.Sample{Processes: "restarted"}, policy)
	if got, _ := autoscale.Decide(policy, 4, h); got != 4 || len(h) != 1 {
		t.Errorf("%d samples give %d workers", len(h), got)
	}
}

func TestANoisyLoadNeverBringsBackARemovedWorker(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		load, workers, h, direction := 12*random.Float64(), 2+random.Int32N(9), autoscale.History{{}}, int32(0)
		for range 100 {
			h = next(h, load*(0.9+0.2*random.Float64()), 0)
			if wanted, _ := autoscale.Decide(policy, workers, h); wanted != workers {
				if wanted > workers && direction < 0 {
					t.Fatalf("under %.2f cores, workers were removed and then added", load)
				}
				direction, workers, h = wanted-workers, wanted, autoscale.History{{}}
			}
		}
	}
}
