package avro

import (
	"slices"
	"strings"
)

// A shape is the Avro type that holds every value seen so far: a union of its
// branches, in the order in which they were first seen.
type shape struct{ branches []*branch }

type branch struct {
	// kind is the name of an Avro type.
	kind string
	// exact marks a long that a double would round, so that the two stay apart.
	exact bool
	items shape
	// seen counts the records that fields describe.
	seen   int
	fields []*field
	byName map[string]*field
	doc    string
}

type field struct {
	name, example string
	shape
	// seen counts the records that have the field, and last numbers the latest.
	seen, last int
}

// branch returns the branch of a kind, and adds it if it is new.
func (s *shape) branch(kind string) *branch {
	if at := slices.IndexFunc(s.branches, func(b *branch) bool { return b.kind == kind }); at >= 0 {
		return s.branches[at]
	}
	s.branches = append(s.branches, &branch{kind: kind})
	return s.branches[len(s.branches)-1]
}

// widened returns the branches with the widest kind of number in place of the first.
func (s *shape) widened() []*branch {
	numbers := []string{"int", "long", "double"}
	var branches []*branch
	first := -1
	for _, b := range s.branches {
		rank := slices.Index(numbers, b.kind)
		switch {
		case rank < 0:
			branches = append(branches, b)
		case first < 0:
			first, branches = len(branches), append(branches, b)
		case b.kind == "double" && branches[first].exact:
			branches = append(branches, b)
		case b.exact && branches[first].kind == "double":
			// A writer takes the first branch that accepts a number, so the long goes first.
			branches = slices.Insert(branches, first, b)
		case rank > slices.Index(numbers, branches[first].kind):
			branches[first] = b
		}
	}
	return branches
}

const namingRule = "an Avro name has only letters, digits and _, and does not start with a digit"

func validName(name string) bool {
	const letters, digits = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	return name != "" && strings.Trim(name, letters+digits) == "" && !strings.Contains(digits, name[:1])
}
