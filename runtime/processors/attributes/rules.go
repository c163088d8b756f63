package attributes

import (
	"encoding/xml"
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

// criteria is the XML in which NiFi's Advanced view saves UpdateAttribute's rules.
type criteria struct {
	Policy string      `xml:"flowFilePolicy"`
	Rules  []savedRule `xml:"rules"`
}

type savedRule struct {
	Name       string   `xml:"name"`
	Conditions []string `xml:"conditions>expression"`
	Actions    []struct {
		Attribute string `xml:"attribute"`
		Value     string `xml:"value"`
	} `xml:"actions"`
}

type ruleSet struct {
	rules []rule
	// combine applies every matching rule to the FlowFile, and not each to a copy.
	combine bool
}

type rule struct {
	name       string
	conditions []condition
	// update is the rule's own, and alone is that on top of the processor's properties.
	update, alone update
}

// compileRules reads the annotation, and reports what is wrong with it.
func compileRules(c *component.Config) (set ruleSet) {
	if strings.TrimSpace(c.Annotation) == "" {
		return set
	}
	var saved criteria
	if err := xml.Unmarshal([]byte(c.Annotation), &saved); err != nil {
		c.Invalid("", "the advanced rules (annotationData) are not readable as XML: %v", err)
		return set
	}
	switch policy := strings.TrimSpace(saved.Policy); policy {
	case "", "USE_CLONE":
	case "USE_ORIGINAL":
		set.combine = true
	default:
		c.Invalid("", "the advanced rules have the flowFilePolicy %q; use USE_CLONE or USE_ORIGINAL", policy)
	}
	for i, s := range saved.Rules {
		if strings.TrimSpace(s.Name) == "" || len(s.Conditions) == 0 || len(s.Actions) == 0 {
			c.Invalid("", "advanced rule %d (%q) needs a name, a condition and an action", i+1, s.Name)
		}
		set.rules = append(set.rules, compileRule(c, s))
	}
	return set
}

func compileRule(c *component.Config, saved savedRule) rule {
	r := rule{name: saved.Name}
	for i, text := range saved.Conditions {
		condition, err := compileCondition(c, text)
		if err != nil {
			c.Invalid("", "in rule %q, condition %d %v", r.name, i+1, err)
		}
		r.conditions = append(r.conditions, condition)
	}
	for _, action := range saved.Actions {
		switch value, err := c.Compile(action.Value); {
		case strings.TrimSpace(action.Attribute) == "":
			c.Invalid("", "in rule %q, an action names no attribute", r.name)
		case err != nil:
			c.Invalid("", "in rule %q, the value of %q is not a valid expression: %v", r.name, action.Attribute, err)
		case action.Attribute == deleteExpression:
			r.update.deletes = compileDeletion(c, r.name, value)
		default:
			r.update.sets = append(r.update.sets, assignment{action.Attribute, value})
		}
	}
	r.update.sets = append(r.update.sets, assignment{matchedRule, expression.Literal(r.name)})
	return r
}

// compileDeletion reads an action that is named after the property which deletes, and replaces it.
func compileDeletion(c *component.Config, ruleName string, value *expression.Template) func(*component.FlowFile) (*java.Regex, error) {
	if text, constant := value.Constant(); constant {
		pattern, err := component.ParseRegex(text)
		if err != nil {
			c.Invalid("", "in rule %q, the value of %q is not a regular expression: %v", ruleName, deleteExpression, err)
		}
		return func(*component.FlowFile) (*java.Regex, error) { return pattern, nil }
	}
	return func(f *component.FlowFile) (*java.Regex, error) {
		text, err := value.Eval(f)
		if err != nil {
			return nil, err
		}
		return component.ParseRegex(text)
	}
}

// match appends an update for each FlowFile that the matching rules make.
func (s *ruleSet) match(updates []update, scope expression.Scope) ([]update, error) {
	for i := range s.rules {
		r := &s.rules[i]
		switch holds, err := r.holds(scope); {
		case err != nil:
			return nil, fmt.Errorf("rule %q: %w", r.name, err)
		case holds && s.combine && len(updates) > 0:
			updates[0] = updates[0].overriddenBy(r.update)
		case holds:
			updates = append(updates, r.alone)
		}
	}
	return updates, nil
}

func (r *rule) holds(scope expression.Scope) (bool, error) {
	for _, condition := range r.conditions {
		if holds, err := condition.holds(scope); !holds {
			return false, err
		}
	}
	return true, nil
}
