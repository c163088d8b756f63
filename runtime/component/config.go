package component

import (
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/expression"
)

// A Config is a component's validated settings.
//
// Its readers take a property's current name, and return the zero value for one
// that is unset. A value that does not convert is recorded in Problems, which
// the engine checks after the constructor returns, so reading needs no error
// handling. Read what you need in the constructor: it is not safe for concurrent use.
type Config struct {
	// Host is nil during validation.
	*Host
	// Annotation is [Settings.Annotation].
	Annotation string

	definition *Definition
	options    expression.Options
	values     map[string]*setting
	dynamic    []string
	problems   Problems
}

// A Host is what a worker gives to one component.
type Host struct {
	// ID is the component's stable identifier.
	ID string
	// Name is the Group/Name path that the user knows it by.
	Name string
	// Log already carries the component's name, and masks sensitive values.
	Log *slog.Logger
	// Dir is a lasting directory of the component's own. It may not exist yet.
	Dir string
	// HasInput reports whether another component sends to this processor.
	HasInput bool
	// Inlet gives sessions for state alone: to a service, and to a processor as it starts or stops.
	Inlet Inlet
	// Peers reaches the flow's other workers. It is nil outside a cluster.
	Peers Peers
	// FindService returns a service of the flow by its identifier or name.
	// Components use [Service] and [Lookup] instead.
	FindService func(idOrName string) (any, error)
}

// FragmentID returns the fragment.identifier for the pieces of parent. It is
// the same when a crash replays the split, so the two runs' pieces merge as one.
func (h *Host) FragmentID(parent *FlowFile) string {
	return uuid.NewSHA1(parent.ID, []byte(h.ID)).String()
}

// Fragment marks parent as split into count pieces, and returns an empty child
// with the attributes that they share. Each piece is a child of that.
func (h *Host) Fragment(parent *FlowFile, count int) *FlowFile {
	parent.Set("fragment.identifier", h.FragmentID(parent))
	parent.Set("fragment.count", strconv.Itoa(count))
	shared := parent.Child()
	if filename, ok := parent.Attribute("filename"); ok {
		shared.Set("segment.original.filename", filename)
	}
	return shared
}

// FragmentAttributes documents a split whose pieces count from 1.
var FragmentAttributes = map[string]string{
	"fragment.identifier":       "The same for all the pieces of one FlowFile, and for the original.",
	"fragment.index":            "The piece's position, from 1.",
	"fragment.count":            "The number of pieces, also on the original.",
	"segment.original.filename": "The original's filename.",
}

type setting struct {
	Value
	name     string
	property *Property
	template *expression.Template
	// set: it has a value or a default. active: its dependencies hold.
	// known: Text is final, with no expression or parameter left in it.
	set, active, known bool
}

// shown returns the value as a message quotes it.
func (s *setting) shown() string {
	if s.Sensitive {
		return "the value"
	}
	return fmt.Sprintf("%.80q", s.Text)
}

func (c *Config) setting(name string) *setting {
	s := c.values[name]
	if s == nil {
		panic(fmt.Sprintf("component: %s has no property %q", c.definition.Name(), name))
	}
	return s
}

// Has reports whether a property has a value or a default.
func (c *Config) Has(name string) bool { return c.setting(name).set }

// Active reports whether a property's dependencies hold.
func (c *Config) Active(name string) bool { return c.setting(name).active }

// Known reports whether a property is set and its text is final. It is not for
// a value that depends on the FlowFile nor, during validation, for one that
// depends on the environment or on a parameter that is still to be supplied.
func (c *Config) Known(name string) bool { return c.setting(name).known }

// Sensitive reports whether a property's value must not be shown.
func (c *Config) Sensitive(name string) bool { return c.setting(name).Sensitive }

// Text returns a property's value; as it was written, if it is not [Config.Known].
func (c *Config) Text(name string) string { return c.setting(name).Text }

// Bool reports whether a property is "true", in any letter case.
func (c *Config) Bool(name string) bool {
	return strings.EqualFold(strings.TrimSpace(c.Text(name)), "true")
}

// Int returns a property as a whole number.
func (c *Config) Int(name string) int { return Parsed(c, name, ParseInt) }

// Float returns a property as a number.
func (c *Config) Float(name string) float64 { return Parsed(c, name, ParseFloat) }

// Duration returns a property as a time period, such as "5 sec".
func (c *Config) Duration(name string) time.Duration { return Parsed(c, name, ParseDuration) }

// Size returns a property as a data size, such as "1 MB", in bytes.
func (c *Config) Size(name string) int64 { return Parsed(c, name, ParseSize) }

// Expression returns a property as a template, or nil if it is unset. One that
// takes no expressions evaluates to its text.
func (c *Config) Expression(name string) *expression.Template { return c.setting(name).template }

// Compile compiles text with the component's parameters and variables, for
// expressions that are not a whole property.
func (c *Config) Compile(text string) (*expression.Template, error) {
	return expression.Compile(text, c.options)
}

// Dynamic returns the names of the user's own properties, sorted. They are read
// like any other.
func (c *Config) Dynamic() []string { return c.dynamic }

// Relationships returns those that the processor has under these settings.
func (c *Config) Relationships() []Relationship {
	if c.definition.Routes == nil {
		return c.definition.Relationships
	}
	return slices.Concat(c.definition.Relationships, c.definition.Routes(c))
}

// Problems returns what is wrong with the settings. The caller knows the
// component's name, and fills it in.
func (c *Config) Problems() Problems { return c.problems }

// Invalid reports a setting that NiFi would refuse too. The message reads on
// from the property's name, and says what to do.
func (c *Config) Invalid(property, format string, args ...any) {
	c.report(Error, Invalid, property, format, args)
}

// Unsupported reports a setting that NiFi accepts and Millrace does not.
func (c *Config) Unsupported(property, format string, args ...any) {
	c.report(Error, UnsupportedSetting, property, format, args)
}

// Missing reports a value that the deployment has to supply.
func (c *Config) Missing(property, format string, args ...any) {
	c.report(Error, MissingValue, property, format, args)
}

// Warn reports a setting that works, though probably not as it was meant to.
func (c *Config) Warn(property, format string, args ...any) {
	c.report(Warning, Invalid, property, format, args)
}

func (c *Config) report(severity Severity, code Code, property, format string, args []any) {
	message := fmt.Sprintf(format, args...)
	if s := c.values[property]; s != nil && s.Sensitive && len(s.Text) > 3 {
		message = strings.ReplaceAll(message, s.Text, Mask)
	}
	c.problems = append(c.problems, Problem{
		Severity: severity, Code: code, Type: c.definition.Type, Property: property, Message: message,
	})
}
