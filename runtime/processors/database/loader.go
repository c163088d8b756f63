package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
	db "millrace.dev/millrace/runtime/services/database"
)

// A destination is where a FlowFile's records go, and how.
type destination struct {
	table                          db.TableName
	binary, updateKeys, deleteKeys string
	batchSize                      int
}

// A loader writes records within one transaction. Those of the same shape share a batch.
type loader struct {
	*putRecord
	ctx  context.Context
	conn *db.Conn

	to     destination
	fields []recordpath.Field
	row    []record.Value

	// These describe the open batch, if there is one.
	batch    db.Batch
	planned  destination
	doing    db.Action
	schema   *record.Schema
	bindings []binding
	// nulls marks the keys of a DELETE that are null.
	nulls []bool
}

func (l *loader) file(f *component.FlowFile) (err error) {
	l.to = destination{get(l.table, f, &err), get(l.binary, f, &err), get(l.updateKeys, f, &err), get(l.deleteKeys, f, &err), get(l.batchSize, f, &err)}
	sqlField, name := get(l.sqlField, f, &err), l.action
	if l.conn.Timeout = get(l.timeout, f, &err); err != nil {
		return err
	}
	if name == fromAttribute {
		name, _ = f.Get("statement.type")
	}
	action, runsSQL := db.Action(""), strings.EqualFold(name, "SQL")
	if l.actionPath == nil && !runsSQL {
		if action, err = actionNamed(name); err != nil {
			return err
		}
	}
	if err := runScript(l.ctx, l.conn, l.before, f); err != nil {
		return err
	}
	reader, err := record.IO{Reader: l.reader}.Open(l.ctx, f)
	if err != nil {
		return err
	}
	defer reader.Close()
	for r, err := range record.All(reader) {
		if err == nil && runsSQL {
			err = l.run(r, sqlField)
		} else if err == nil {
			err = l.record(r, action)
		}
		if err != nil {
			return err
		}
	}
	if l.after == nil {
		return nil
	}
	if err := l.flush(); err != nil {
		return err
	}
	return runScript(l.ctx, l.conn, l.after, f)
}

func actionNamed(name string) (db.Action, error) {
	action := db.Action(strings.ToUpper(name))
	switch action {
	case db.Insert, db.InsertIgnore, db.Upsert, db.Update, db.Delete:
		return action, nil
	case "C", "R":
		return db.Insert, nil
	case "U":
		return db.Update, nil
	case "D":
		return db.Delete, nil
	}
	return "", fmt.Errorf("the statement type is %.40q, and has to be INSERT, INSERT_IGNORE, UPSERT, UPDATE or DELETE", name)
}

func (l *loader) run(r *record.Record, field string) error {
	statement := r.Get(field).Text()
	if statement == "" {
		return fmt.Errorf("a record has no statement in the field %q; check Field Containing SQL", field)
	}
	if err := l.flush(); err != nil {
		return err
	}
	if l.scripts {
		return l.conn.ExecScript(l.ctx, statement)
	}
	return l.conn.Exec(l.ctx, statement)
}

func (l *loader) record(r *record.Record, action db.Action) (err error) {
	if l.actionPath != nil {
		if l.fields, err = l.actionPath.Select(r, l.fields[:0]); err != nil {
			return err
		}
		if len(l.fields) != 1 {
			return fmt.Errorf("the Statement Type Record Path selects %d values, and has to select one", len(l.fields))
		}
		if action, err = actionNamed(l.fields[0].Value.Text()); err != nil {
			return err
		}
	}
	if l.data == nil {
		return l.add(r, action)
	}
	if l.fields, err = l.data.Select(r, l.fields[:0]); err == nil && len(l.fields) == 0 {
		return errors.New("the Data Record Path selects nothing in a record")
	}
	for _, field := range l.fields {
		values := field.Value.Elements()
		if field.Value.Kind() != record.Array {
			values = []record.Value{field.Value}
		}
		for _, v := range values {
			if v.Record() == nil {
				return fmt.Errorf("the Data Record Path selects a value of type %s, and has to select records", v.Kind())
			}
			if err := l.add(v.Record(), action); err != nil {
				return err
			}
		}
	}
	return err
}

func (l *loader) add(r *record.Record, action db.Action) (err error) {
	if !l.suits(r, action) {
		if err := l.open(r, action); err != nil {
			return err
		}
	}
	l.row = l.row[:0]
	for i, b := range l.bindings {
		v := r.At(b.field)
		if action == db.Delete && l.nulls[i] {
			continue
		}
		if v.Kind().IsText() && b.column.Type == db.Binary {
			if v, err = db.DecodeBinary(v.Text(), l.to.binary); err != nil {
				return record.FieldError(r.Schema().Fields[b.field].Name, err)
			}
		}
		l.row = append(l.row, b.column.Type.Convert(v))
	}
	return l.batch.Add(l.row)
}

// suits reports whether the open batch can take r.
func (l *loader) suits(r *record.Record, action db.Action) bool {
	if l.batch == nil || action != l.doing || l.to != l.planned {
		return false
	}
	if r.Schema() != l.schema {
		if !slices.EqualFunc(r.Schema().Fields, l.schema.Fields, func(a, b record.Field) bool { return a.Name == b.Name }) {
			return false
		}
		l.schema = r.Schema()
	}
	for i, null := range l.nulls {
		if l.isNull(r, i) != null {
			return false
		}
	}
	return true
}

func (l *loader) isNull(r *record.Record, argument int) bool {
	b := l.bindings[argument]
	return b.column.Type.Convert(r.At(b.field)).IsNull()
}

func (l *loader) open(r *record.Record, action db.Action) error {
	if err := l.flush(); err != nil {
		return err
	}
	names, keys := r.Schema().Names(), l.to.updateKeys
	if action == db.Delete {
		keys = l.to.deleteKeys
	}
	table, err := l.conn.Table(l.ctx, l.to.table, l.matcher.covers(names))
	if err != nil {
		return err
	}
	change, bindings, err := l.matcher.plan(table, action, names, keys, l.conn.Quote)
	if err != nil {
		return err
	}
	l.planned, l.doing, l.schema, l.bindings, l.nulls = l.to, action, r.Schema(), bindings, l.nulls[:0]
	if keys := change.Keys; action == db.Delete {
		change.Keys = nil
		for i, key := range keys {
			if l.nulls = append(l.nulls, l.isNull(r, i)); l.nulls[i] {
				change.Nulls = append(change.Nulls, key)
			} else {
				change.Keys = append(change.Keys, key)
			}
		}
	}
	l.batch, err = l.conn.Load(l.ctx, table, change, cmp.Or(l.to.batchSize, 1<<16))
	return err
}

func (l *loader) flush() error {
	if l.batch == nil {
		return nil
	}
	defer l.close()
	return l.batch.Flush()
}

func (l *loader) close() {
	if l.batch != nil {
		l.batch.Close()
		l.batch = nil
	}
}
