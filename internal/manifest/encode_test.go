package manifest_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/internal/seeded"
)

func TestEncodedTextSurvives(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\n", "\r", "\t", " ", "#", ": ", "-", "'", `"`, `\`, "no", "null", "0644", "a", "<<", "😀", "\x00", "\u2028", "\ufeff"})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 5), func(parts []string) string { return strings.Join(parts, "") })
	base := mustLoad(t, minimal).Flows()[0].Definition
	seeded.Check(t, func(t *rapid.T) {
		want := base.DeepCopy()
		want.Spec.Parameters = rapid.MapOfN(text, text, 1, 20).Draw(t, "parameters")
		data, err := manifest.Encode(want)
		if err != nil {
			t.Fatal(err)
		}
		set, applied := load(string(data)), &v1alpha1.FlowDefinition{}
		if err := yaml.Unmarshal(data, applied); err != nil || len(set.Problems) > 0 {
			t.Fatalf("%v %v in\n%s", err, set.Problems, data)
		}
		if diff := cmp.Diff(want, set.Flows()[0].Definition) + cmp.Diff(want, applied); diff != "" {
			t.Fatalf("%s in\n%s", diff, data)
		}
	})
}
