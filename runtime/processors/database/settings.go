package database

import (
	"context"
	"errors"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	db "millrace.dev/millrace/runtime/services/database"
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

// sqlOf evaluates a property that holds SQL, so that attributes stay data. An unset one gives "".
func sqlOf(d *db.Dialect, property *expression.Template, f *component.FlowFile) (string, error) {
	if property == nil {
		return "", nil
	}
	return d.Interpolate(property, f)
}

// statementOf is sqlOf for a property that stands in for f's content.
func statementOf(d *db.Dialect, property *expression.Template, f *component.FlowFile) (string, error) {
	if property != nil {
		return sqlOf(d, property, f)
	}
	content, err := f.Content.Bytes()
	statement := strings.TrimPrefix(string(content), "\ufeff")
	if err == nil && strings.TrimSpace(statement) == "" {
		err = errors.New("the FlowFile holds no statement")
	}
	return statement, err
}

func runScript(ctx context.Context, conn *db.Conn, property *expression.Template, f *component.FlowFile) error {
	script, err := sqlOf(conn.Dialect, property, f)
	if err != nil {
		return err
	}
	return conn.ExecScript(ctx, script)
}
