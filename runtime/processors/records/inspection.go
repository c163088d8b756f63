package records

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

// rules say how closely a record has to fit its schema.
type rules struct{ strict, allowExtra bool }

// The sorts of fault, in the order in which they are reported.
const (
	missingField = iota
	extraField
	mistypedField
)

// maxReported is how many fields are remembered for each sort of fault.
const maxReported = 1000

// An inspection checks the records of one FlowFile, and gathers what is wrong with them.
type inspection struct {
	rules
	// at is the path of the record in hand.
	at     []byte
	faults int
	fields [3][]string
}

func (in *inspection) passes(r *record.Record, schema *record.Schema) bool {
	before := in.faults
	in.checkRecord(record.NestedValue(r), schema)
	return in.faults == before
}

func (in *inspection) report(sort int, name string) {
	in.faults++
	if path := string(in.at) + "/" + name; len(in.fields[sort]) < maxReported && !slices.Contains(in.fields[sort], path) {
		in.fields[sort] = append(in.fields[sort], path)
	}
}

func (in *inspection) checkRecord(v record.Value, schema *record.Schema) {
	for i := range schema.Fields {
		field := &schema.Fields[i]
		value := v.Member(field.Name)
		for k := 0; value.IsNull() && k < len(field.Aliases); k++ {
			value = v.Member(field.Aliases[k])
		}
		switch {
		case value.IsNull():
			if field.Required && field.Default.IsNull() {
				in.report(missingField, field.Name)
			}
		case !in.fits(value, field.Type):
			in.report(mistypedField, field.Name)
		default:
			in.checkWithin(value, field.Type, field.Name)
		}
	}
	if !in.allowExtra && (v.Kind() != record.Nested || v.Record().Schema() != schema) {
		for _, member := range v.Members() {
			if schema.Index(member.Key) < 0 {
				in.report(extraField, member.Key)
			}
		}
	}
}

// checkWithin checks the records inside a value. As in NiFi, an index goes before the array's name.
func (in *inspection) checkWithin(v record.Value, t *record.Type, name string) {
	if !v.Kind().IsContainer() {
		return
	}
	if t.Kind == record.Choice {
		if chosen := record.Choose(v, t, nil); chosen != nil {
			t = chosen
		} else if i := slices.IndexFunc(t.Choices, func(option *record.Type) bool { return in.fits(v, option) }); i >= 0 {
			t = t.Choices[i]
		}
	}
	length := len(in.at)
	switch t.Kind {
	case record.Nested:
		in.at = append(append(in.at, '/'), name...)
		in.checkRecord(v, t.Schema)
	case record.Array:
		for i, element := range v.Elements() {
			in.at = append(strconv.AppendInt(append(in.at[:length], '['), int64(i), 10), ']')
			in.checkWithin(element, t.Element, name)
		}
	}
	in.at = in.at[:length]
}

// fits reports whether v is of type t, leaving aside the fields of records.
func (r rules) fits(v record.Value, t *record.Type) bool {
	kind := v.Kind()
	misfits := func(element record.Value) bool {
		if element.IsNull() {
			return r.strict && !t.NullElements
		}
		return !r.fits(element, t.Element)
	}
	switch {
	case t.Kind == record.Choice:
		return slices.ContainsFunc(t.Choices, func(option *record.Type) bool { return r.fits(v, option) })
	case t.Kind == record.Nested:
		return kind == record.Nested || kind == record.Map
	case t.Kind == record.Array:
		return kind == record.Array && !slices.ContainsFunc(v.Elements(), misfits)
	case t.Kind == record.Map:
		return (kind == record.Nested || kind == record.Map) && !slices.ContainsFunc(v.Members(), func(e record.Entry) bool { return misfits(e.Value) })
	case t.Kind == record.Enum:
		return kind.IsText() && slices.Contains(t.Symbols, v.Text())
	case kind.IsNumber() && t.Kind.IsNumber():
		return !r.strict || numberFits(v, t.Kind)
	case !r.strict || t.Kind == record.UUID:
		return record.Compatible(v, t, nil)
	}
	return kind == t.Kind || t.Kind == record.String && kind.IsText()
}

func numberFits(v record.Value, kind record.Kind) bool {
	magnitude, whole := math.Abs(v.Float64()), v.Kind().IsInteger()
	switch {
	case kind.IsInteger():
		return whole && v.Kind() <= kind
	case kind == record.Float && whole:
		return magnitude <= 1<<24
	case kind == record.Float:
		return magnitude <= math.MaxFloat32 || v.Kind() == record.Float
	case kind == record.Double && whole:
		return magnitude <= 1<<53
	}
	return true
}

// summary says what was wrong, in NiFi's words, which flows match on.
func (in *inspection) summary() string {
	text := "Records in this FlowFile were invalid for the following reasons: "
	for sort, what := range []string{"were missing", "were present in the Record but not in the schema", "had values whose type did not match the schema"} {
		if len(in.fields[sort]) == 0 {
			continue
		}
		if sort != missingField {
			text += "; "
		}
		text += fmt.Sprintf("The following %d fields %s: [%s]", len(in.fields[sort]), what, strings.Join(java.HashMapOrder(in.fields[sort]), ", "))
	}
	return text
}
