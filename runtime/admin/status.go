package admin

import (
	"maps"
	"slices"
	"time"
)

// A Status is a flow at one moment. Its counters run from each worker's start, so
// a rate is the difference of two, and a counter that falls means a restart.
type Status struct {
	Time    time.Time `json:"time"`
	Started time.Time `json:"started"`
	// Components holds the nodes and services, and Connections the connections, by id.
	Components  map[string]Component  `json:"components"`
	Connections map[string]Connection `json:"connections"`
	// Received is what sources have brought in, and Ended what has left the flow at a processor.
	Received Volume `json:"received"`
	Ended    Volume `json:"ended"`
	// Disk is the data volume; of several workers, the fullest.
	Disk Disk `json:"disk"`
}

// A Volume is an amount of FlowFiles.
type Volume struct {
	FlowFiles int64 `json:"flowFiles"`
	Bytes     int64 `json:"bytes"`
}

// Plus returns the sum.
func (v Volume) Plus(w Volume) Volume { return Volume{v.FlowFiles + w.FlowFiles, v.Bytes + w.Bytes} }

// A Disk is a volume's space, in bytes.
type Disk struct {
	Free  int64 `json:"free"`
	Total int64 `json:"total"`
}

// Used returns the share that is not free, from 0 to 1.
func (d Disk) Used() float64 { return float64(d.Total-d.Free) / float64(max(d.Total, 1)) }

// A Phase says whether a component can work.
type Phase string

// The phases. Starting lasts for as long as something that it needs is down.
const (
	Running  Phase = "running"
	Starting Phase = "starting"
	Disabled Phase = "disabled"
	// Stopped is every component of a data directory that no process is running.
	Stopped Phase = "stopped"
)

// A Component is the status of a node or a service.
type Component struct {
	Phase Phase `json:"phase"`
	// In is what it has taken from its queues and finished with. Out is what it has
	// sent to relationships, terminated ones included.
	In     Volume `json:"in"`
	Out    Volume `json:"out"`
	Errors int64  `json:"errors"`
	// Busy is the time that its tasks have spent working, in nanoseconds.
	Busy time.Duration `json:"busy"`
	// Problems holds up to [MaxProblems] from the last [ProblemAge], newest first.
	Problems []Problem `json:"problems,omitempty"`
}

// What a component keeps of its problems. NiFi shows as many bulletins for as long.
const (
	MaxProblems = 5
	ProblemAge  = 5 * time.Minute
)

// A Problem is a warning or an error that a component logged.
type Problem struct {
	// Worker is set by a [Crew].
	Worker  string    `json:"worker,omitempty"`
	Time    time.Time `json:"time"`
	Warning bool      `json:"warning,omitempty"`
	Message string    `json:"message"`
}

// A Connection is the status of a queue.
type Connection struct {
	Name string `json:"name"`
	In   Volume `json:"in"`
	Out  Volume `json:"out"`
	// Queued includes what a processor has in hand, and what is on its way to another worker.
	Queued Volume `json:"queued"`
	// Oldest is how long a FlowFile has waited at most, in nanoseconds.
	Oldest time.Duration `json:"oldest"`
	// Fill is the share of the nearer back pressure limit that is used, and may pass 1.
	// Of several workers, it is the fullest's.
	Fill         float64 `json:"fill"`
	BackPressure bool    `json:"backPressure,omitempty"`
	// Removed marks FlowFiles kept for a connection that the flow no longer has.
	Removed bool `json:"removed,omitempty"`
}

// Queued returns what is in all the queues.
func (s Status) Queued() (total Volume) {
	for _, c := range s.Connections {
		total = total.Plus(c.Queued)
	}
	return total
}

// Sum returns the status of a flow from those of its workers, by name.
func Sum(workers map[string]Status) Status {
	sum := Status{Components: map[string]Component{}, Connections: map[string]Connection{}}
	for _, worker := range slices.Sorted(maps.Keys(workers)) {
		s := workers[worker]
		sum.Time, sum.Started = later(sum.Time, s.Time), later(sum.Started, s.Started)
		sum.Received, sum.Ended = sum.Received.Plus(s.Received), sum.Ended.Plus(s.Ended)
		if s.Disk.Used() >= sum.Disk.Used() {
			sum.Disk = s.Disk
		}
		for id, c := range s.Components {
			sum.Components[id] = sum.Components[id].plus(c, worker)
		}
		for id, c := range s.Connections {
			t := sum.Connections[id]
			sum.Connections[id] = Connection{
				Name: c.Name, In: t.In.Plus(c.In), Out: t.Out.Plus(c.Out), Queued: t.Queued.Plus(c.Queued),
				Oldest: max(t.Oldest, c.Oldest), Fill: max(t.Fill, c.Fill),
				BackPressure: t.BackPressure || c.BackPressure, Removed: t.Removed || c.Removed,
			}
		}
	}
	return sum
}

func (c Component) plus(d Component, worker string) Component {
	if c.Phase != Starting {
		c.Phase = d.Phase
	}
	c.In, c.Out, c.Errors, c.Busy = c.In.Plus(d.In), c.Out.Plus(d.Out), c.Errors+d.Errors, c.Busy+d.Busy
	for _, p := range d.Problems {
		p.Worker = worker
		c.Problems = append(c.Problems, p)
	}
	slices.SortStableFunc(c.Problems, func(a, b Problem) int { return b.Time.Compare(a.Time) })
	c.Problems = c.Problems[:min(len(c.Problems), MaxProblems)]
	return c
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
