package component_test

import (
	"maps"
	"math/rand/v2"
	"slices"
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
			unlike := slices.Collect(f.Attributes.Unlike(earlier.Attributes))
			for _, all := range []component.Attributes{f.Attributes, earlier.Attributes} {
				for key := range all.All() {
					now, _ := f.Attribute(key)
					if before, _ := earlier.Attribute(key); now != before && !slices.Contains(unlike, key) {
						t.Fatalf("seed %d, step %d: %s has changed, and is not among %v", seed, step, key, unlike)
					}
				}
			}
			earlier = f
			if !maps.Equal(maps.Collect(f.Attributes.All()), want) || !maps.Equal(maps.Collect(stored.All()), want) {
				t.Fatalf("seed %d, step %d: the attributes differ from %v", seed, step, want)
			}
		}
	}
}

func TestSiblingsAreUnlikeOnlyInWhatTheySetDifferently(t *testing.T) {
	parent := component.NewFlowFile()
	a, b := parent.Child(), parent.Child()
	for i, f := range []*component.FlowFile{a, b} {
		f.Set("index", strconv.Itoa(i))
		f.Set("kind", "line")
	}
	if got := slices.Collect(a.Attributes.Unlike(b.Attributes)); !slices.Equal(got, []string{"index"}) {
		t.Errorf("got %v", got)
	}
}

func TestAttributesOfALoopingFlowFileStaySmall(t *testing.T) {
	var f component.FlowFile
	for i := range 100_000 {
		f.Set("attempt", strconv.Itoa(i))
	}
	if size := f.Attributes.Size(); size > 6000 {
		t.Errorf("they keep %d bytes", size)
	}
	f.Set("large", strings.Repeat("x", 5<<20))
	f.Set("small", "x")
	if size := f.Attributes.Size(); size < 5<<20 || size > 5<<20+7000 {
		t.Errorf("they are said to keep %d bytes", size)
	}
}
