// Package autoscale decides how many workers a flow needs, from what they report
// of their own CPU time and queues. It is pure: the caller keeps the [History].
//
// Adding workers is quick and removing them is slow, and between the load that adds
// one and the load that removes it lies a band in which nothing happens.
package autoscale

import (
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	// Interval is the time between two samples.
	Interval = 10 * time.Second
	// Workers are added when the load has been above the target by headroom for
	// upIntervals in a row, and removed only if the rest would stay below slack of it.
	upIntervals     = 2
	headroom, slack = 1.1, 0.8
	// Queues grow when they gain minGrowth FlowFiles per worker in each of growthIntervals.
	growthIntervals, minGrowth = 3, 100
	// No worker is removed while each holds this many, half of NiFi's default back
	// pressure: a queue that is full has stopped growing, but not for want of load.
	backlog = 5000
)

// A Sample is what all of a flow's workers reported at one time.
type Sample struct {
	Time time.Time
	// Processes identifies the workers' processes, whose counters start anew with them.
	Processes string
	// CPU is the time that they have used so far, and Queued the FlowFiles that they hold.
	CPU    time.Duration
	Queued int64
}

// A Policy is what a flow asks of the autoscaler.
type Policy struct {
	Min, Max int32
	// TargetCPU is in cores per worker.
	TargetCPU float64
	DownDelay time.Duration
}

// A History holds consecutive samples of the same processes, oldest first. Any
// change of workers empties it, which gives each decision time to take effect.
type History []Sample

// Add returns the history with a sample more, and with none that policy has no use for.
func (h History) Add(s Sample, policy Policy) History {
	if len(h) > 0 && h[len(h)-1].Processes != s.Processes {
		return History{s}
	}
	h = append(h, s)
	for len(h) > growthIntervals+1 && s.Time.Sub(h[1].Time) >= policy.DownDelay {
		h = h[1:]
	}
	return h
}

// cores returns the CPU use in each interval.
func (h History) cores() (cores []float64) {
	for i := 1; i < len(h); i++ {
		cores = append(cores, (h[i].CPU-h[i-1].CPU).Seconds()/h[i].Time.Sub(h[i-1].Time).Seconds())
	}
	return cores
}

func (h History) growing(workers int32) bool {
	for i := len(h) - growthIntervals; i < len(h); i++ {
		if i < 1 || h[i].Queued-h[i-1].Queued < minGrowth*int64(workers) {
			return false
		}
	}
	return true
}

// Decide returns how many workers there should be and, if that is a change, why.
func Decide(policy Policy, workers int32, h History) (wanted int32, reason string) {
	cores := h.cores()
	if len(cores) < upIntervals {
		return workers, ""
	}
	capacity := float64(workers) * policy.TargetCPU
	sustained, peak := slices.Min(cores[len(cores)-upIntervals:]), slices.Max(cores)
	first, last := h[0], h[len(h)-1]
	// need rounds up, and stays within what an int32 holds whatever a worker reports.
	need := func(cores, each float64) int32 { return int32(max(0, min(math.Ceil(cores/each), float64(policy.Max)))) }

	wanted = workers
	switch {
	case sustained > capacity*headroom:
		wanted = min(need(sustained, policy.TargetCPU), 2*workers)
		reason = fmt.Sprintf("the workers use %.2f cores, against a target of %.2f", sustained, capacity)
	case h.growing(workers):
		wanted = workers + 1
		reason = fmt.Sprintf("the queues keep growing, and hold %d FlowFiles", last.Queued)
	case last.Time.Sub(first.Time) >= policy.DownDelay && last.Queued < min(first.Queued+minGrowth*int64(workers), backlog*int64(workers)):
		wanted = min(workers, max(need(peak, policy.TargetCPU*slack), workers/2))
		reason = fmt.Sprintf("the workers have used at most %.2f cores, against a target of %.2f", peak, capacity)
	}
	if wanted = max(min(wanted, policy.Max), policy.Min); wanted == workers {
		reason = ""
	}
	return wanted, reason
}
