package record

import (
	"errors"
	"fmt"
)

// ErrRequired is the error for a null where the schema allows none.
var ErrRequired = errors.New("it has no value, and the schema requires one")

// Fit returns a value that a reader has found as one of a field, as far as the
// options ask. Empty text is a null in a field that is not of text.
func (o ReadOptions) Fit(v Value, field *Field, formats *Formats) (Value, error) {
	fitted, err := v, error(nil)
	switch {
	case o.Uncoerced || v.kind == field.Type.Kind && v.kind < Enum:
		return v, nil
	case v.kind == String && v.n == 0 && field.Type.Option(String) == nil:
		fitted = NullValue()
	case v.kind == String && field.Type.Kind != Choice:
		fitted, err = ParseText(v.text(), field.Type, formats)
	default:
		fitted, err = Coerce(v, field.Type, formats)
	}
	if err == nil && fitted.IsNull() && field.Required && field.Default.IsNull() {
		err = ErrRequired
	}
	switch {
	case err == nil:
		return fitted, nil
	case o.Lenient:
		return v, nil
	default:
		return v, FieldError(field.Name, err)
	}
}

// Conform gives the records of a reader another schema, by the names of their
// fields. A nil schema leaves them as they are.
func Conform(reader Reader, schema *Schema, options ReadOptions) Reader {
	if schema == nil {
		return reader
	}
	return &conformer{Reader: reader, options: options, projection: Projection{Onto: schema}}
}

type conformer struct {
	Reader
	options    ReadOptions
	projection Projection
	record     Record
	number     int
}

func (c *conformer) Schema() *Schema { return c.projection.Onto }

func (c *conformer) Read() (*Record, error) {
	read, err := c.Reader.Read()
	if c.number++; err != nil {
		return nil, err
	}
	schema := c.Schema()
	values := c.record.Reset(schema)
	for i, v := range c.projection.Values(read) {
		if values[i], err = c.options.Fit(v, &schema.Fields[i], nil); err != nil {
			return nil, fmt.Errorf("record %d: %w", c.number, err)
		}
	}
	for i := 0; c.options.KeepUnknown && i < len(read.values); i++ {
		if field := &read.schema.Fields[i]; schema.Find(field) < 0 && !read.values[i].IsMissing() {
			c.record.Put(len(c.record.values), *field, read.values[i])
		}
	}
	return &c.record, nil
}
