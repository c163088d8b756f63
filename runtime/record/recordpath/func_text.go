package recordpath

import (
	"cmp"
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

func textFunctions() map[string]function {
	whole := func(change func(string) string) function {
		return mapping(1, 1, takeNulls, func(f *Field, _ parameters) (record.Value, error) {
			return record.StringValue(change(text(f.Value))), nil
		})
	}
	cut := func(find func(s, part string) int, after bool) function {
		return mapping(2, 2, skipNulls, func(f *Field, p parameters) (record.Value, error) {
			s, part := text(f.Value), text(p[0])
			switch at := find(s, part); {
			case part == "" || at < 0:
				return f.Value, nil
			case after:
				return record.StringValue(s[at+len(part):]), nil
			default:
				return record.StringValue(s[:at]), nil
			}
		})
	}
	return map[string]function{
		"toUpperCase":         whole(java.ToUpper),
		"toLowerCase":         whole(java.ToLower),
		"trim":                whole(java.Trim),
		"substringBefore":     cut(strings.Index, false),
		"substringBeforeLast": cut(strings.LastIndex, false),
		"substringAfter":      cut(strings.Index, true),
		"substringAfterLast":  cut(strings.LastIndex, true),
		"substring":           mapping(3, 3, skipNulls, substring),
		"padLeft":             pad(func(s, padding string) string { return padding + s }),
		"padRight":            pad(func(s, padding string) string { return s + padding }),
		"replaceRegex":        prepared(3, 3, skipNulls, replaceRegex),
		"replace": mapping(3, 3, skipNulls, func(f *Field, p parameters) (record.Value, error) {
			if p[0].IsNull() || p[1].IsNull() {
				return f.Value, nil
			}
			return record.StringValue(strings.ReplaceAll(text(f.Value), text(p[0]), text(p[1]))), nil
		}),
		"replaceNull": mapping(2, 2, takeNulls, func(f *Field, p parameters) (record.Value, error) {
			if f.Value.IsNull() {
				return p[0], nil
			}
			return f.Value, nil
		}),
		"fieldName": mapping(1, 1, takeNulls, func(f *Field, _ parameters) (record.Value, error) {
			return record.StringValue(f.Name), nil
		}),
	}
}

func integer(v record.Value) (int, bool) {
	n, err := record.Coerce(v, record.Of(record.Int), nil)
	return int(n.Int64()), err == nil && !v.IsNull()
}

// substring counts a negative index from one past the end, so that -1 is the end itself.
func substring(f *Field, p parameters) (record.Value, error) {
	s := text(f.Value)
	length := java.Length(s)
	start, okStart := integer(p[0])
	end, okEnd := integer(p[1])
	if start < 0 {
		start += length + 1
	}
	if end < 0 {
		end += length + 1
	}
	part, ok := java.Substring(s, start, min(end, length))
	if !ok || !okStart || !okEnd {
		part = ""
	}
	return record.StringValue(part), nil
}

func pad(attach func(s, padding string) string) function {
	return mapping(2, 3, takeNulls, func(f *Field, p parameters) (record.Value, error) {
		length, ok := integer(p[0])
		s, filler := text(f.Value), cmp.Or(text(p[1]), "_")
		switch lacking := length - java.Length(s); {
		case !ok:
			return record.StringValue(""), nil
		case f.Value.IsNull():
			return f.Value, nil
		case lacking <= 0:
			return record.StringValue(s), nil
		case lacking > component.MaxInMemory:
			return f.Value, fmt.Errorf("cannot pad to %d characters, which is over %d MB", length, component.MaxInMemory>>20)
		default:
			padding, _ := java.Substring(strings.Repeat(filler, lacking/java.Length(filler)+1), 0, lacking)
			return record.StringValue(attach(s, padding)), nil
		}
	})
}

func replaceRegex(args []operand) (mapper, error) {
	compile, err := regexOf(args[1])
	return func(f *Field, p parameters) (record.Value, error) {
		if p[0].IsNull() || p[1].IsNull() {
			return f.Value, nil
		}
		regex, err := compile(text(p[0]))
		if err != nil {
			return f.Value, err
		}
		replaced, err := regex.ReplaceAll(text(f.Value), text(p[1]))
		return record.StringValue(replaced), err
	}, err
}
