package component

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

// A Definition declares a type of processor or service. Exactly one of its
// four constructors is set. They run only in a worker, on a valid Config, and
// may read the pod's files; anything that needs closing waits for [Starter].
type Definition struct {
	// Type is NiFi's class name. The part after the last dot also names it.
	Type string
	// FormerTypes are other class names that this definition serves.
	FormerTypes []string
	// Summary says what the component does, in a sentence or two.
	Summary string

	Properties []Property
	// Dynamic describes the properties that users name themselves, if any are
	// allowed. Its Name says what those names mean.
	Dynamic *Property
	// Ignored lists the keys that are accepted and have no meaning here, such
	// as removed properties and the path of a JDBC driver.
	Ignored []string
	// Migrate reconfigures settings saved by an older NiFi, under the class
	// name writtenAs. It runs after aliases are renamed and before Ignored keys
	// are dropped, and must leave current settings as they are.
	Migrate func(writtenAs string, p Properties)
	// Check validates across properties, once each is valid by itself. The
	// operator calls it, so it must not touch files, the network or the
	// environment. It reports through [Config.Invalid] and its like.
	Check func(*Config)

	// Input says whether the processor takes incoming connections.
	Input InputRequirement
	// Relationships are those that the processor always has.
	Relationships []Relationship
	// Routes returns the further relationships that its settings create.
	Routes func(*Config) []Relationship
	// Attributes documents what the processor writes, by attribute name.
	Attributes map[string]string

	// Serial limits the processor to one task at a time.
	Serial bool
	// PrimaryOnly runs it on one worker, whatever the flow says.
	PrimaryOnly bool
	// SyncedInput gives it only FlowFiles that are already on disk, so that a
	// replay has the same uuids. A processor that decides by outside state which
	// it also changes needs this, and must be idempotent by uuid.
	SyncedInput bool
	// AnyDestination triggers it while any outgoing queue has room, not all.
	AnyDestination bool
	// Watchful triggers it once at the start, with or without input, so that it
	// can use [Session.WakeAt].
	Watchful bool
	// Period is the schedule of a processor whose flow gives none.
	Period time.Duration
	// Repeats reports whether, as a source, it brings the same data again on
	// every run and on every worker, rather than running dry. See [Always]. If
	// one round takes several triggers, all but the last call [Session.WakeAt].
	Repeats func(*Config) bool

	// Provides lists the interfaces through which a service is reached.
	Provides []reflect.Type
	// Standalone starts a service even when nothing refers to it.
	Standalone bool
	// Stateful reports whether a service with these settings keeps data of its
	// own across restarts. It is bound by the same rules as Check. See [Always].
	Stateful func(*Config) bool

	NewTransformer func(*Config) (Transformer, error)
	NewProcessor   func(*Config) (Processor, error)
	NewListener    func(*Config) (Listener, error)
	NewService     func(*Config) (any, error)
}

// Always is a [Definition.Repeats] or a [Definition.Stateful] that holds under any settings.
func Always(*Config) bool { return true }

// InputRequirement says whether a processor takes incoming connections.
type InputRequirement int

// The input requirements.
const (
	InputRequired InputRequirement = iota
	InputAllowed
	InputForbidden
)

// A Relationship is a named way out of a processor. The one called failure, in
// any letter case, is where [Session.Fail] leads.
type Relationship struct {
	Name, Description string
	// Aliases are its names in other versions of NiFi.
	Aliases []string
	// Optional relationships are terminated when the flow does not connect them.
	Optional bool
}

// Name returns the short type name, such as PutFile.
func (d *Definition) Name() string { return ShortType(d.Type) }

// ShortType returns a class name without its package.
func ShortType(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// IsService tells a service from a processor.
func (d *Definition) IsService() bool { return d.NewService != nil }

// Property returns the declared property with this name or alias, or nil.
func (d *Definition) Property(key string) *Property {
	i := slices.IndexFunc(d.Properties, func(p Property) bool { return p.Name == key })
	if i < 0 {
		i = slices.IndexFunc(d.Properties, func(p Property) bool { return slices.Contains(p.Aliases, key) })
	}
	if i < 0 {
		return nil
	}
	return &d.Properties[i]
}

// Describe returns the descriptor that governs key, declared or dynamic, or nil.
func (d *Definition) Describe(key string) *Property {
	if p := d.Property(key); p != nil {
		return p
	}
	return d.Dynamic
}
