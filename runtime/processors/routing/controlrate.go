package routing

import (
	"context"
	"fmt"
	"maps"
	"math"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
)

const (
	byData, byCount, byAttribute, byDataOrCount = "data rate", "flowfile count", "attribute value", "data rate or flowfile count"

	rateExceeded = "rate exceeded"
	routeExcess  = "Route to 'rate exceeded'"
)

// ControlRate limits how fast FlowFiles go on.
var ControlRate = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ControlRate",
	Summary: "Limits how much goes on in any period of time. Each worker has its own allowance.",
	Properties: []component.Property{
		{
			Name: "Rate Control Criteria", Required: true, Default: byData, Choices: component.OneOf(byData, byCount, byAttribute, byDataOrCount),
			Description: "What is counted: bytes, FlowFiles, the number in an attribute, or both bytes and FlowFiles.",
		},
		{
			Name: "Maximum Rate", Required: true, DependsOn: component.When("Rate Control Criteria", byData, byCount, byAttribute),
			Description: "The allowance for each period: a data size for bytes, and otherwise a whole number.",
		},
		{
			Name: "Maximum Data Rate", Required: true, Validate: component.DataSize,
			DependsOn: component.When("Rate Control Criteria", byDataOrCount), Description: "The bytes allowed in each period.",
		},
		{
			Name: "Maximum FlowFile Rate", Required: true, Validate: component.PositiveLong,
			DependsOn: component.When("Rate Control Criteria", byDataOrCount), Description: "The FlowFiles allowed in each period.",
		},
		{
			Name: "Rate Exceeded Strategy", Required: true, Default: "Hold FlowFile", Choices: component.OneOf("Hold FlowFile", routeExcess),
			Description: "Whether what is over the allowance waits in its queue, or goes to a relationship of its own.",
		},
		{
			Name: "Rate Controlled Attribute", Required: true, Validate: component.NonEmpty,
			DependsOn: component.When("Rate Control Criteria", byAttribute), Description: "The attribute whose numbers are added up.",
		},
		{
			Name: "Time Duration", Required: true, Default: "1 min", Validate: component.TimePeriodBetween(time.Second, math.MaxInt32*time.Second),
			Description: "The period.",
		},
		{Name: "Grouping Attribute", Validate: component.NonEmpty, Description: "Gives each value of this attribute its own allowance."},
	},
	Check: func(c *component.Config) { newRateControl(c) },
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles within the allowance."},
		{Name: "failure", Description: "FlowFiles whose attribute is not a whole number above 0."},
	},
	Routes: func(c *component.Config) []component.Relationship {
		if c.Text("Rate Exceeded Strategy") != routeExcess {
			return nil
		}
		return []component.Relationship{{Name: rateExceeded, Description: "FlowFiles over the allowance."}}
	},
	Serial:       true,
	NewProcessor: func(c *component.Config) (component.Processor, error) { return newRateControl(c), nil },
}

type rateControl struct {
	period           time.Duration
	limit            usage
	attribute, group string
	route            bool
	windows          map[string]*window
}

// A usage is bytes, or an attribute's sum, and FlowFiles.
type usage struct{ amount, count int64 }

func newRateControl(c *component.Config) *rateControl {
	r := &rateControl{
		period: c.Duration("Time Duration"), limit: usage{math.MaxInt64, math.MaxInt64}, windows: map[string]*window{},
		attribute: c.Text("Rate Controlled Attribute"), group: c.Text("Grouping Attribute"), route: c.Text("Rate Exceeded Strategy") == routeExcess,
	}
	switch c.Text("Rate Control Criteria") {
	case byData:
		r.limit.amount = c.Size("Maximum Rate")
	case byCount:
		r.limit.count = component.Parsed(c, "Maximum Rate", parseAllowance)
	case byAttribute:
		r.limit.amount = component.Parsed(c, "Maximum Rate", parseAllowance)
	case byDataOrCount:
		r.limit = usage{c.Size("Maximum Data Rate"), int64(c.Int("Maximum FlowFile Rate"))}
	}
	return r
}

func parseAllowance(text string) (int64, error) {
	n, _ := component.ParseInt(text) // PositiveLong reports that too.
	return int64(n), component.PositiveLong(strings.TrimSpace(text))
}

func (r *rateControl) Trigger(_ context.Context, s component.Session) error {
	now := time.Now()
	maps.DeleteFunc(r.windows, func(_ string, w *window) bool { return w.slide(now) })
	// With groups, FlowFiles that may go can be far behind those that may not.
	batch := 100
	if r.group != "" {
		batch = 10_000
	}
	waiting := false
	for _, f := range s.Get(batch) {
		switch allowed, err := r.admit(f, now); {
		case err != nil:
			s.Fail(f, err)
		case allowed:
			s.Transfer(f, "success")
		case r.route:
			s.Transfer(f, rateExceeded)
		default:
			s.Requeue(f)
			waiting = true
		}
	}
	if waiting {
		s.Yield()
	}
	return nil
}

func (r *rateControl) admit(f *component.FlowFile, now time.Time) (bool, error) {
	amount := f.Content.Size()
	if r.attribute != "" {
		text, _ := f.Attribute(r.attribute)
		n, err := component.ParseInt(text)
		if amount = int64(n); err != nil || n <= 0 {
			return false, fmt.Errorf("the attribute %s is %.80q, which is not a whole number above 0", r.attribute, text)
		}
	}
	group, _ := f.Attribute(r.group)
	w := r.windows[group]
	if w == nil {
		w = &window{}
		r.windows[group] = w
	}
	if w.total.amount >= r.limit.amount || w.total.count >= r.limit.count {
		return false, nil
	}
	// A FlowFile larger than the whole allowance goes, and counts for that much longer.
	periods := min(max(1, float64(amount)/float64(r.limit.amount)), float64(math.MaxInt64/2/r.period))
	w.add(amount, now.Add(time.Duration(periods*float64(r.period))))
	return true, nil
}

// A window is what has gone in the last period.
type window struct {
	total usage
	parts []windowPart
}

type windowPart struct {
	usage
	until time.Time
}

func (w *window) add(amount int64, until time.Time) {
	const resolution = 50 * time.Millisecond
	if n := len(w.parts); n == 0 || until.Sub(w.parts[n-1].until) > resolution {
		w.parts = append(w.parts, windowPart{until: until})
	}
	for _, u := range []*usage{&w.total, &w.parts[len(w.parts)-1].usage} {
		u.amount, u.count = u.amount+amount, u.count+1
	}
}

// slide forgets what is over, and reports whether that was all.
func (w *window) slide(now time.Time) bool {
	for ; len(w.parts) > 0 && !w.parts[0].until.After(now); w.parts = w.parts[1:] {
		w.total.amount, w.total.count = w.total.amount-w.parts[0].amount, w.total.count-w.parts[0].count
	}
	return len(w.parts) == 0
}
