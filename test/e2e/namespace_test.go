//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"millrace.dev/millrace/api/v1alpha1"
)

// A namespace belongs to one test. Its methods fail that test on any error.
type namespace struct {
	t    *testing.T
	name string
}

// flowNamespace makes the test parallel, and returns a namespace that the shared operator watches.
// The parent of a subtest must be parallel too, or it would run among the tests of installation.
func flowNamespace(t *testing.T) namespace {
	t.Helper()
	t.Parallel()
	ns := newNamespace(t)
	if err := sharedOperator(); err != nil {
		t.Fatal(err)
	}
	return ns
}

func newNamespace(t *testing.T) namespace {
	t.Helper()
	ns := namespace{t, "e2e-" + strings.ToLower(rand.Text()[:8])}
	ns.apply(fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata:
  name: %s
  labels: {pod-security.kubernetes.io/enforce: restricted, %s: %.63s}`, ns.name, testLabel, strings.ReplaceAll(t.Name(), "/", ".")))
	t.Cleanup(func() {
		if t.Failed() {
			ns.describe()
		}
		kubectl(t, "delete", "namespace", ns.name, "--wait=false", "--ignore-not-found")
	})
	eventually(t, "the default service account", func() error {
		_, err := ns.try("get", "serviceaccount", "default")
		return err
	})
	return ns
}

func (ns namespace) try(args ...string) (string, error) {
	return run("", "kubectl", slices.Concat([]string{"--namespace", ns.name}, args)...)
}

func (ns namespace) kubectl(args ...string) string {
	ns.t.Helper()
	return kubectl(ns.t, slices.Concat([]string{"--namespace", ns.name}, args)...)
}

func (ns namespace) apply(manifests string) {
	ns.t.Helper()
	mustRun(ns.t, manifests, "kubectl", "--namespace", ns.name, "apply", "--filename", "-")
}

// patch merges a patch, in YAML or JSON, into an object given as kind/name.
func (ns namespace) patch(object, patch string) {
	ns.t.Helper()
	ns.kubectl("patch", object, "--type", "merge", "--patch", patch)
}

// wait takes a condition as "kubectl wait --for" does.
func (ns namespace) wait(object, condition string) {
	ns.t.Helper()
	ns.kubectl("wait", object, "--for", condition, "--timeout", patience.String())
}

// field returns what a JSONPath, such as .metadata.uid, finds in an object.
func (ns namespace) field(object, path string) string {
	ns.t.Helper()
	return ns.kubectl("get", object, "--output", "jsonpath={"+path+"}")
}

func (ns namespace) secret(name string, data map[string][]byte) {
	ns.t.Helper()
	ns.apply(fmt.Sprintf(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": %q}, "data": %s}`, name, toJSON(ns.t, data)))
}

func (ns namespace) flow(name string) *v1alpha1.FlowDefinition {
	ns.t.Helper()
	return fromJSON[*v1alpha1.FlowDefinition](ns.t, ns.kubectl("get", "flowdefinition", name, "--output", "json"))
}

// awaitFlow waits until a flow's status describes its current spec, has the
// condition, and passes the checks. It returns that status.
func (ns namespace) awaitFlow(name, condition string, checks ...func(v1alpha1.FlowDefinitionStatus) bool) v1alpha1.FlowDefinitionStatus {
	ns.t.Helper()
	var status v1alpha1.FlowDefinitionStatus
	eventually(ns.t, "flow "+name+" to be "+condition, func() error {
		flow := ns.flow(name)
		status = flow.Status
		ok := status.ObservedGeneration == flow.Generation && meta.IsStatusConditionTrue(status.Conditions, condition)
		for _, check := range checks {
			ok = ok && check(status)
		}
		if !ok {
			return fmt.Errorf("at generation %d its status is %s", flow.Generation, toJSON(ns.t, status))
		}
		return nil
	})
	return status
}

// awaitLog waits for some text in the log of a flow's first worker.
func (ns namespace) awaitLog(flow, text string) {
	ns.t.Helper()
	eventually(ns.t, fmt.Sprintf("%q in the log of %s", text, flow), func() error {
		log, err := ns.try("logs", flow+"-0")
		if err == nil && !strings.Contains(log, text) {
			return fmt.Errorf("it holds:\n%s", log)
		}
		return err
	})
}

// describe logs what one would look at first after a failure.
func (ns namespace) describe() {
	views := [][]string{
		{"get", "millrace", "--output", `jsonpath={range .items[*]}{.kind}/{.metadata.name}: {.status}{"\n"}{end}`},
		{"get", "pods,statefulsets,services,persistentvolumeclaims", "--output", "wide"},
		{"events"},
		{"get", "pods", "--namespace", system},
		{"logs", "--namespace", system, "--selector", "app.kubernetes.io/name=millrace-operator", "--tail", "40"},
	}
	pods, _ := ns.try("get", "pods", "--output", "name")
	for _, pod := range strings.Fields(pods) {
		views = append(views, []string{"logs", pod, "--tail", "40"}, []string{"logs", pod, "--tail", "20", "--previous"})
	}
	for _, view := range views {
		if out, _ := ns.try(view...); out != "" {
			ns.t.Logf("kubectl %s\n%s", strings.Join(view, " "), out)
		}
	}
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func fromJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("reading %q: %v", text, err)
	}
	return value
}
