package database

import (
	"context"
	"errors"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	db "millrace.dev/millrace/runtime/services/database"
)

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
