package jolt

import (
	"strings"

	"millrace.dev/millrace/runtime/java"
)

func concat(items []any) any {
	joined := make([]byte, 0, 64)
	for _, item := range items {
		if item != nil {
			joined = appendText(joined, item, 0)
		}
	}
	return string(joined)
}

// join skips what is null or empty but, as in Jolt, leaves a separator before it at the end.
func join(separator string, items []any) any {
	joined := make([]byte, 0, 64)
	for i, item := range items {
		if item == nil || item == "" {
			continue
		}
		if joined = appendText(joined, item, 0); i < len(items)-1 {
			joined = append(joined, separator...)
		}
	}
	return string(joined)
}

func split(regex func(string) *java.Regex) function {
	return func(args []any) (any, bool) {
		separator, rest, ok := cutHead[string](args)
		if !ok {
			return nil, false
		}
		pieces := func(v any) any {
			s, ok := v.(string)
			if !ok {
				return nil
			}
			array := &Array{}
			for _, piece := range must(regex(separator).Split(s, 0)) {
				array.Items = append(array.Items, piece)
			}
			return array
		}
		if items, isList := listed(rest); isList {
			return mapped(items, pieces), true
		}
		return some(pieces(rest[0]))
	}
}

func substring(items []any) any {
	s, isString := items[0].(string)
	if bounds, ok := allOf[int32](items[1:]); isString && ok && len(bounds) == 2 && bounds[0] < bounds[1] {
		if part, ok := java.Substring(s, int(bounds[0]), int(bounds[1])); ok {
			return part
		}
	}
	return nil
}

// maxPadding is the greatest width to which Jolt pads.
const maxPadding = 500

func pad(left bool) func(string, []any) any {
	return func(s string, items []any) any {
		if len(items) < 2 {
			return nil
		}
		width, _ := items[0].(int32)
		filler, _ := items[1].(string)
		if width <= 0 || width > maxPadding || java.Length(filler) != 1 {
			return nil
		}
		padding := strings.Repeat(filler, max(0, int(width)-java.Length(s)))
		if left {
			return padding + s
		}
		return s + padding
	}
}
