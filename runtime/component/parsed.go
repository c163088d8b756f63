package component

import (
	"fmt"
	"sync/atomic"
)

// Parsed returns a property's value converted by parse, such as
// [java.Charset] or a processor's own parser. A value that is unset or not
// [Config.Known] gives the zero value, and one that parse refuses is reported.
func Parsed[T any](c *Config, name string, parse func(string) (T, error)) T {
	var value T
	if s := c.setting(name); s.known {
		var err error
		if value, err = parse(s.Text); err != nil {
			c.reject(s, fmt.Errorf("is not valid: %w", err))
		}
	}
	return value
}

// PerFlowFile is [Parsed] for a property that may depend on the FlowFile. A
// constant is parsed once, and any other value whenever it changes. The returned
// function is safe for concurrent use, and takes nil where there is no FlowFile.
func PerFlowFile[T any](c *Config, name string, parse func(string) (T, error)) func(*FlowFile) (T, error) {
	s := c.setting(name)
	if s.known || !s.set {
		value := Parsed(c, name, parse)
		return func(*FlowFile) (T, error) { return value, nil }
	}
	type parsed struct {
		text  string
		value T
	}
	var last atomic.Pointer[parsed]
	return func(f *FlowFile) (value T, err error) {
		text, err := s.template.Eval(f)
		if err != nil {
			return value, fmt.Errorf("property %q: %w", name, err)
		}
		if p := last.Load(); p != nil && p.text == text {
			return p.value, nil
		}
		if value, err = parse(text); err != nil {
			return value, fmt.Errorf("property %q gave %.80q: %w", name, Value{Text: text, Sensitive: s.Sensitive}, err)
		}
		last.Store(&parsed{text, value})
		return value, nil
	}
}

// AsText is the parser, for [PerFlowFile], of a property that is used as it is.
func AsText(text string) (string, error) { return text, nil }
