package record

import (
	"context"
	"errors"
	"io"

	"millrace.dev/millrace/runtime/component"
)

// A ReaderFactory is a record reader service.
type ReaderFactory interface {
	// NewReader reads f's content, which it may go over more than once. It keeps
	// the content, but not the pointer f.
	NewReader(ctx context.Context, f *component.FlowFile, options ReadOptions) (Reader, error)
}

// MaxUnknown is the most unknown fields that a reader adds to one record.
const MaxUnknown = 1000

// ReadOptions adjust a reader. The zero value suits all but a validator.
type ReadOptions struct {
	// KeepUnknown adds fields that the schema lacks to the record that has them,
	// after the schema's own. Otherwise they are dropped.
	KeepUnknown bool
	// Lenient keeps a value that cannot be coerced as the format has it, and
	// accepts a null in a required field. Otherwise the read fails.
	Lenient bool
	// Uncoerced is Lenient, and leaves values in the types that the format gives
	// them, if it has any.
	Uncoerced bool
}

// A Reader streams records. It is not safe for concurrent use.
type Reader interface {
	// Schema describes the records.
	Schema() *Schema
	// Read returns the next record, or io.EOF. The caller may change the record,
	// which is good until the next call. An error names the line or the record.
	Read() (*Record, error)
	// Close releases the reader, at any point.
	Close()
}

// A WriterFactory is a record writer service.
type WriterFactory interface {
	// Schema returns the schema in which to write f's records, which were read in another.
	Schema(ctx context.Context, f *component.FlowFile, read *Schema) (*Schema, error)
	// NewWriter starts a set of records on w. Only f's attributes count.
	NewWriter(ctx context.Context, f *component.FlowFile, schema *Schema, w io.Writer, options WriteOptions) (Writer, error)
}

// WriteOptions adjust a writer.
type WriteOptions struct {
	// Bare leaves out what encloses a set, such as JSON's brackets, for a
	// message that is one record.
	Bare bool
	// Raw writes each record's own fields and values, even those that do not fit
	// the schema, as far as the format can.
	Raw bool
}

// A Writer writes one set of records. It holds nothing that needs closing, so it
// may be abandoned. It is not safe for concurrent use.
type Writer interface {
	// Write takes the fields of the writer's schema from r, by name (see
	// [Projection]), and coerces them. It neither changes nor keeps r.
	Write(r *Record) error
	// Finish ends the set, and flushes it.
	Finish() (Result, error)
}

// A Result describes a written set.
type Result struct {
	MIMEType string
	// Attributes go on the FlowFile. They are read-only.
	Attributes map[string]string
}

// ErrSchemaNotFound is wrapped by the error for a schema that a registry does not have.
var ErrSchemaNotFound = errors.New("schema not found")

// A Registry is a schema registry service. One that cannot be reached returns
// an error marked by [component.Retry].
type Registry interface {
	// Schema returns the schema that the known parts of an identity name, with
	// as much of its own identity as the registry knows.
	Schema(ctx context.Context, identity Identity) (*Schema, error)
}

// A ReferenceReader is a service that finds which schema a FlowFile names.
type ReferenceReader interface {
	// ReadReference also returns how many bytes at the start of the content the
	// reference takes up.
	ReadReference(f *component.FlowFile) (identity Identity, size int64, err error)
}

// A ReferenceWriter is a service that names a schema in a FlowFile.
type ReferenceWriter interface {
	// WriteReference returns what goes before the content, and attributes.
	WriteReference(schema *Schema) (header []byte, attributes map[string]string, err error)
}
