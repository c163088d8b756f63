package differential

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/builtin"
	"millrace.dev/millrace/runtime/component"
)

const descriptorsFile = "testdata/descriptors.jsonl"

// A description holds the facts that a NiFi component declares.
type description struct {
	Type          string       `json:"type"`
	Input         string       `json:"input,omitempty"`
	Relationships []string     `json:"relationships,omitempty"`
	Properties    []descriptor `json:"properties,omitempty"`
}

type descriptor struct {
	Name      string   `json:"name"`
	Default   string   `json:"defaultValue,omitempty"`
	Values    []string `json:"values,omitempty"`
	Required  bool     `json:"required,omitempty"`
	Sensitive bool     `json:"sensitive,omitempty"`
	Service   bool     `json:"service,omitempty"`
	Scope     string   `json:"scope,omitempty"`
}

func TestDescriptors(t *testing.T) {
	data, err := os.ReadFile(descriptorsFile)
	must(t, err)
	used := map[string]bool{}
	for line := range bytes.Lines(data) {
		var theirs description
		must(t, json.Unmarshal(line, &theirs))
		d, _ := builtin.Registry().Find(theirs.Type)
		if d == nil {
			t.Fatalf("Millrace has no %s", theirs.Type)
		}
		for fact, how := range theirs.differences(d) {
			difference := d.Name() + "/" + fact + ": " + how
			if pattern := declaration(difference); pattern != "" {
				used[pattern] = true
			} else {
				t.Errorf("%s; fix it, or declare it in exceptions_test.go", difference)
			}
		}
	}
	for _, e := range exceptions {
		if e.known != "" {
			requireRow(t, e.known)
		}
		for _, pattern := range e.patterns {
			if !used[pattern] {
				t.Errorf("no difference matches the exception %q", pattern)
			}
		}
	}
}

// declaration returns the pattern of the exception that covers a difference, or "".
func declaration(difference string) string {
	for _, e := range exceptions {
		for _, pattern := range e.patterns {
			if regexp.MustCompile("^(?:" + pattern + ")$").MatchString(difference) {
				return pattern
			}
		}
	}
	return ""
}

// differences says how a definition departs from NiFi's, by "PROPERTY",
// "PROPERTY/VALUE", "PROPERTY/FACT" or "FACT".
func (theirs *description) differences(d *component.Definition) map[string]string {
	found := map[string]string{}
	compare := func(fact string, a, b any) {
		if a != b {
			found[fact] = fmt.Sprintf("NiFi %v, Millrace %v", a, b)
		}
	}
	matched := map[string]bool{}
	defaults := component.Properties{}
	for _, p := range theirs.Properties {
		ours := d.Property(p.Name)
		if ours == nil {
			// A migration may take it in.
			if _, left := d.Migrated(d.Type, component.Properties{p.Name: {Text: p.Default}})[p.Name]; left {
				found[p.Name] = "Millrace lacks it"
			}
			continue
		}
		matched[ours.Name] = true
		if p.Default != "" {
			defaults.Set(ours.Name, p.Default)
		}
		compare(ours.Name+"/sensitive", p.Sensitive, ours.Sensitive)
		compare(ours.Name+"/default", canonical(ours, p.Default), ours.Default)
		if ours.Unsupported != "" {
			continue // only the default is accepted
		}
		// A property with a default is never unset.
		compare(ours.Name+"/required", p.Required && p.Default == "", ours.Required && ours.Default == "")
		compare(ours.Name+"/service", p.Service, ours.Service != nil)
		compare(ours.Name+"/scope", cmp.Or(p.Scope, "NONE"), ours.Expressions.String())
		if !p.Service {
			missing, extra := p.compareValues(ours)
			for _, value := range missing {
				found[ours.Name+"/"+value] = "Millrace lacks it"
			}
			for _, value := range extra {
				found[ours.Name+"/"+value] = "NiFi lacks it"
			}
		}
	}
	for _, p := range d.Properties {
		if !matched[p.Name] && p.Unsupported == "" {
			found[p.Name] = "NiFi lacks it"
		}
	}
	if !d.IsService() {
		compare("input", cmp.Or(theirs.Input, "INPUT_ALLOWED"), [...]string{"INPUT_REQUIRED", "INPUT_ALLOWED", "INPUT_FORBIDDEN"}[d.Input])
		var names []string
		for _, r := range d.Configure(component.Settings{Properties: defaults}, nil).Relationships() {
			if i := slices.IndexFunc(r.Aliases, func(alias string) bool { return slices.Contains(theirs.Relationships, alias) }); i >= 0 {
				r.Name = r.Aliases[i]
			}
			names = append(names, r.Name)
		}
		slices.Sort(names)
		compare("relationships", strings.Join(theirs.Relationships, ", "), strings.Join(names, ", "))
	}
	return found
}

// compareValues returns the allowable values that only NiFi has, and those that only Millrace has.
func (p *descriptor) compareValues(ours *component.Property) (missing, extra []string) {
	for _, c := range ours.Choices {
		if c.Unsupported == "" && !slices.ContainsFunc(p.Values, func(value string) bool { return canonical(ours, value) == c.Value }) {
			extra = append(extra, c.Value)
		}
	}
	for _, value := range p.Values {
		chosen := slices.ContainsFunc(ours.Choices, func(c component.Choice) bool { return c.Value == canonical(ours, value) })
		evaluated := ours.Expressions != component.NoExpressions && strings.HasPrefix(value, "${")
		if !chosen && !evaluated && (ours.Choices != nil || ours.Validate == nil || ours.Validate(value) != nil) {
			missing = append(missing, value)
		}
	}
	return missing, extra
}

// canonical returns the choice that a value of NiFi's stands for, or else that value.
func canonical(p *component.Property, value string) string {
	names := func(name string) bool { return strings.EqualFold(name, value) }
	for _, c := range p.Choices {
		if names(c.Value) || slices.ContainsFunc(c.Aliases, names) {
			return c.Value
		}
	}
	return value
}

// sortedKeys returns the keys that any of the maps has.
func sortedKeys[M ~map[string]V, V any](all ...M) (keys []string) {
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
