package component_test

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
)

func TestAttributesBehaveAsAMap(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var f, earlier component.FlowFile
		var stored component.Attributes
		want := map[string]string{}
		for step := range 1000 {
			key := strconv.Itoa(random.IntN(5 + 10*int(seed)))
			if random.IntN(4) == 0 {
				f.Delete(key)
				delete(want, key)
			} else {
				want[key] = strconv.Itoa(step)
				f.Set(key, want[key])
			}
			if random.IntN(20) > 0 {
				continue
			}
			// A store keeps only the difference from what it wrote before.
			stored = stored.Patch(f.Attributes.Diff(earlier.Attributes, nil))
			earlier = f
			if !maps.Equal(maps.Collect(f.Attributes.All()), want) || !maps.Equal(maps.Collect(stored.All()), want) {
				t.Fatalf("seed %d, step %d: the attributes differ from %v", seed, step, want)
			}
		}
	}
}

func TestAttributesOfALoopingFlowFileStaySmall(t *testing.T) {
	var f component.FlowFile
	for i := range 100_000 {
		f.Set("attempt", strconv.Itoa(i))
	}
	if size := f.Attributes.Size(); size > 2000 {
		t.Errorf("they keep %d bytes", size)
	}
	f.Set("large", strings.Repeat("x", 5<<20))
	f.Set("small", "x")
	if size := f.Attributes.Size(); size < 5<<20 || size > 5<<20+3000 {
		t.Errorf("they are said to keep %d bytes", size)
	}
}
