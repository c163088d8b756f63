package coordination

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/services/cache"
)

const waitStart = "wait.start.timestamp"

// Wait holds FlowFiles back until Notify has raised their signal.
var Wait = &component.Definition{
	Type:        "org.apache.nifi.processors.standard.Wait",
	Summary:     "Holds FlowFiles back until a signal in a map cache has reached a count. A FlowFile that a crash replays uses up no second signal.",
	SyncedInput: true,
	Serial:      true,
	Properties: []component.Property{
		keyProperty("Release Signal Identifier", "", "release-signal-id"),
		{Name: "Target Signal Count", Aliases: []string{"target-signal-count"}, Required: true, Default: "1", Expressions: component.FlowFileAttributes,
			Validate: component.NonNegativeInteger, Description: "The count to wait for."},
		{Name: "Signal Counter Name", Aliases: []string{"signal-counter-name"}, Expressions: component.FlowFileAttributes,
			Description: "The counter to watch. Without it, all are added up."},
		{Name: "Wait Buffer Count", Aliases: []string{"wait-buffer-count"}, Required: true, Default: "1", Validate: component.PositiveInteger,
			Description: "How many FlowFiles of one signal are judged together, by the settings of the first, and see the same counts."},
		{Name: "Releasable FlowFile Count", Aliases: []string{"releasable-flowfile-count"}, Required: true, Default: "1", Expressions: component.FlowFileAttributes,
			Validate: component.NonNegativeInteger, Description: "How many FlowFiles pass for each target count. With 0, all do, and the count is not used up."},
		{Name: "Expiration Duration", Aliases: []string{"expiration-duration"}, Required: true, Default: "10 min", Validate: component.TimePeriod,
			Description: "How long a FlowFile waits."},
		cache.Property("distributed-cache-service"),
		{Name: "Attribute Copy Mode", Aliases: []string{"attribute-copy-mode"}, Required: true, Default: "keeporiginal", Choices: keepOrReplace(),
			Description: "What to do with an attribute of the signal that the FlowFile has too."},
		{Name: "Wait Mode", Aliases: []string{"wait-mode"}, Required: true, Default: "wait", Description: "Where FlowFiles wait.",
			Choices: []component.Choice{
				component.Labelled("wait", "Transfer to wait relationship", "They go to wait, which usually leads back."),
				component.Labelled("keep", "Keep in the upstream connection", "They stay in their queue, of which the first 10,000 are looked at."),
			}},
		{Name: "Wait Penalty Duration", Aliases: []string{"wait-penalty-duration"}, Validate: component.TimePeriod,
			Description: "How long a signal that released nothing is left alone."},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles whose signal has come."},
		{Name: "wait", Description: "FlowFiles whose signal has not come yet."},
		{Name: "expired", Description: "FlowFiles that have waited too long."},
		{Name: "failure", Description: "FlowFiles that give no key or no number."},
	},
	Attributes: map[string]string{
		waitStart:        "While a FlowFile waits, the Unix time in milliseconds at which it began to.",
		"wait.counter.*": "Each counter of the signal, and their total.",
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		return &wait{
			signalBox: signalBox{host: c.Host, cache: cache.Chosen(c)}, key: keyIn(c, "Release Signal Identifier"), counter: textIn(c, "Signal Counter Name"),
			target: component.PerFlowFile(c, "Target Signal Count", parseCount), releasable: component.PerFlowFile(c, "Releasable FlowFile Count", parseCount),
			together: c.Int("Wait Buffer Count"), expiration: c.Duration("Expiration Duration"), penalty: c.Duration("Wait Penalty Duration"),
			overwrite: c.Text("Attribute Copy Mode") == "replace", keep: c.Text("Wait Mode") == "keep", resting: map[string]time.Time{},
		}, nil
	},
}

func parseCount(text string) (int64, error) {
	count, err := component.ParseInt(text)
	if count < 0 {
		return 0, errors.New("a count cannot be negative")
	}
	return int64(count), err
}

const (
	// waitBatch is a whole queue of the usual size, so that none at its head holds up the rest.
	waitBatch = 10_000
	// The cache tells of no change, so Wait looks again, less often while nothing happens.
	firstPause, lastPause = 2 * time.Millisecond, time.Second
	// consumed is the counter that offsets what has been used up of the total.
	consumed = "consumed"
)

type wait struct {
	signalBox
	key                 keyOf
	counter             func(*component.FlowFile) (string, error)
	target, releasable  func(*component.FlowFile) (int64, error)
	together            int
	expiration, penalty time.Duration
	overwrite, keep     bool

	pause time.Duration
	// resting holds the end of each key's Wait Penalty Duration.
	resting map[string]time.Time
}

// A waiter is a FlowFile with its settings.
type waiter struct {
	file               *component.FlowFile
	key, counter       string
	target, releasable int64
	arrived, overdue   bool
	// unreadable is why it has no counts, which matters only once there is a signal.
	unreadable error
	verdict
}

type verdict struct {
	// route is empty for a FlowFile that is left for the next batch.
	route      string
	counts     map[string]int64
	attributes map[string]string
}

func (p *wait) Trigger(ctx context.Context, s component.Session) error {
	select {
	case <-time.After(p.pause):
	case <-ctx.Done():
		return ctx.Err()
	}
	now := time.Now()
	maps.DeleteFunc(p.resting, func(_ string, until time.Time) bool { return now.After(until) })
	var waiters []*waiter
	var byKey groups[*waiter]
	for _, f := range s.Get(waitBatch) {
		w, err := p.read(f, now)
		if err != nil {
			p.refuse(s, f, err)
			continue
		}
		waiters = append(waiters, w)
		if _, resting := p.resting[w.key]; !resting {
			byKey.add(w.key, w)
		}
	}
	faults, err := p.update(ctx, s, byKey.keys, func(key string, v *visit) { p.judge(v, byKey.items[key]) })
	if err != nil {
		return err
	}
	p.pause = min(max(2*p.pause, firstPause), lastPause)
	for _, w := range waiters {
		if err := faults[w.key]; err != nil {
			p.refuse(s, w.file, err)
		} else if p.route(s, w) {
			p.pause = 0
		}
	}
	for key, judged := range byKey.items {
		if p.penalty > 0 && !slices.ContainsFunc(judged, func(w *waiter) bool { return w.route == "success" }) {
			p.resting[key] = now.Add(p.penalty)
		}
	}
	return nil
}

func (p *wait) read(f *component.FlowFile, now time.Time) (*waiter, error) {
	key, keyErr := p.key(f)
	counter, counterErr := p.counter(f)
	target, targetErr := p.target(f)
	releasable, err := p.releasable(f)
	if java.IsBlank(counter) {
		counter = ""
	}
	w := &waiter{file: f, key: key, counter: counter, target: target, releasable: releasable, unreadable: errors.Join(counterErr, targetErr, err)}
	if text, ok := f.Attribute(waitStart); !ok {
		w.arrived = true
		f.Set(waitStart, strconv.FormatInt(now.UnixMilli(), 10))
	} else if start, err := strconv.ParseInt(text, 10, 64); err != nil {
		return nil, fmt.Errorf("the attribute %s is %.40q, which is not a time", waitStart, text)
	} else {
		w.overdue = now.Sub(time.UnixMilli(start)) > p.expiration
	}
	return w, keyErr
}

// judge gives the verdicts on the waiters of one signal, and takes from it what they use up.
func (p *wait) judge(v *visit, waiters []*waiter) {
	var candidates []*waiter
	for _, w := range waiters {
		if counts, attributes, released := v.replayed(w.file); released {
			w.verdict = verdict{"success", counts, attributes}
		} else {
			w.verdict, candidates = verdict{}, append(candidates, w)
		}
	}
	receipts := 0
	for group := range slices.Chunk(candidates, p.together) {
		if receipts >= batch {
			return // or the signal would outgrow the cache
		}
		seen := verdict{"wait", maps.Clone(v.Counts), v.Attributes}
		for ; len(group) > 0 && group[0].unreadable != nil && v.exists(); group = group[1:] {
			group[0].verdict = verdict{"failure", seen.counts, seen.attributes}
		}
		if len(group) == 0 {
			continue
		}
		passing, usedUp := v.release(group[0], len(group))
		for i, w := range group {
			// A signal that has come counts for more than the time, which may have passed while the worker was down.
			if w.verdict = seen; i < passing {
				w.route = "success"
			} else if w.overdue {
				w.route = "expired"
			}
			if i < passing && usedUp {
				v.record(w.file, seen.counts, seen.attributes)
				receipts++
			}
		}
	}
}

// release returns how many of n FlowFiles like w may pass, and whether they use the signal up.
func (s *signal) release(w *waiter, n int) (passing int, usedUp bool) {
	if !s.exists() {
		return 0, false
	}
	count := s.Counts[w.counter]
	if w.counter == "" {
		count = total(s.Counts)
	}
	if w.releasable == 0 || w.target == 0 {
		if count < w.target {
			return 0, false
		}
		return n, false
	}
	if passes := count / w.target; passes > 0 && s.Releasable < int64(n) {
		s.Releasable += passes * w.releasable
		s.Counts[cmp.Or(w.counter, consumed)] -= passes * w.target
	}
	passing = int(min(max(s.Releasable, 0), int64(n)))
	if s.Releasable -= int64(passing); s.Releasable == 0 && total(s.Counts) == 0 {
		s.Counts, s.Attributes = nil, nil
	}
	return passing, true
}

// route acts on a verdict, and reports whether anything has changed for the FlowFile.
func (p *wait) route(s component.Session, w *waiter) bool {
	f := w.file
	set := func(name, value string, overwrite bool) {
		if old, ok := f.Attribute(name); !ok || overwrite && old != value {
			f.Set(name, value)
		}
	}
	for name, value := range w.attributes {
		set(name, value, p.overwrite)
	}
	for name, count := range w.counts {
		set("wait.counter."+name, strconv.FormatInt(count, 10), true)
	}
	if len(w.counts) > 0 {
		set("wait.counter.total", strconv.FormatInt(total(w.counts), 10), true)
	}
	switch {
	case w.route == "", w.route == "wait" && p.keep:
		s.Requeue(f)
	case w.route == "wait":
		s.Transfer(f, "wait")
	case w.route == "failure":
		p.refuse(s, f, w.unreadable)
		return true
	default:
		f.Delete(waitStart)
		s.Transfer(f, w.route)
		return true
	}
	return w.arrived
}

// refuse is Session.Fail, but lets a FlowFile that comes back begin its wait anew.
func (p *wait) refuse(s component.Session, f *component.FlowFile, err error) {
	p.host.Log.Error("cannot wait for the FlowFile's signal", "uuid", f.ID, "error", err)
	f.Delete(waitStart)
	f.Penalized = true
	s.Transfer(f, "failure")
}
