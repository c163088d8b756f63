package attributes

import (
	"context"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

const (
	deleteExpression = "Delete Attributes Expression"
	storeState       = "Store State"
	storeLocally     = "Store state locally"
	initialValue     = "Stateful Variables Initial Value"
	matchedRule      = "UpdateAttribute.matchedRule"
)

// UpdateAttribute sets and deletes attributes.
var UpdateAttribute = &component.Definition{
	Type: "org.apache.nifi.processors.attributes.UpdateAttribute",
	Summary: "Sets and deletes attributes. Every expression sees the FlowFile as it arrived. " +
		"The rules from NiFi's Advanced view add to the properties, and override them.",
	Properties: []component.Property{
		{
			Name: deleteExpression, Expressions: component.FlowFileAttributes, Validate: component.RegularExpression,
			Description: "A regular expression. Attributes that the FlowFile arrived with are deleted if their whole name matches.",
		},
		{
			Name: storeState, Required: true, Default: "Do not store state", Choices: component.OneOf("Do not store state", storeLocally),
			Description: "Whether each worker remembers the values that it last set, for getStateValue to read.",
		},
		{Name: initialValue, Description: "What getStateValue gives for an attribute that has not been set yet. Storing state requires it."},
		{
			Name: "Cache Value Lookup Cache Size", Aliases: []string{"canonical-value-lookup-cache-size"},
			Required: true, Default: "100", Validate: component.NonNegativeInteger,
			Description: "Has no effect: it tunes the use of Java's heap.",
		},
	},
	Dynamic: &component.Property{Name: "Attribute name", Expressions: component.FlowFileAttributes, Description: "The attribute's new value."},
	Check: func(c *component.Config) {
		if c.Text(storeState) == storeLocally && !c.Has(initialValue) {
			c.Invalid(initialValue, "is required when state is stored; set it, to 0 for a counter")
		}
		if slices.ContainsFunc(c.Dynamic(), func(name string) bool { return strings.TrimSpace(name) == "" }) {
			c.Invalid("", "a property has a blank name, which no attribute may have; name it or remove it")
		}
		compileRules(c)
	},
	Relationships: []component.Relationship{{Name: "success", Description: "Updated FlowFiles."}},
	Routes: func(c *component.Config) []component.Relationship {
		if c.Text(storeState) != storeLocally {
			return nil
		}
		return []component.Relationship{{Name: "set state fail", Optional: true, Description: "Unused: state commits with its FlowFile."}}
	},
	Attributes:     map[string]string{matchedRule: "The name of the last rule that was applied."},
	NewTransformer: newUpdater,
}

type updater struct {
	always   update
	rules    ruleSet
	stateful bool
	// initial holds the state's values until they are first set.
	initial map[string]string
}

func newUpdater(c *component.Config) (component.Transformer, error) {
	u := &updater{rules: compileRules(c), stateful: c.Text(storeState) == storeLocally, initial: map[string]string{}}
	if c.Has(deleteExpression) {
		u.always.deletes = component.PerFlowFile(c, deleteExpression, component.ParseRegex)
	}
	for _, name := range c.Dynamic() {
		u.always.sets = append(u.always.sets, assignment{name, c.Expression(name)})
	}
	everything := u.always
	for i, rule := range u.rules.rules {
		everything = everything.overriddenBy(rule.update)
		u.rules.rules[i].alone = u.always.overriddenBy(rule.update)
	}
	for _, a := range everything.sets {
		u.initial[a.name] = c.Text(initialValue)
	}
	delete(u.initial, matchedRule)
	return u, nil
}

func (u *updater) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	scope := expression.Scope{Attributes: f}
	var state component.State
	if u.stateful {
		state = s.State(component.Local)
		scope.State = u.stateReader(state)
	}
	var updatesOnStack [2]update
	updates, err := u.rules.match(updatesOnStack[:0], scope)
	if err != nil {
		return component.Retry(err)
	}
	if len(updates) == 0 {
		updates = append(updates, u.always)
	}
	// All is evaluated before anything changes, so a failure leaves the state as it was.
	var changesOnStack [16]component.Change
	var endsOnStack [2]int
	changes, ends := changesOnStack[:0], endsOnStack[:0]
	for _, update := range updates {
		if changes, err = update.evaluate(changes, f, scope); err != nil {
			return component.Retry(err)
		}
		ends = append(ends, len(changes))
	}
	var clones []*component.FlowFile
	for range ends[1:] {
		clones = append(clones, f.Clone())
	}
	apply(changes[:ends[0]], f, state)
	s.Transfer(f, "success")
	for i, clone := range clones {
		apply(changes[ends[i]:ends[i+1]], clone, state)
		s.Transfer(clone, "success")
	}
	return nil
}

func (u *updater) stateReader(state component.State) func(string) (string, bool) {
	return func(key string) (string, bool) {
		value, ok := state.Get(key)
		if !ok {
			value, ok = u.initial[key]
		}
		return value, ok
	}
}
