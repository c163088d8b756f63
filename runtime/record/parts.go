package record

import (
	"context"
	"errors"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/inorder"
)

// A Divider is a [ReaderFactory] whose content can be cut between records, so
// that the parts can be read at the same time.
//
// Nothing rests on dividing: after any error, the content is read again as a
// whole, and that is the result. So these errors need not name a place.
type Divider interface {
	// Divide returns the schema of f, or nil if that is to be inferred, and its parts.
	Divide(ctx context.Context, f *component.FlowFile) (*Schema, Parts, error)
}

// ErrWhole is the error for work that has to see the content as a whole.
var ErrWhole = errors.New("the records cannot be handled in parts")

// Parts returns the next part each time, and then io.EOF.
type Parts func() (Part, error)

// A Part is a run of records, in memory. Where it ends may be only a guess, which
// it proves by ending cleanly: both ways of going over it fail if it does not.
type Part interface {
	// Survey notes the records in shape.
	Survey(shape *Shape) error
	// Open returns a reader of the records, with the zero [ReadOptions].
	Open(schema *Schema) (Reader, error)
	// Confirmed reports that a reader has reached the end, and that a survey
	// would not widen the schema that it read by. It may be false when in doubt.
	Confirmed() bool
}

// divideAbove is the size of content from which there are enough parts to pay.
const divideAbove = 512 << 10

// SurveyInParts returns the shape of f's records, or nil if the caller has to go
// over the content as a whole.
func SurveyInParts(ctx context.Context, divider Divider, f *component.FlowFile) *Shape {
	if f.Content.Size() < divideAbove {
		return nil
	}
	_, parts, err := divider.Divide(ctx, f)
	if err != nil {
		return nil
	}
	whole := &Shape{}
	err = inorder.Run(ctx, parts, func(part Part) (join func() error) {
		var shape Shape
		err := part.Survey(&shape)
		return func() error {
			whole.Merge(&shape)
			return err
		}
	})
	if err != nil {
		return nil
	}
	return whole
}
