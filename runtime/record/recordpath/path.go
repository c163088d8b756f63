// Package recordpath is NiFi's RecordPath: a language that selects fields of a
// record, such as /lines[*][./qty > 1]/sku, and computes values from them.
//
// [Compile] turns a path into a tree of functions. Each appends the [Field]s that
// it selects to the caller's buffer, and uses the space after them for its
// operands, so selecting a top-level field allocates nothing. A Field remembers
// where it came from, and can set, rename or remove itself.
package recordpath

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

// A Path is a compiled RecordPath. It is safe for concurrent use.
type Path struct {
	text string
	root node
}

// A scope is what / and . refer to.
type scope struct {
	root *record.Record
	// current is nil for the root.
	current *Field
}

// A node appends what it selects to dst.
type node func(s scope, dst []Field) ([]Field, error)

// Compile parses a RecordPath.
func Compile(text string) (*Path, error) {
	p := parser{text: text}
	root := p.expression()
	if p.skipSpace(); p.at < len(text) {
		p.expected("the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	if root.literal != nil {
		root.node = func(scope, []Field) ([]Field, error) {
			return nil, fmt.Errorf("%s is a literal, and selects nothing; a path starts with /", text)
		}
	}
	return &Path{text, root.node}, nil
}

// Valid is the validator of a property that holds a RecordPath.
func Valid(text string) error { return component.Parses("a RecordPath", Compile)(text) }

// String returns the path as it was written.
func (p *Path) String() string { return p.text }

// IsAbsolute reports whether the path starts at the root, as NiFi judges it.
func (p *Path) IsAbsolute() bool { return strings.HasPrefix(java.Trim(p.text), "/") }

// Select appends what the path selects in r to dst. A named field that is absent
// is selected too, with a missing value, so that it can be set.
func (p *Path) Select(r *record.Record, dst []Field) ([]Field, error) {
	return p.SelectFrom(r, nil, dst)
}

// SelectFrom is [Path.Select] with a field for . to refer to, which is not in dst.
func (p *Path) SelectFrom(r *record.Record, current *Field, dst []Field) ([]Field, error) {
	fields, err := p.root(scope{r, current}, dst)
	if err != nil {
		return dst, fmt.Errorf("RecordPath %s: %w", java.Excerpt(p.text), err)
	}
	return fields, nil
}

// Remove takes all that the path selects out of r.
func (p *Path) Remove(r *record.Record) error {
	fields, err := p.Select(r, nil)
	RemoveAll(fields)
	return err
}

// RemoveAll takes the fields of one selection out of their record. It reorders them.
func RemoveAll(fields []Field) {
	// Inner and later elements go first, so that the others keep their positions.
	slices.SortStableFunc(fields, func(a, b Field) int { return cmp.Or(b.depth()-a.depth(), b.index-a.index) })
	type position struct {
		array *Field
		index int
	}
	removed := map[position]bool{}
	_ = Edit(fields, func(f *Field) error {
		if at := (position{f.parent, f.index}); f.place != inArray || !removed[at] {
			removed[at] = true
			f.Remove()
		}
		return nil
	})
}
