package listing

import (
	"math"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// Period is the schedule of a List processor whose flow gives none.
const Period = time.Minute

// StrategyProperties are those that [Options.Strategy] reads.
func StrategyProperties() []component.Property {
	const tracks = "Lists each new or changed entry once, whatever its time."
	return []component.Property{
		{Name: "Listing Strategy", Aliases: []string{"listing-strategy"}, Required: true, Default: "timestamps",
			Description: "Whether to remember what has been listed.",
			Choices: []component.Choice{
				component.Labelled("timestamps", "Tracking Timestamps", tracks),
				component.Labelled("entities", "Tracking Entities", "The same, and may leave old entries out of the first listing."),
				component.Labelled("time-window", "Time Window", "The same as timestamps."),
				component.Labelled("none", "No Tracking", "Lists everything on every run."),
			}},
		{Name: "Entity Tracking Initial Listing Target", Aliases: []string{"et-initial-listing-target"}, Default: "all",
			DependsOn: component.When("Listing Strategy", "entities"), Description: "What the first listing includes.",
			Choices: []component.Choice{
				component.Labelled("all", "All Available", "Everything."),
				component.Labelled("window", "Tracking Time Window", "What was modified within the time window."),
			}},
		{Name: "Entity Tracking Time Window", Aliases: []string{"et-time-window"}, Default: "3 hours",
			Expressions: component.Environment, Validate: component.TimePeriod, DependsOn: component.When("Listing Strategy", "entities"),
			Description: "How far back the first listing reaches, when its target is the window."},
	}
}

// Ignored returns the keys of NiFi's listings that exact tracking makes needless, and more.
func Ignored(more ...string) []string {
	return append([]string{
		"Target System Timestamp Precision", "target-system-timestamp-precision",
		"Entity Tracking State Cache", "et-state-cache", "Entity Tracking Node Identifier", "et-node-identifier",
		"Distributed Cache Service",
	}, more...)
}

// Untracked reports whether the strategy lists everything on every run. It is
// the [component.Definition.Repeats] of a processor with [StrategyProperties].
func Untracked(c *component.Config) bool { return c.Text("Listing Strategy") == "none" }

// Strategy returns o with the settings of [StrategyProperties].
func (o Options) Strategy(c *component.Config) Options {
	o.untracked = Untracked(c)
	if c.Text("Entity Tracking Initial Listing Target") == "window" {
		o.firstWindow = c.Duration("Entity Tracking Time Window")
	}
	return o
}

// Limits bound the age and the size of the entries that are wanted.
type Limits struct {
	minAge, maxAge   time.Duration
	minSize, maxSize int64
}

// AgeProperties are those that [Ages] reads.
func AgeProperties() []component.Property {
	return []component.Property{
		{Name: "Minimum File Age", Aliases: []string{"minimum-file-age"}, Required: true, Default: "0 sec", Validate: component.TimePeriod,
			Description: "Leaves files that were modified more recently than this. Set it where files are written in place."},
		{Name: "Maximum File Age", Aliases: []string{"maximum-file-age"}, Validate: component.TimePeriod,
			Description: "Leaves files that were modified longer ago than this."},
	}
}

// SizeProperties are those that [Limits.Sizes] reads.
func SizeProperties() []component.Property {
	return []component.Property{
		{Name: "Minimum File Size", Required: true, Default: "0 B", Validate: component.DataSize,
			Description: "Leaves files that are smaller than this."},
		{Name: "Maximum File Size", Validate: component.DataSize, Description: "Leaves files that are larger than this."},
	}
}

// Ages returns the limits of [AgeProperties].
func Ages(c *component.Config) Limits { return AgesFrom(c, "Minimum File Age", "Maximum File Age") }

// AgesFrom is [Ages] for properties with other names.
func AgesFrom(c *component.Config, minimum, maximum string) Limits {
	l := Limits{minAge: c.Duration(minimum), maxAge: math.MaxInt64, maxSize: math.MaxInt64}
	if c.Has(maximum) {
		l.maxAge = c.Duration(maximum)
	}
	return l
}

// Sizes returns l with the limits of [SizeProperties].
func (l Limits) Sizes(c *component.Config) Limits {
	if l.minSize = c.Size("Minimum File Size"); c.Has("Maximum File Size") {
		l.maxSize = c.Size("Maximum File Size")
	}
	return l
}

// Admit reports whether an entry is within the limits.
func (l Limits) Admit(modified time.Time, size int64) bool {
	// A server whose clock runs ahead gives negative ages.
	age := max(time.Since(modified), 0)
	return l.minSize <= size && size <= l.maxSize && l.minAge <= age && age <= l.maxAge
}
