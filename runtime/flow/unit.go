package flow

import (
	"cmp"
	"fmt"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/nifi"
)

// An identity is how a group, a unit or a link is known.
type identity struct {
	// element is what Source says. It is zero for what a manifest adds.
	element nifi.Element
	// group holds it. It is nil for the file's top group and for shared services.
	group *scope
	// id and name are the plan's.
	id, name string
	inSource bool
	// key is the manifest's key that added or overrode it, if any.
	key string
}

func (i *identity) identify() *identity { return i }

// A scope is a process group.
type scope struct {
	identity
	saved *nifi.Group
	// ends holds what the group's connections may start and end at.
	ends map[end][]*unit
	// services holds the group's own, by identifier and by name.
	services  directory[*unit]
	variables *variables
}

// service is the kind of a unit that is not a node.
const service Kind = "service"

// A unit is a node or a service, with what the passes have found out about it.
type unit struct {
	identity
	kind Kind
	// saved is what Source says. A service uses only its Component.
	saved nifi.Processor
	// spec is what the manifest says, also for a service.
	spec ProcessorSpec
	// refusal says why a stand-in for a part of Source cannot run.
	refusal string
	// shared is set for a ControllerService.
	shared  *SharedService
	in, out []*link

	progress progress
	// definition is nil if the type is unknown, and for funnels and ports.
	definition *component.Definition
	// unchecked is set if definition is only a stand-in.
	unchecked *Unchecked
	// class is the type as it was written, in full where it is known.
	class    string
	origins  map[string]origin
	settings component.Settings
	config   *component.Config
	// uses are the services that its settings refer to.
	uses []*unit
	// standsFor is set for a service that another takes the place of.
	standsFor *unit
	// broken marks a unit with an error, or one that uses a service that is broken.
	broken bool

	node Node
	// needed marks a service that starts with the flow.
	needed   bool
	problems component.Problems
}

type progress int

const (
	unconfigured progress = iota
	configuring
	configured
)

// A link is a connection.
type link struct {
	identity
	saved    nifi.Connection
	spec     ConnectionSpec
	from, to *unit
	plan     Connection
}

// disabled reports whether the flow switches the unit off.
func (u *unit) disabled() bool {
	if u.spec.Disabled != nil {
		return *u.spec.Disabled
	}
	return u.saved.State == nifi.Disabled
}

// hasInput reports whether another node sends to this one.
func (u *unit) hasInput() bool {
	for _, l := range u.in {
		if l.from != u {
			return true
		}
	}
	return false
}

// connected reports whether a connection joins this node to another.
func (u *unit) connected() bool {
	for _, l := range u.out {
		if l.to != u {
			return true
		}
	}
	return u.hasInput()
}

// typeName returns the class name that the plan gives it.
func (u *unit) typeName() string {
	if u.definition != nil {
		return u.definition.Type
	}
	return u.class
}

// path returns the place of one of the unit's fields in a manifest.
func (u *unit) path(field string) string {
	switch {
	case u.shared != nil:
		return fmt.Sprintf("spec.%s of ControllerService %q", field, u.shared.Name)
	case u.kind == service:
		return fmt.Sprintf("services[%q].%s", cmp.Or(u.key, u.name), field)
	}
	return fmt.Sprintf("processors[%q].%s", cmp.Or(u.key, u.name), field)
}

func (u *unit) invalid(property, format string, args ...any) {
	u.report(component.Error, component.Invalid, property, format, args...)
}

func (u *unit) missing(property, format string, args ...any) {
	u.report(component.Error, component.MissingValue, property, format, args...)
}

func (u *unit) unsupported(property, format string, args ...any) {
	u.report(component.Error, component.UnsupportedSetting, property, format, args...)
}

func (u *unit) warn(property, format string, args ...any) {
	u.report(component.Warning, component.Invalid, property, format, args...)
}

func (u *unit) report(severity component.Severity, code component.Code, property, format string, args ...any) {
	u.record(component.Problem{Severity: severity, Code: code, Property: property, Message: fmt.Sprintf(format, args...)})
}

func (u *unit) record(p component.Problem) {
	p.Component, p.Type = u.name, cmp.Or(u.class, p.Type)
	u.problems = append(u.problems, p)
	u.broken = u.broken || p.Severity == component.Error
}
