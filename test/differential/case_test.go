//go:build differential

package differential

import (
	"flag"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/trial"
)

var seed = flag.Uint64("seed", 1, "seed of the generators")

type (
	file     = trial.File
	props    = map[string]string
	services = map[string]trial.Subject
)

// A Case is one processor's settings and inputs. Types may be short, and keys are those of NiFi 2.11.
type Case struct {
	Type       string
	Properties props
	Annotation string
	// Services are those that the properties refer to, by identifier.
	Services services
	Inputs   []file
	// Files, by relative path, are in a fresh folder when each side starts, and what is there afterwards is
	// compared too. {dir} in a property or in an input's attribute stands for that folder.
	Files map[string]string
	// Before are run first, each after writing its own Files, and their outputs are compared too. They have this
	// case's services and, without a Type, its settings. The folder, the state and the map cache carry over.
	Before []Case

	// Invalid says that both sides must refuse the settings. Without it that is an error, since nothing was compared.
	Invalid bool
	// Unordered disregards the order of a relationship's FlowFiles.
	Unordered bool
	// JSON compares content as parsed JSON.
	JSON bool
	// Ignore names the attributes, such as times, that must be on both sides but may differ. UUIDs always may.
	Ignore []string
	// Normalize rewrites each side's outputs before they are compared, as by decompressing content.
	Normalize func(relationship string, f *file)

	// Known declares that the answers differ. It quotes some words of the row of docs/compatibility.md that says why.
	Known string
	// Newer declares that the answers differ because Millrace follows NiFi 2.11. It says what changed since the jars.
	Newer string
}

// A generator gathers a family's cases.
type generator struct {
	*rand.Rand
	groups []group
	loads  []group
	// saved, if set, matches the names of the only groups that leave vectors.
	saved *regexp.Regexp
}

// A group makes n cases under one name.
type group struct {
	name string
	n    int
	make func() Case
}

var families = map[string]func(*generator){}

// family registers a family, as: var _ = family("name", func(g *generator) { ... }).
func family(name string, generate func(*generator)) bool {
	if families[name] != nil {
		panic("two families are called " + name)
	}
	families[name] = generate
	return true
}

func generate(family string) *generator {
	g := &generator{}
	g.reseed(family)
	families[family](g)
	// Families may range over maps.
	for _, groups := range [][]group{g.groups, g.loads} {
		slices.SortStableFunc(groups, func(a, b group) int { return strings.Compare(a.name, b.name) })
	}
	return g
}

// add adds one case.
func (g *generator) add(name string, c Case) { g.each(name, 1, func() Case { return c }) }

// odd adds a case for each content, which is c but for its input. known has the Known of those that differ.
func (g *generator) odd(c Case, contents []string, known map[string]string) {
	for i, content := range slices.Concat(contents, sortedKeys(known)) {
		if c.Known = known[content]; c.Known == "" || i >= len(contents) {
			c.Inputs = []file{{Content: content}}
			g.add(fmt.Sprint(c.Type, " odd ", i), c)
		}
	}
}

// each adds n cases, for which build draws on g.
func (g *generator) each(name string, n int, build func() Case) {
	g.groups = append(g.groups, group{name, n, build})
}

// load adds a case for -time. It should keep NiFi busy for 50 to 500 ms.
func (g *generator) load(name string, build func() Case) {
	g.loads = append(g.loads, group{name, 1, build})
}

// build makes a group's ith case, which depends on no other, so that -run and new cases leave it as it is.
func (g *generator) build(from group, i int) Case {
	g.reseed(fmt.Sprint(from.name, "/", i))
	return from.make()
}

func (g *generator) reseed(name string) {
	h := fnv.New64a()
	h.Write([]byte(name))
	g.Rand = rand.New(rand.NewPCG(*seed, h.Sum64()))
}

// pick returns one of the values.
func pick[T any](g *generator, values ...T) T { return values[g.IntN(len(values))] }

// some returns the fixed properties and, for about two in three of the optional ones, one of its values.
func (g *generator) some(fixed props, optional map[string][]string) props {
	p := props{}
	maps.Copy(p, fixed)
	for _, key := range sortedKeys(optional) {
		if g.IntN(3) > 0 {
			p[key] = pick(g, optional[key]...)
		}
	}
	return p
}

// text returns up to n pieces of the kinds of text that tend to be mishandled.
func (g *generator) text(n int) string {
	var b strings.Builder
	for range g.IntN(n + 1) {
		b.WriteString(pick(g, "a", "Order", "x y", " ", "7", "007", "-1.50", "true", "null", ",", ";", `"`, "'", `\`, "/",
			"\t", "\n", "\r\n", "é", "ß", "日本", "😀", "\u00a0", "\u2028", "<b>", "&", "$1", "{", "]", "%", "\x01", "\x7f"))
	}
	return b.String()
}

// times returns n values.
func times[T any](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}
