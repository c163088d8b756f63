package jolt

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/java"
)

// A function is one of modify's. With operands that it cannot take it gives no
// value, and modify leaves the key as it is.
//
// Most never give null, and are written as a plainer func that returns nil for
// no value. The adapters below add Jolt's conventions for arrays.
type function func(args []any) (any, bool)

var functions = sync.OnceValue(func() map[string]function {
	return map[string]function{
		"noop":      func([]any) (any, bool) { return nil, false },
		"isPresent": firstIf(func(any) bool { return true }),
		"notNull":   firstIf(func(v any) bool { return v != nil }),
		"isNull":    firstIf(func(v any) bool { return v == nil }),
		"uuid":      func([]any) (any, bool) { return uuid.NewString(), true },
		"size":      func(args []any) (any, bool) { return some(size(args)) },

		"toInteger": onEach(toInteger),
		"toLong":    onEach(toLong),
		"toDouble":  onEach(toDouble),
		"toBoolean": onEach(toBoolean),
		"toString":  onEach(func(v any) any { return text(v) }),

		"toLower":   onEachString(java.ToLower),
		"toUpper":   onEachString(java.ToUpper),
		"trim":      onEachString(java.Trim),
		"concat":    onList(concat),
		"join":      headed(join),
		"substring": onList(substring),
		"leftPad":   headed(pad(true)),
		"rightPad":  headed(pad(false)),
		"replace":   onStrings(3, 3, func(s []string) any { return strings.ReplaceAll(s[0], s[1], s[2]) }),

		"abs":              onEach(abs),
		"min":              either(onlyNumber, extreme(-1)),
		"max":              either(onlyNumber, extreme(1)),
		"avg":              onList(average),
		"intSum":           onList(wholeSum(toInteger)),
		"longSum":          onList(wholeSum(toLong)),
		"doubleSum":        onList(doubleSum),
		"intSubtract":      onPair(func(a, b int32) any { return narrow(int64(a) - int64(b)) }),
		"longSubtract":     onPair(longSubtract),
		"doubleSubtract":   onPair(func(a, b float64) any { return a - b }),
		"multiply":         onList(multiply),
		"divide":           onList(divide),
		"multiplyAndRound": onList(rounding(multiply, asWritten)),
		"divideAndRound":   onList(rounding(divide, asStored)),

		"firstElement":           pick(func([]any) int { return 0 }),
		"lastElement":            pick(func(items []any) int { return len(items) - 1 }),
		"elementAt":              elementAt,
		"toList":                 toList,
		"sort":                   either(func(v any) any { return v }, sortValues),
		"squashNulls":            squasher(false),
		"recursivelySquashNulls": squasher(true),
		"squashDuplicates":       onWhole(squashDuplicates),

		"nowEpochMillis": func([]any) (any, bool) { return time.Now().UnixMilli(), true },
	}
})

// functionNamed returns a function for one place in a specification, or nil.
// Those that compile an operand get a memory of their own for it.
func functionNamed(name string) function {
	regex := remembering(func(pattern string) (*java.Regex, error) { return java.CompileRegex(pattern, 0) })
	switch name {
	case "split":
		return split(regex)
	case "replaceAll":
		return onStrings(3, 3, func(s []string) any { return must(regex(s[1]).ReplaceAll(s[0], s[2])) })
	}
	if f := dateFunction(name); f != nil {
		return f
	}
	return functions()[name]
}

// remembering returns a parser that keeps its last result, and faults on bad text.
func remembering[T any](parse func(string) (T, error)) func(string) T {
	type parsed struct {
		text  string
		value T
	}
	var last atomic.Pointer[parsed]
	return func(text string) T {
		if p := last.Load(); p != nil && p.text == text {
			return p.value
		}
		text = strings.Clone(text)
		value := must(parse(text))
		last.Store(&parsed{text, value})
		return value
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fault{err})
	}
	return value
}

func some(v any) (any, bool) { return v, v != nil }

// listed returns the operands as a list: the items of a lone array, or all of several.
func listed(args []any) (items []any, ok bool) {
	if len(args) != 1 {
		return args, true
	}
	if array, ok := args[0].(*Array); ok {
		return array.Items, true
	}
	return nil, false
}

// either calls single for one operand that is neither null nor an array, and list for a list that is not empty.
func either(single func(any) any, list func([]any) any) function {
	return func(args []any) (any, bool) {
		switch items, isList := listed(args); {
		case len(items) > 0:
			return some(list(items))
		case isList || args[0] == nil:
			return nil, false
		}
		return some(single(args[0]))
	}
}

func onList(f func([]any) any) function { return either(func(any) any { return nil }, f) }

// onEach applies f to one value or to each of a list, where those it cannot take stay.
func onEach(f func(any) any) function {
	return either(f, func(items []any) any { return mapped(items, f) })
}

func mapped(items []any, f func(any) any) *Array {
	results := make([]any, len(items))
	for i, item := range items {
		results[i] = cmp.Or(f(item), item)
	}
	return &Array{results}
}

func onEachString(f func(string) string) function {
	return onEach(func(v any) any {
		if s, ok := v.(string); ok {
			return f(s)
		}
		return nil
	})
}

// onWhole applies f to one value, or to an array of several.
func onWhole(f func(any) any) function {
	return func(args []any) (any, bool) {
		return either(f, func(items []any) any {
			if len(args) == 1 {
				return f(args[0])
			}
			return f(&Array{items})
		})(args)
	}
}

func onPair[T any](f func(a, b T) any) function {
	return onList(func(items []any) any {
		if pair, ok := allOf[T](items); ok && len(pair) == 2 {
			return f(pair[0], pair[1])
		}
		return nil
	})
}

func onStrings(least, most int, f func([]string) any) function {
	return onList(func(items []any) any {
		if all, ok := allOf[string](items); ok && least <= len(all) && len(all) <= most {
			return f(all)
		}
		return nil
	})
}

func allOf[T any](items []any) (all []T, ok bool) {
	all = make([]T, len(items))
	for i, item := range items {
		if all[i], ok = item.(T); !ok {
			return nil, false
		}
	}
	return all, true
}

// cutHead separates a first operand of type T, which steers the function, from the others.
func cutHead[T any](args []any) (head T, rest []any, ok bool) {
	if args, _ = listed(args); len(args) < 2 {
		return head, nil, false
	}
	head, ok = args[0].(T)
	return head, args[1:], ok
}

// headed calls f with a first string, and the list that follows it.
func headed(f func(head string, items []any) any) function {
	return func(args []any) (any, bool) {
		head, rest, ok := cutHead[string](args)
		if items, isList := listed(rest); ok && isList {
			return some(f(head, items))
		}
		return nil, false
	}
}

func firstIf(holds func(any) bool) function {
	return func(args []any) (any, bool) {
		if len(args) == 0 || !holds(args[0]) {
			return nil, false
		}
		return args[0], true
	}
}

func size(args []any) any {
	if len(args) == 0 {
		return nil
	}
	if items, isList := listed(args); isList {
		return narrow(int64(len(items)))
	}
	switch v := args[0].(type) {
	case string:
		return narrow(int64(java.Length(v)))
	case *Object:
		return narrow(int64(len(v.members)))
	}
	return nil
}

func toBoolean(v any) any {
	switch v := v.(type) {
	case bool:
		return v
	case string:
		if isTrue := strings.EqualFold(v, "true"); isTrue || strings.EqualFold(v, "false") {
			return isTrue
		}
	}
	return nil
}
