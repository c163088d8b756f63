package listing

import (
	"context"
	"io/fs"
	"path"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// WriterProperty is a List processor's optional Record Writer.
func WriterProperty() component.Property {
	p := record.WriterProperty()
	p.Required, p.Description = false, "Writes a listing as the records of one FlowFile, in place of a FlowFile for each entry."
	return p
}

// FileSchema returns the fields that describe a file, followed by more.
func FileSchema(more ...record.Field) *record.Schema {
	text := record.Of(record.String)
	return record.NewSchema(append([]record.Field{
		{Name: "filename", Type: text, Required: true},
		{Name: "path", Type: text, Required: true},
		{Name: "directory", Type: record.Of(record.Boolean), Required: true},
		{Name: "size", Type: record.Of(record.Long), Required: true},
		{Name: "lastModified", Type: record.Of(record.Timestamp), Required: true},
		{Name: "permissions", Type: text},
		{Name: "owner", Type: text},
		{Name: "group", Type: text},
	}, more...)...)
}

// BareFileRow returns the values of [FileSchema] for the file at name, with no permissions, owner or group.
func BareFileRow[T any](e Entry[T], name string) []record.Value {
	return []record.Value{
		record.StringValue(path.Base(name)), record.StringValue(path.Dir(name)), record.BoolValue(false),
		record.LongValue(e.Size), record.TimestampValue(e.Modified), {}, {}, {},
	}
}

// FileRow is [BareFileRow] with those three.
func FileRow[T any](e Entry[T], name string, mode fs.FileMode, owner, group string) []record.Value {
	row := BareFileRow(e, name)
	return append(row[:len(row)-3], record.StringValue(Permissions(mode)), record.StringValue(owner), record.StringValue(group))
}

// Permissions writes a mode as in rw-r--r--.
func Permissions(mode fs.FileMode) string { return mode.Perm().String()[1:] }

func (l *lister[T]) emitRecords(ctx context.Context, s component.Session) error {
	f := component.NewFlowFile()
	var out *record.Output
	err := l.take(maxBacklog, func(e Entry[T]) error {
		row, err := l.Row(ctx, e)
		if err == nil && out == nil {
			out, err = record.IO{Writer: l.writer}.Create(ctx, s, f, l.Schema)
		}
		if err != nil {
			return err
		}
		return out.Write(record.New(l.Schema, row...))
	})
	if err != nil || out == nil {
		return err
	}
	if err := out.Finish(f); err != nil {
		return err
	}
	for key, value := range l.Attributes {
		f.Set(key, value)
	}
	s.Transfer(f, "success")
	return nil
}
