package flowtest

import (
	"testing"

	"millrace.dev/millrace/runtime/builtin"
)

func TestContainedTypesExistAndNeitherListenNorWrite(t *testing.T) {
	for _, name := range contained() {
		d, _ := builtin.Registry().Find(name)
		if d == nil || d.Name() != name {
			t.Errorf("%s is not the name of a type", name)
			continue
		}
		for _, p := range d.Properties {
			if p.Listens != "" || p.WritesPath {
				t.Errorf("%s reaches outside through %s", name, p.Name)
			}
		}
	}
}
