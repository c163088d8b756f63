package flow

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/suggest"
)

type identified interface {
	comparable
	identify() *identity
}

// deriveID returns the identifier that parts always give.
func deriveID(parts ...string) string {
	return uuid.NewSHA1(uuid.Nil, []byte(strings.Join(parts, "\x00"))).String()
}

// assignIDs gives each element of Source an ID that is unique, safe as a file
// name, and independent of the order of the file. Groups come before their contents.
//
// An element keeps its identifier unless that repeats, as it does in the copies
// of a group. Then each copy derives one from its own group, so that no copy can
// ever take over the queues and state of another.
func assignIDs(all []*identity) {
	type local struct {
		group *scope
		id    string
	}
	inFile, inGroup := map[string]int{}, map[local]int{}
	for _, i := range all {
		inFile[i.element.ID]++
		inGroup[local{i.group, i.element.ID}]++
	}
	unsafe := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	}
	seeds := map[string]int{}
	for _, i := range all {
		id := i.element.ID
		twins := inGroup[local{i.group, id}] > 1
		onTop := i.group.group == nil
		if id != "" && len(id) <= 64 && !strings.ContainsFunc(id, unsafe) && (inFile[id] == 1 || onTop && !twins) {
			i.id = id
			continue
		}
		seed := i.group.id + "/" + id
		if twins || id == "" {
			seed += "/" + i.element.Name
		}
		seeds[seed]++
		i.id = deriveID(seed, strconv.Itoa(seeds[seed]))
	}
}

// within returns the path of something called name in the group.
func (s *scope) within(name string) string {
	if s.name == "" {
		return name
	}
	return s.name + "/" + name
}

// A directory finds things by the keys that users give for them.
type directory[T identified] map[string][]T

func (d directory[T]) add(item T, keys ...string) {
	for _, key := range keys {
		if found := d[key]; key != "" && (len(found) == 0 || found[len(found)-1] != item) {
			d[key] = append(found, item)
		}
	}
}

// index makes the names of items unique, by ending each repeat with the start
// of its ID, and returns a directory of them.
func index[T identified](items []T, root *scope) directory[T] {
	d, count := directory[T]{}, map[string]int{}
	short := func(i *identity) string { return fmt.Sprintf("%s (%.8s)", i.name, i.id) }
	for _, item := range items {
		count[item.identify().name]++
		count[short(item.identify())]++
	}
	for _, item := range items {
		i := item.identify()
		path := i.name
		if count[path] > 1 {
			if i.name = short(i); count[i.name] > 1 {
				i.name = fmt.Sprintf("%s (%s)", path, i.id)
			}
		}
		d.add(item, i.id, i.element.ID, i.element.InstanceID, i.element.Name, path, i.name, root.element.Name+"/"+path)
		if i.group != nil && i.element.Name != "" {
			d.add(item, i.group.element.Name+"/"+i.element.Name)
		}
	}
	return d
}

// find returns the one item that key names. Otherwise it returns a predicate
// that says why not, to follow the key in a message.
func (d directory[T]) find(key string, budget *suggest.Budget) (item T, whyNot string) {
	switch found := d[key]; len(found) {
	case 0:
		return item, "names nothing in the flow" + budget.Hint(key, d.keys)
	case 1:
		return found[0], ""
	default:
		return item, ambiguous(found)
	}
}

func (d directory[T]) keys() []string { return sortedKeys(d) }

func ambiguous[T identified](found []T) string {
	const most = 20
	var candidates []string
	for _, item := range found[:min(len(found), most)] {
		candidates = append(candidates, fmt.Sprintf("%q (id %s)", item.identify().name, item.identify().id))
	}
	slices.Sort(candidates)
	if len(found) > most {
		candidates = append(candidates, fmt.Sprintf("%d more", len(found)-most))
	}
	return "is ambiguous; use the path or the id of one of: " + strings.Join(candidates, ", ")
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// quoted returns names as a YAML list.
func quoted(names []string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = strconv.Quote(name)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// fold drops letter case and punctuation.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
