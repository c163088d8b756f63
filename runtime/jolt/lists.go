package jolt

import (
	"cmp"
	"slices"
	"strings"
)

func pick(index func(items []any) int) function {
	return func(args []any) (any, bool) {
		if items, _ := listed(args); len(items) > 0 {
			return items[index(items)], true
		}
		return nil, false
	}
}

func elementAt(args []any) (any, bool) {
	index, rest, ok := cutHead[int32](args)
	if items, _ := listed(rest); ok && index >= 0 && int(index) < len(items) {
		return items[index], true
	}
	return nil, false
}

func toList(args []any) (any, bool) {
	return onWhole(func(v any) any {
		if _, ok := v.(*Array); ok {
			return v
		}
		return &Array{[]any{v}}
	})(args)
}

// sortValues sorts values that are all of one type, as Java can.
func sortValues(items []any) any {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b any) int {
		switch a := a.(type) {
		case string:
			return compareText(a, like(a, b))
		case bool:
			return strings.Compare(text(a), text(like(a, b)))
		case int32:
			return cmp.Compare(a, like(a, b))
		case int64:
			return cmp.Compare(a, like(a, b))
		}
		if isDouble(a) != isDouble(b) || onlyNumber(a) == nil || onlyNumber(b) == nil {
			failf("the values cannot be compared")
		}
		return cmp.Compare(double(a), double(b))
	})
	return &Array{items}
}

func like[T any](_ T, other any) T {
	same, ok := other.(T)
	if !ok {
		failf("the values cannot be compared")
	}
	return same
}

// squasher takes nulls out of a container. Jolt cannot take one out of several operands.
func squasher(recursively bool) function {
	squash := onWhole(func(v any) any { return squashNulls(v, recursively, 0) })
	return func(args []any) (any, bool) {
		if slices.Contains(args, nil) {
			return nil, false
		}
		return squash(args)
	}
}

func squashNulls(v any, recursively bool, depth int) any {
	keep := func(child any) bool {
		if recursively {
			squashNulls(child, true, deeper(depth))
		}
		return child != nil
	}
	switch v := v.(type) {
	case *Array:
		v.Items = slices.DeleteFunc(v.Items, func(item any) bool { return !keep(item) })
	case *Object:
		v.deleteFunc(func(m Member) bool { return !keep(m.Value) })
	}
	return v
}

func squashDuplicates(v any) any {
	array, ok := v.(*Array)
	if !ok {
		return v
	}
	distinct, seen := &Array{}, map[int32][]any{}
	for _, item := range array.Items {
		hash := hashCode(item, 0)
		if !slices.ContainsFunc(seen[hash], func(other any) bool { return equal(item, other, 0) }) {
			seen[hash], distinct.Items = append(seen[hash], item), append(distinct.Items, item)
		}
	}
	return distinct
}
