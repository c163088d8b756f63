package kpi

import (
	"math"
	"time"

	"millrace.dev/millrace/runtime/admin"
)

// samplesPerWindow bounds what a tracker remembers.
const samplesPerWindow = 300

// A Tracker follows one KPI through time.
type Tracker struct {
	*KPI
	// Firing may be set at the start, to carry on from an earlier tracker. It changes only on evidence.
	Firing bool
	// Value is the latest.
	Value float64

	// breached is when the value left its bounds, or zero.
	breached time.Time
	// For a total: each worker's last reading, and the sum of the increases at earlier times.
	readings map[string]reading
	history  []sample
	total    float64
}

type reading struct {
	started time.Time
	value   float64
}

type sample struct {
	at    time.Time
	total float64
}

// Observe takes the statuses of the workers that answered, and whether all did.
func (t *Tracker) Observe(now time.Time, workers map[string]admin.Status, all bool) {
	if t.Value = 0; t.window > 0 {
		t.Value, all = t.increase(now, workers, all)
	} else {
		for _, status := range workers {
			t.Value = t.combine(t.Value, t.read(status))
		}
	}
	// A value from part of the workers, or of the window, is too low if anything.
	switch {
	case t.Value > t.above, all && t.Value < t.below:
		if t.breached.IsZero() {
			t.breached = now
		}
		t.Firing = t.Firing || now.Sub(t.breached) >= t.For
	case all, t.Value >= t.below && math.IsInf(t.above, 1):
		t.Firing, t.breached = false, time.Time{}
	case !t.Firing:
		t.breached = time.Time{}
	}
}

func (k *KPI) combine(a, b float64) float64 {
	if k.greatest {
		return max(a, b)
	}
	return a + b
}

func (k *KPI) read(status admin.Status) (value float64) {
	for _, term := range k.terms {
		for _, id := range term.ids {
			value = k.combine(value, term.series.Value(status, id))
		}
	}
	return value
}

// increase returns how much the counters have grown in the window, and whether all of that was seen.
func (t *Tracker) increase(now time.Time, workers map[string]admin.Status, all bool) (float64, bool) {
	if t.readings == nil {
		t.readings, t.history = map[string]reading{}, []sample{{at: now}}
	}
	for name, status := range workers {
		latest := reading{status.Started, t.read(status)}
		switch last, known := t.readings[name]; {
		case known && last.started.Equal(latest.started):
			t.total += max(latest.value-last.value, 0)
		case known || status.Time.Sub(status.Started) <= t.window:
			t.total += latest.value // its counters began at 0, within the window or since the last reading
		}
		t.readings[name] = latest
	}
	if now.Sub(t.history[len(t.history)-1].at) >= t.window/samplesPerWindow {
		t.history = append(t.history, sample{now, t.total})
	}
	for len(t.history) > 1 && now.Sub(t.history[1].at) >= t.window {
		t.history = t.history[1:]
	}
	// Workers that are down do no work, so a total that is too low is believed even then.
	value := t.total - t.history[0].total
	return value, now.Sub(t.history[0].at) >= t.window && (all || value < t.below)
}
