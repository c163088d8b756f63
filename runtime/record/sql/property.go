package sql

import (
	"errors"
	"fmt"
	"sync/atomic"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

// Statement returns what gives a FlowFile's statement from a property. It parses
// again only when the text changes, and is safe for concurrent use.
func Statement(c *component.Config, property string) func(*component.FlowFile) (*syntax.Query, error) {
	type parsed struct {
		text  string
		query *syntax.Query
	}
	var last atomic.Pointer[parsed]
	template := c.Expression(property)
	return func(f *component.FlowFile) (*syntax.Query, error) {
		text, err := syntax.Interpolate(template, f)
		if p := last.Load(); err == nil && p != nil && p.text == text {
			return p.query, nil
		}
		var query *syntax.Query
		if err == nil {
			query, err = syntax.Parse(text)
		}
		if err != nil {
			return nil, fmt.Errorf("property %q: %w", property, err)
		}
		last.Store(&parsed{text, query})
		return query, nil
	}
}

// Validate reports what is wrong with the statement in a property.
func Validate(c *component.Config, property string, tables ...string) {
	if !c.Known(property) {
		return
	}
	query, err := syntax.Parse(c.Text(property))
	if err == nil {
		err = Check(query, tables...)
	}
	_, lacking := errors.AsType[*syntax.UnsupportedError](err)
	switch {
	case lacking:
		c.Unsupported(property, "%v; docs/sql.md lists what is", err)
	case query == nil:
		c.Invalid(property, "is not a SELECT statement: %v", err)
	case err != nil:
		// NiFi checks only the syntax, so such a flow does start there.
		c.Warn(property, "will fail every FlowFile: %v", err)
	}
}

// DecimalDefaults are the keys of NiFi's precision and scale for a decimal column
// that has none. Every result here has its own, so processors ignore them.
func DecimalDefaults() []string {
	return []string{"Default Decimal Precision", "Default Decimal Scale", "dbf-default-precision", "dbf-default-scale"}
}
