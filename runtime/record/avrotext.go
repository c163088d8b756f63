package record

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/jsonpath"
)

// AvroText returns the Avro schema that s was parsed from, or else one made as
// NiFi makes it. That has the same fields in the same order; one whose name Avro
// forbids is renamed, and keeps its own as an alias.
func (s *Schema) AvroText() string {
	if s.Text != "" {
		return s.Text
	}
	if text := s.avro.Load(); text != nil {
		return *text
	}
	w := avroWriter{names: map[*Schema]string{}, taken: map[string]bool{}}
	text := w.record(s, "nifiRecord", `"namespace":"org.apache.nifi",`, "")
	s.avro.Store(&text)
	return text
}

// AvroName replaces what Avro forbids in a name by underscores.
func AvroName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, name)
	if name == "" || strings.IndexFunc(name, unicode.IsDigit) == 0 {
		return "_" + name
	}
	return name
}

// generatedName is [AvroName] as NiFi's generated schemas have it, in which a leading digit is replaced too.
func generatedName(name string) string {
	if first, size := utf8.DecodeRuneInString(name); unicode.IsDigit(first) {
		name = "_" + name[size:]
	}
	return AvroName(cmp.Or(name, "UNNAMED_FIELD"))
}

type avroWriter struct {
	names map[*Schema]string
	taken map[string]bool
}

func quote(text string) string { return string(jsonpath.AppendString(nil, text)) }

func quoteAll(list []string) string {
	quoted := make([]string, len(list))
	for i := range list {
		quoted[i] = quote(list[i])
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

// claim returns name, or the first numbered form of it that is not yet taken.
func claim(taken map[string]bool, name string) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	taken[free] = true
	return free
}

func (w avroWriter) record(s *Schema, name, namespace, prefix string) string {
	if known, ok := w.names[s]; ok {
		return quote(known)
	}
	w.names[s] = claim(w.taken, name)
	taken := map[string]bool{}
	for _, field := range s.Fields {
		taken[field.Name] = true
	}
	fields := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		name, aliases := generatedName(field.Name), field.Aliases
		if name != field.Name {
			name, aliases = claim(taken, name), append(slices.Clip(aliases), field.Name)
		}
		fields[i] = `{"name":` + quote(name) + `,"type":` + w.union(field.Type, !field.Required, prefix+name)
		if kind := field.Default.kind; kind.IsText() {
			fields[i] += `,"default":` + quote(field.Default.Text())
		} else if kind >= Boolean && kind <= Double && field.Default.IsFinite() {
			fields[i] += `,"default":` + field.Default.Text()
		}
		if len(aliases) > 0 {
			fields[i] += `,"aliases":` + quoteAll(aliases)
		}
		fields[i] += "}"
	}
	return `{"type":"record","name":` + quote(w.names[s]) + "," + namespace + `"fields":[` + strings.Join(fields, ",") + "]}"
}

func (w avroWriter) union(t *Type, nullable bool, path string) string {
	var branches []string
	for _, option := range t.Options() {
		if branch := w.single(option, path); !slices.Contains(branches, branch) {
			branches = append(branches, branch)
		}
	}
	if nullable {
		branches = append(branches, `"null"`)
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return "[" + strings.Join(branches, ",") + "]"
}

func (w avroWriter) single(t *Type, path string) string {
	logical := func(base, name string) string { return `{"type":"` + base + `","logicalType":"` + name + `"}` }
	resolution := cmp.Or(map[time.Duration]string{time.Microsecond: "micros", time.Nanosecond: "nanos"}[t.Unit], "millis")
	switch t.Kind {
	case Byte, Short:
		return `"int"`
	case BigInt, Char:
		return `"string"`
	case Decimal:
		return fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, t.Precision, t.Scale)
	case Date:
		return logical("int", "date")
	case Time:
		if resolution == "millis" {
			return logical("int", "time-millis")
		}
		return logical("long", "time-micros")
	case Timestamp:
		return logical("long", "timestamp-"+resolution)
	case UUID:
		return logical("string", "uuid")
	case Enum:
		return `{"type":"enum","name":` + quote(claim(w.taken, path)) + `,"symbols":` + quoteAll(t.Symbols) + "}"
	case Array:
		return `{"type":"array","items":` + w.union(t.Element, t.NullElements, path) + "}"
	case Map:
		return `{"type":"map","values":` + w.union(t.Element, t.NullElements, path) + "}"
	case Nested:
		return w.record(t.Schema, path+"Type", "", path+"_")
	default:
		return quote(t.Kind.String())
	}
}
