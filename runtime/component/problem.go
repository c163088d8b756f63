package component

import (
	"errors"
	"fmt"
	"slices"
)

// A Problem is something wrong with a flow, with its place and its fix.
type Problem struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	// Component is the name, or the Group/Name path, that the user gave.
	Component string `json:"component"`
	Type      string `json:"type"`
	Property  string `json:"property"`
	Message   string `json:"message"`
}

// Severity says whether a problem stops the flow from running.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Code classifies a problem by who can fix it.
type Code string

const (
	// Malformed input is not readable as a flow.
	Malformed Code = "malformed"
	// UnsupportedType is a component that Millrace does not have.
	UnsupportedType Code = "unsupported-type"
	// UnsupportedSetting is one that NiFi accepts and Millrace does not.
	UnsupportedSetting Code = "unsupported-setting"
	// Invalid is what NiFi would refuse too.
	Invalid Code = "invalid"
	// MissingValue is something that the deployment has to supply.
	MissingValue Code = "missing-value"
)

// String returns the place and the message on one line.
func (p Problem) String() string {
	text := p.Message
	if p.Property != "" {
		text = fmt.Sprintf("property %q: %s", p.Property, text)
	}
	switch {
	case p.Component != "" && p.Type != "":
		return fmt.Sprintf("%s (%s): %s", p.Component, ShortType(p.Type), text)
	case p.Component != "":
		return p.Component + ": " + text
	}
	return text
}

// Problems is a report.
type Problems []Problem

// HasErrors reports whether any problem has severity [Error].
func (ps Problems) HasErrors() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return p.Severity == Error })
}

// Err returns the errors as one, or nil.
func (ps Problems) Err() error {
	var errs []error
	for _, p := range ps {
		if p.Severity == Error {
			errs = append(errs, errors.New(p.String()))
		}
	}
	return errors.Join(errs...)
}
