package manual

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"
)

// unwired matches the errors that a part of a flow has because the connections are not shown.
var unwired = regexp.MustCompile(`^the relationship ".*" leads nowhere`)

func TestManifestsValidate(t *testing.T) {
	files, err := txtar.ParseFile("testdata/files.txtar")
	must(t, err)
	dir := t.TempDir()
	must(t, txtar.Write(files, dir))
	for _, p := range readManual(t) {
		for _, b := range p.blocks {
			if b.language != "yaml" || b.file != "" { // the page's commands use a file
				continue
			}
			name := filepath.Base(p.path)
			t.Run(fmt.Sprintf("%s:%d", name, b.line), func(t *testing.T) {
				t.Parallel()
				manifest, whole := b.text, strings.HasPrefix(b.text, "apiVersion: millrace.dev/")
				if !whole {
					manifest = complete(t, b.text, filepath.Join(dir, "context", strings.TrimSuffix(name, ".md")+".yaml"))
				}
				for _, problem := range validate(t, manifest) {
					// What is missing is what the reader's namespace supplies.
					if problem.Severity == "error" && problem.Code != "missing-value" && (whole || !unwired.MatchString(problem.Message)) {
						t.Errorf("%+v", problem)
					}
				}
			})
		}
	}
}

// complete makes a FlowDefinition of a spec or some of its fields, laid over the spec in the file at context.
func complete(t *testing.T, part, context string) string {
	t.Helper()
	base, err := os.ReadFile(context)
	if os.IsNotExist(err) {
		base, err = []byte("processors: {Anything: {type: Funnel}}"), nil
	}
	must(t, err)
	base, err = yaml.YAMLToJSON(base)
	must(t, err)
	patch, err := yaml.YAMLToJSONStrict([]byte(strings.TrimPrefix(part, "spec:\n")))
	must(t, err)
	spec, err := jsonpatch.MergePatch(base, patch)
	must(t, err)
	return fmt.Sprintf(`{"apiVersion": "millrace.dev/v1alpha1", "kind": "FlowDefinition", "metadata": {"name": "orders"}, "spec": %s}`, spec)
}

type problem struct{ Severity, Code, Component, Property, Message string }

func validate(t *testing.T, manifest string) []problem {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "millrace", "validate", "--output", "json", "-")
	cmd.Stdin = strings.NewReader(manifest)
	out, _ := cmd.Output() // it fails if there is a problem, and the caller judges those
	var report struct{ Problems []problem }
	must(t, json.Unmarshal(out, &report))
	return report.Problems
}
