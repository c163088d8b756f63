//go:build differential

package differential

import (
	"flag"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/builtin"
	"millrace.dev/millrace/runtime/component"
)

var complete = flag.Bool("complete", false, "fail if a processor that could have cases has none")

// networked lists the packages whose processors need a server or a port.
var networked = []string{
	"amqp", "database", "elastic", "email", "hadoop", "kafka", "mongodb", "mqtt", "objectstore", "s3", "sftp", "socket", "web",
}

// TestCoverage lists the processors that need no server and have no cases, or no load.
func TestCoverage(t *testing.T) {
	cased, loaded := map[*component.Definition]bool{}, map[*component.Definition]bool{}
	for name := range families {
		g := generate(name)
		mark := func(groups []group, has map[*component.Definition]bool) {
			for _, group := range groups {
				for i := range group.n {
					d, _ := builtin.Registry().Find(g.build(group, i).Type)
					has[d] = true
				}
			}
		}
		mark(g.groups, cased)
		mark(g.loads, loaded)
	}
	gaps := map[string][]string{}
	for _, d := range builtin.Registry().All() {
		var gap string
		switch {
		case d.IsService() || slices.Contains(networked, packageOf(d)):
			continue
		case nifi.describe(t, d) == nil:
			gap = "not in the jars"
		case !cased[d]:
			gap = "no cases"
			if *complete {
				t.Errorf("%s has no cases", d.Name())
			}
		case !loaded[d]:
			gap = "no load"
		default:
			continue
		}
		gap += ", " + packageOf(d)
		gaps[gap] = append(gaps[gap], d.Name())
	}
	for _, gap := range sortedKeys(gaps) {
		fmt.Printf("%s: %s\n", gap, strings.Join(gaps[gap], " "))
	}
}

// packageOf returns the package of a processor's constructor.
func packageOf(d *component.Definition) string {
	pc := max(reflect.ValueOf(d.NewTransformer).Pointer(), reflect.ValueOf(d.NewProcessor).Pointer(), reflect.ValueOf(d.NewListener).Pointer())
	name, _, _ := strings.Cut(path.Base(runtime.FuncForPC(pc).Name()), ".")
	return name
}
