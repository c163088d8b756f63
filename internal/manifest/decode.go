package manifest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/suggest"
)

// The limits on what the aliases of a file may expand to.
const (
	maxAliased    = 1_000_000
	maxAliasDepth = 32
)

// A decoder fills API types from one file's YAML as kubectl and the API server
// would, but reports every mistake, each with its line. No message quotes a
// value, because any may be a secret.
type decoder struct {
	file     string
	problems component.Problems
	aliased  int
	// asTyped takes a number or a boolean for a string, in a file that kubectl never reads.
	asTyped bool
}

func (d *decoder) report(severity component.Severity, code component.Code, n *yaml.Node, format string, args ...any) {
	d.problems = append(d.problems, component.Problem{
		Severity: severity, Code: code,
		Message: fmt.Sprintf("%s:%d: %s", d.file, n.Line, fmt.Sprintf(format, args...)),
	})
}

func (d *decoder) malformed(n *yaml.Node, format string, args ...any) {
	d.report(component.Error, component.Malformed, n, format, args...)
}

// bounded reports whether n is small enough to walk with its aliases expanded.
// One that contains itself is not.
func (d *decoder) bounded(n *yaml.Node, depth int) bool {
	if depth > 0 {
		d.aliased++
	}
	if n.Kind == yaml.AliasNode {
		return depth < maxAliasDepth && d.bounded(n.Alias, depth+1)
	}
	return d.aliased <= maxAliased && !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !d.bounded(child, depth) })
}

func (d *decoder) tooManyAliases(n *yaml.Node) {
	d.malformed(n, "aliases expand to more than %d values, or nest more than %d deep; write them out", maxAliased, maxAliasDepth)
}

func (d *decoder) valueless(key *yaml.Node, path string) {
	d.malformed(key, "%s has no value; give it one, and quote one that is empty or starts with #", path)
}

func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// The shapes of a node, as messages name them.
const (
	aMap     = "a map"
	aList    = "a list"
	aString  = "a string"
	aNumber  = "a number"
	aBoolean = "a boolean"
	nothing  = "empty"
)

// kubectl reads YAML 1.1, which has more booleans than the parser's 1.2.
var oldBoolean = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(y|Y|yes|Yes|YES|n|N|no|No|NO|on|On|ON|off|Off|OFF)$`)
})

func shape(n *yaml.Node) string {
	switch tag := n.ShortTag(); {
	case n.Kind == yaml.MappingNode:
		return aMap
	case n.Kind == yaml.SequenceNode:
		return aList
	case tag == "!!null":
		return nothing
	case tag == "!!int" || tag == "!!float":
		return aNumber
	case tag == "!!bool" || n.Style == 0 && oldBoolean().MatchString(n.Value):
		return aBoolean
	}
	return aString
}

func (d *decoder) expect(n *yaml.Node, path, want string) bool {
	got := shape(n)
	switch {
	case got == want:
	case want == aString && (got == aNumber || got == aBoolean) && d.asTyped:
		return true
	case want == aString && (got == aNumber || got == aBoolean):
		d.malformed(n, "%s is read as %s, and has to be a string; quote it", path, got)
	case want == aString && n.Style&yaml.FlowStyle != 0:
		d.malformed(n, "%s is read as %s, and has to be a string; quote it, or write it as a block after |", path, got)
	case want == aList && got == aString:
		d.malformed(n, "%s has to be a list; put it in [brackets]", path)
	default:
		d.malformed(n, "%s has to be %s, and is %s", path, want, got)
	}
	return got == want
}

// decode fills v from n, and reports whether n gave it a value.
func (d *decoder) decode(n *yaml.Node, v reflect.Value, path string) bool {
	if n = target(n); shape(n) == nothing {
		return false
	}
	if raw, ok := v.Addr().Interface().(*yaml.Node); ok {
		*raw = *n
		return true
	}
	if v.Type() == reflect.TypeFor[runtime.RawExtension]() {
		// The API server takes anything for a podTemplate's spec, but the operator does not.
		d.decode(n, reflect.ValueOf(&corev1.PodSpec{}).Elem(), path)
	}
	if custom, ok := v.Addr().Interface().(json.Unmarshaler); ok {
		d.decodeCustom(n, custom, path)
		return true
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), path)
	case reflect.Struct:
		d.decodeStruct(n, v, path)
	case reflect.Map:
		d.decodeMap(n, v, path)
	case reflect.Slice:
		d.decodeSlice(n, v, path)
	case reflect.String:
		// Taking the text as typed keeps one mistake from causing others.
		d.expect(n, path, aString)
		v.SetString(n.Value)
	case reflect.Bool:
		if d.expect(n, path, aBoolean) && n.Decode(v.Addr().Interface()) != nil {
			d.malformed(n, "%s has to be true or false", path)
		}
	default:
		var number float64
		if d.expect(n, path, aNumber) &&
			(n.Decode(&number) != nil || n.Decode(v.Addr().Interface()) != nil || float64(v.Int()) != number) {
			d.malformed(n, "%s has to be a whole number of at most %d bits", path, v.Type().Bits())
		}
	}
	return true
}

// decodeCustom fills a type that reads its own JSON, such as a quantity.
func (d *decoder) decodeCustom(n *yaml.Node, v json.Unmarshaler, path string) {
	var value any
	var data []byte
	err := n.Decode(&value)
	// A custom resource's quantity is a string or an integer, unlike a pod's.
	if number, ok := value.(float64); ok && number != math.Trunc(number) {
		d.expect(n, path, aString)
	}
	if err == nil {
		data, err = json.Marshal(value)
	}
	if err == nil {
		err = v.UnmarshalJSON(data)
	}
	if err != nil {
		d.malformed(n, "%s is not a valid %s: %v", path, strings.ToLower(reflect.TypeOf(v).Elem().Name()), err)
	}
}

func (d *decoder) decodeStruct(n *yaml.Node, v reflect.Value, path string) {
	if !d.expect(n, path, aMap) {
		return
	}
	if located, ok := v.Addr().Interface().(interface{ locate(line int) }); ok {
		located.locate(n.Line)
	}
	fields, lines := jsonFields(v.Type()), map[string]*yaml.Node{}
	for _, e := range d.entries(n, path) {
		name := e.key.Value
		index, known := fields[name]
		switch {
		case !known:
			names := slices.Sorted(maps.Keys(fields))
			hint := suggest.Hint(name, names)
			if hint == "" {
				hint = "; the fields here are " + strings.Join(names, ", ")
			}
			d.malformed(e.key, "%s is not a known field%s", join(path, name), hint)
		case path == "" && name == "status": // The API server drops it too.
		case d.decode(e.value, v.FieldByIndex(index), join(path, name)):
			lines[name] = e.key
		case d.asTyped:
			d.valueless(e.key, join(path, name))
		}
	}
	for _, broken := range checkSchema(v.Addr().Interface()) {
		at, field := n, path
		if broken.field != "" {
			field = join(path, broken.field)
		}
		if lines[broken.field] != nil {
			at = lines[broken.field]
		}
		d.report(component.Error, component.Invalid, at, "%s %s", field, broken.message)
	}
}

func (d *decoder) decodeMap(n *yaml.Node, v reflect.Value, path string) {
	if !d.expect(n, path, aMap) {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, e := range d.entries(n, path) {
		name := join(path, e.key.Value)
		if !d.asTyped && !keepsItsText(e.key) {
			d.malformed(e.key, "the key %s is read as %s, which changes it; quote it", name, shape(e.key))
		}
		value := reflect.New(v.Type().Elem()).Elem()
		if d.decode(e.value, value, name) {
			v.SetMapIndex(reflect.ValueOf(e.key.Value).Convert(v.Type().Key()), value)
		} else if d.asTyped {
			d.valueless(e.key, name)
		} else if value.Kind() == reflect.String {
			d.report(component.Warning, component.Invalid, e.key,
				`%s has no value, so it is left out; write "" for an empty one, and quote one that starts with #`, name)
		}
	}
}

// keepsItsText reports whether kubectl turns a key back into what was typed.
func keepsItsText(key *yaml.Node) bool {
	number, err := strconv.ParseFloat(key.Value, 64)
	return shape(key) == aString || key.Value == "true" || key.Value == "false" ||
		err == nil && strconv.FormatFloat(number, 'f', -1, 64) == key.Value
}

func (d *decoder) decodeSlice(n *yaml.Node, v reflect.Value, path string) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		data, err := base64.StdEncoding.DecodeString(n.Value)
		if d.expect(n, path, aString) && err != nil {
			d.malformed(n, "%s is not base64; encode it, or put plain text in a Secret's stringData or a ConfigMap's data", path)
		}
		v.SetBytes(data)
		return
	}
	if !d.expect(n, path, aList) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		if name := fmt.Sprintf("%s[%d]", path, i); !d.decode(item, v.Index(i), name) {
			d.malformed(item, "%s is empty; remove it, or quote it", name)
		}
	}
}

type entry struct{ key, value *yaml.Node }

// entries returns those of a map, followed by the ones that it merges in with <<.
func (d *decoder) entries(n *yaml.Node, path string) []entry {
	var own, merged []entry
	seen := map[string]*yaml.Node{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := target(pair[0]), target(pair[1])
		switch first := seen[key.Value]; {
		case key.ShortTag() == "!!merge":
			sources := []*yaml.Node{value}
			if value.Kind == yaml.SequenceNode {
				sources = value.Content
			}
			for _, source := range sources {
				if d.expect(target(source), join(path, "<<"), aMap) {
					merged = append(merged, d.entries(target(source), path)...)
				}
			}
		case first != nil:
			d.malformed(key, "%s is already set on line %d; remove one", join(path, key.Value), first.Line)
		default:
			seen[key.Value], own = key, append(own, entry{key, value})
		}
	}
	for _, e := range merged {
		if seen[e.key.Value] == nil {
			seen[e.key.Value], own = e.key, append(own, e)
		}
	}
	return own
}

// jsonFields returns the index of each field of a struct, by its name in JSON.
func jsonFields(t reflect.Type) map[string][]int {
	fields := map[string][]int{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" {
			fields[name] = field.Index
		} else if field.Anonymous && field.Type != reflect.TypeFor[Located]() {
			for name, index := range jsonFields(field.Type) {
				fields[name] = slices.Concat(field.Index, index)
			}
		}
	}
	return fields
}

func join(path, key string) string {
	if strings.ContainsAny(key, " .\n") || key == "" {
		return fmt.Sprintf("%s[%q]", path, key)
	}
	return strings.TrimPrefix(path+"."+key, ".")
}
