package database

import (
	"errors"

	"millrace.dev/millrace/runtime/component"
)

const (
	standard = "org.apache.nifi.processors.standard."
	success  = "success"
	failure  = "failure"
	retry    = "retry"
)

// dialectKeys tell NiFi what the pool's URL tells Millrace.
var dialectKeys = []string{"Database Type", "db-type", "db-fetch-db-type", "Database Dialect Service"}

// text returns an optional property that may depend on the FlowFile.
func text(name, description string, aliases ...string) component.Property {
	return component.Property{Name: name, Aliases: aliases, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty, Description: description}
}

func count(name, value, description string, aliases ...string) component.Property {
	p := text(name, description, aliases...)
	p.Default, p.Validate = value, component.NonNegativeInteger
	return p
}

func required(p component.Property) component.Property {
	p.Required = true
	return p
}

func dependent(p component.Property, on string, values ...string) component.Property {
	p.DependsOn = component.When(on, values...)
	return p
}

func timeLimit(aliases ...string) component.Property {
	p := text("Max Wait Time", "How long a statement may run. Zero is no limit.", aliases...)
	p.Default, p.Validate = "0 seconds", component.TimePeriod
	return p
}

// A setting is a property's value for a FlowFile, which may be nil.
type setting[T any] = func(*component.FlowFile) (T, error)

func textOf(c *component.Config, name string) setting[string] {
	return component.PerFlowFile(c, name, component.AsText)
}

func countOf(c *component.Config, name string) setting[int] {
	return component.PerFlowFile(c, name, component.ParseInt)
}

// get returns a setting's value, and adds its error to errs.
func get[T any](from setting[T], f *component.FlowFile, errs *error) T {
	value, err := from(f)
	*errs = errors.Join(*errs, err)
	return value
}
