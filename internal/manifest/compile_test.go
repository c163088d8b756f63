package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/internal/manifest"
)

func TestOnlyUsedServicesCount(t *testing.T) {
	const service = "---\napiVersion: millrace.dev/v1alpha1\nkind: ControllerService\n"
	compiled := resolve(t, mustLoad(t, head+`
  processors:
    Call: {type: Call, properties: {URL: u, Pool: The pool}, autoTerminate: [Response]}
`+service+`metadata: {name: used}
spec: {displayName: The pool, type: Pool, propertyRefs: {URL: {kind: Secret, name: s, key: a, asFile: true}}}
`+service+`metadata: {name: unused}
spec:
  type: Pool
  propertyRefs: {URL: {kind: Secret, name: s, key: b, asFile: true}, Mode: {kind: Secret, name: gone, key: k}}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: one, b: two}}
`).Flows()[0], manifest.Options{FilesDir: "/files"}).Compile(registry)

	expect(t, compiled.Problems)
	if diff := cmp.Diff([]manifest.Ref{{Kind: "ControllerService", Name: "used"}, {Kind: "Secret", Name: "s"}}, compiled.Refs); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string][]byte{"secret_s_a": []byte("one")}, compiled.Files); diff != "" {
		t.Error(diff)
	}
}

// GitOps applies objects in any order, so one that is not there yet must not
// make the flow look wrong in other ways.
func TestMissingObjectIsTheOnlyProblem(t *testing.T) {
	const rest = `
  processors:
    Call: {configRef: gone, properties: {URL: "#{URL}"}}
    Next: {type: Call, properties: {URL: u}, autoTerminate: [Response]}
  connections:
    Calls: {from: Call, relationships: [Response], to: Next}
  parameters: {URL: u}
`
	compile := func(text string) *manifest.Compiled {
		return resolve(t, mustLoad(t, text).Flows()[0], manifest.Options{}).Compile(registry)
	}
	expect(t, compile(head+rest).Problems, `missing-value: Call: needs ProcessorConfig "gone"`)
	expect(t, compile(head+"  source: {configMapKeyRef: {name: gone, key: k}}"+rest).Problems,
		`missing-value: source: needs ConfigMap "gone"`, `missing-value: Call: needs ProcessorConfig "gone"`)
}

// BenchmarkMissingObjects compiles a flow none of whose references can be followed.
// The time for each processor should not grow with their number.
func BenchmarkMissingObjects(b *testing.B) {
	for _, n := range []int{300, 3000} {
		var processors, keys strings.Builder
		for i := range n {
			fmt.Fprintf(&processors, "    Call %d: {type: Call, configRef: gone, propertyRefs: {URL: {kind: Secret, name: s, key: url-%[1]d}}}\n", i)
			fmt.Fprintf(&keys, "url_%d: u, ", i)
		}
		f := load(head + "  processors:\n" + processors.String() +
			"---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {" + keys.String() + "}}").Flows()[0]
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				r, err := manifest.Resolve(b.Context(), f.Getter, f.Definition, manifest.Options{})
				if err != nil || len(r.Compile(registry).Problems) != 2*n {
					b.Fatal("want two problems for each processor, and no error:", err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/processor")
		})
	}
}
