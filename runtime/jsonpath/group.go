package jsonpath

import (
	"errors"
	"fmt"
)

// A Group reads several paths from one document. Those made of single keys and
// indexes, which most are, share one pass over it.
type Group struct {
	paths []*Path
	root  branch
	// others are the positions of the paths that are not in root.
	others []int
}

// A branch is a step that some paths have in common.
type branch struct {
	key string
	// index is the element that it takes, or -1 if it takes the member key.
	index    int
	branches []*branch
	// ending and passing are the positions of the paths that end here, and of
	// those that go further.
	ending, passing []int
}

// NewGroup returns a group of paths.
func NewGroup(paths ...*Path) *Group {
	g := &Group{paths: paths}
	for position, path := range paths {
		if _, rest := path.plainPrefix(); len(rest) > 0 {
			g.others = append(g.others, position)
			continue
		}
		b := &g.root
		for _, s := range path.steps {
			b.passing = append(b.passing, position)
			b = b.grow(s)
		}
		b.ending = append(b.ending, position)
	}
	return g
}

// isPlain reports whether a step is one key, or one index from the start.
func (s *step) isPlain() bool {
	return s.kind == byName && len(s.names) == 1 || s.kind == byIndex && len(s.indexes) == 1 && s.indexes[0] >= 0
}

func newBranch(s step) *branch {
	if s.kind == byName {
		return &branch{key: s.names[0], index: -1}
	}
	return &branch{index: s.indexes[0]}
}

func (b *branch) grow(s step) *branch {
	next := newBranch(s)
	for _, known := range b.branches {
		if known.key == next.key && known.index == next.index {
			return known
		}
	}
	b.branches = append(b.branches, next)
	return next
}

// Parse is [Parse], and also sets each of results to what [Path.Read] gives
// for the path at the same position, or to a Missing value for a path that is
// not found. The document is Missing if it is at fault, rather than a path.
func (g *Group) Parse(text string, results []Value) (document Value, err error) {
	clear(results)
	if document, err = parse(text, &g.root, results); err != nil {
		return document, err
	}
	for _, position := range g.others {
		v, err := g.paths[position].Read(document)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return document, fmt.Errorf("%s: %w", g.paths[position], err)
		}
		results[position] = v
	}
	return document, nil
}
