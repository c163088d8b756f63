package revision

import (
	"reflect"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// withdraw returns a copy of plan whose sensitive values are blank, and their
// texts in order. They are bytes because a Secret need not hold UTF-8.
func withdraw(plan *flow.Plan) (public *flow.Plan, values [][]byte) {
	public = replaceSensitive(reflect.ValueOf(plan), func(text string) string {
		values = append(values, []byte(text))
		return ""
	}).Interface().(*flow.Plan)
	return public, values
}

// restore reverses withdraw, and reports whether the values fit the plan.
func restore(public *flow.Plan, values [][]byte) (plan *flow.Plan, ok bool) {
	n := 0
	plan = replaceSensitive(reflect.ValueOf(public), func(string) string {
		if n++; n > len(values) {
			return ""
		}
		return string(values[n-1])
	}).Interface().(*flow.Plan)
	return plan, n == len(values)
}

// replaceSensitive returns a deep copy of v with the text of each sensitive
// value replaced, in a fixed order. It goes by reflection so that a field added
// to the plan cannot be forgotten here.
func replaceSensitive(v reflect.Value, replace func(string) string) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	if v.IsZero() || v.Type() == reflect.TypeFor[[]byte]() {
		return out
	}
	if value, ok := out.Addr().Interface().(*component.Value); ok {
		if value.Sensitive || value.Withheld {
			value.Text = replace(value.Text)
		}
		return out
	}
	switch v.Kind() {
	case reflect.Pointer:
		out.Set(replaceSensitive(v.Elem(), replace).Addr())
	case reflect.Struct:
		for i := range v.NumField() {
			if out.Field(i).CanSet() {
				out.Field(i).Set(replaceSensitive(v.Field(i), replace))
			}
		}
	case reflect.Slice:
		out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		for i := range v.Len() {
			out.Index(i).Set(replaceSensitive(v.Index(i), replace))
		}
	case reflect.Map:
		out.Set(reflect.MakeMapWithSize(v.Type(), v.Len()))
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			out.SetMapIndex(key, replaceSensitive(v.MapIndex(key), replace))
		}
	}
	return out
}
