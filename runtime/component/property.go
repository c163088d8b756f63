package component

import (
	"reflect"
	"slices"
	"strings"
)

// A Property describes one setting of a component.
type Property struct {
	// Name is the key in the newest NiFi.
	Name string
	// Aliases are its keys in other versions, and its display names.
	Aliases     []string
	Description string

	// Default applies when the property is unset. "" means that there is none.
	Default   string
	Required  bool
	Sensitive bool
	// Expressions says whether, and against what, ${...} is evaluated.
	Expressions ExpressionScope

	// Choices, if any, are the only values allowed.
	Choices []Choice
	// Validate checks a value. One that holds an expression is checked when the
	// worker starts if its scope is [Environment], and otherwise not at all.
	Validate Validator
	// DependsOn lists conditions that must all hold for the property to count.
	// Otherwise it is neither required nor validated, and reads as its default.
	DependsOn []Dependency

	// Service is the interface of the service that the value refers to.
	Service reflect.Type
	// Match finds that service when the property is unset.
	Match *Match
	// Resource says which outside resources the value may name.
	Resource ResourceKind
	// Listens marks the value as a port that the component opens.
	Listens Protocol
	// WritesPath marks the value as a path under which the component leaves
	// data, which on a cluster has to be on a lasting volume.
	WritesPath bool

	// Unsupported refuses every value but the default, and says what to do instead.
	Unsupported string
	// Unused marks one that is declared only for [Definition.Check] to warn of.
	// No deployment has to supply its parameters, and no worker gets its value.
	Unused bool
}

// Flag returns a property that is true or false.
func Flag(name, byDefault, description string, aliases ...string) Property {
	return Property{Name: name, Aliases: aliases, Default: byDefault, Choices: OneOf("true", "false"), Description: description}
}

// RequiredFlag returns a [Flag] that NiFi marks as required.
func RequiredFlag(name, byDefault, description string, aliases ...string) Property {
	p := Flag(name, byDefault, description, aliases...)
	p.Required = true
	return p
}

// A Match pairs a client with the service of the flow whose property Theirs has
// the same value as the client's property Own, such as a port.
type Match struct{ Own, Theirs string }

// ExpressionScope says what a property's expressions may refer to.
type ExpressionScope int

const (
	// NoExpressions takes ${...} as plain text.
	NoExpressions ExpressionScope = iota
	// Environment evaluates against variables and the environment alone.
	Environment
	// FlowFileAttributes evaluates against each FlowFile as well.
	FlowFileAttributes
)

// String returns NiFi's name for the scope.
func (s ExpressionScope) String() string {
	return [...]string{"NONE", "ENVIRONMENT", "FLOWFILE_ATTRIBUTES"}[s]
}

// Protocol is the transport of a listening port.
type Protocol string

// The protocols, as Kubernetes spells them.
const (
	TCP Protocol = "TCP"
	UDP Protocol = "UDP"
)

// A Choice is one allowed value. Letter case does not matter in a flow, and the
// component always reads Value.
type Choice struct {
	Value string
	// Aliases are its display name and its spellings in other versions.
	Aliases     []string
	Description string
	// Unsupported refuses the value, and says what to do instead.
	Unsupported string
}

// OneOf returns plain choices.
func OneOf(values ...string) []Choice {
	choices := make([]Choice, len(values))
	for i, value := range values {
		choices[i].Value = value
	}
	return choices
}

// Labelled returns a choice that NiFi shows under a name other than its value.
func Labelled(value, label, description string) Choice {
	return Choice{Value: value, Aliases: []string{label}, Description: description}
}

// A Dependency holds when Property counts and has one of Values or, if there
// are none, any value.
type Dependency struct {
	Property string
	Values   []string
}

// When returns a single dependency.
func When(property string, values ...string) []Dependency {
	return []Dependency{{property, values}}
}

// choice finds the choice that text names, preferring an exact match.
func (p *Property) choice(text string) *Choice {
	names := func(name string) bool { return strings.EqualFold(name, text) }
	i := slices.IndexFunc(p.Choices, func(c Choice) bool { return c.Value == text })
	if i < 0 {
		i = slices.IndexFunc(p.Choices, func(c Choice) bool { return names(c.Value) || slices.ContainsFunc(c.Aliases, names) })
	}
	if i < 0 {
		return nil
	}
	return &p.Choices[i]
}
