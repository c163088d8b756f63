//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace.dev/millrace/api/v1alpha1"
)

// installTest returns a namespace in a cluster that has no Millrace, and leaves the cluster so.
func installTest(t *testing.T) namespace {
	t.Helper()
	t.Cleanup(func() { must(t, reset()) })
	return newNamespace(t)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// allowed reports whether a user may do something, given as "VERB RESOURCE".
func allowed(ns namespace, user, action string) bool {
	ns.t.Helper()
	out, err := ns.try(append([]string{"auth", "can-i", "--as", user}, strings.Fields(action)...)...)
	if out == "" {
		ns.t.Fatal(err)
	}
	return err == nil
}

// expectUserRoles checks what Kubernetes' own roles may do with Millrace's kinds.
func expectUserRoles(ns namespace) {
	ns.t.Helper()
	for user, role := range map[string]string{"viewer": "view", "editor": "edit", "owner": "admin"} {
		ns.kubectl("create", "rolebinding", user, "--clusterrole", role, "--user", user)
	}
	for _, c := range []struct {
		user, action string
		want         bool
	}{
		{"viewer", "list flowdefinitions", true},
		{"viewer", "create flowdefinitions", false},
		{"editor", "create controllerservices", true},
		{"editor", "patch flowdefinitions --subresource=scale", true},
		{"editor", "patch flowdefinitions --subresource=status", false},
		{"owner", "delete processorconfigs", true},
	} {
		if got := allowed(ns, c.user, c.action); got != c.want {
			ns.t.Errorf("may a %s %s: got %t", c.user, c.action, got)
		}
	}
}

func TestKustomizeOverlaySetsBothImages(t *testing.T) {
	overlay := t.TempDir()
	must(t, os.CopyFS(filepath.Join(overlay, "config"), os.DirFS("config")))
	must(t, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(`
resources: [config/default]
images:
  - {name: localhost/millrace-operator, newName: registry.example/operator, newTag: v9}
  - {name: localhost/millrace-worker, newName: registry.example/worker, newTag: v9}`), 0o600))

	out := kubectl(t, "kustomize", overlay)
	for _, want := range []string{"image: registry.example/operator:v9", "value: registry.example/worker:v9"} {
		if !strings.Contains(out, want) {
			t.Errorf("the overlay's output lacks %q", want)
		}
	}
}

func TestChosenNamespaces(t *testing.T) {
	watched, other := installTest(t), newNamespace(t)
	must(t, helmInstall(chart, "--set", "watchNamespaces={"+watched.name+"}"))

	other.kubectl("apply", "--filename", "examples/quickstart")
	runQuickstart(watched)
	if status := other.flow("quickstart").Status; status.ObservedGeneration != -1 {
		t.Errorf("the operator saw a flow outside its namespaces: %+v", status)
	}
	const operator = "system:serviceaccount:" + system + ":millrace-operator"
	if !allowed(watched, operator, "get secrets") || allowed(other, operator, "get secrets") {
		t.Error("the operator should read Secrets in its chosen namespace alone")
	}
}

func TestHelmUpgradesTheCRDsThenKeepsThem(t *testing.T) {
	ns := installTest(t)

	// An earlier release, in which the kind had one short name fewer.
	earlier := t.TempDir()
	must(t, os.CopyFS(earlier, os.DirFS(chart)))
	file := filepath.Join(earlier, "templates/crds/flowdefinitions.yaml")
	text, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file, []byte(strings.Replace(string(text), "    - flows\n", "", 1)), 0o600))

	expectShortNames := func(want string) {
		t.Helper()
		if got := ns.field(crds[0], ".spec.names.shortNames[*]"); got != want {
			t.Fatalf("the short names are %q, want %q", got, want)
		}
	}
	must(t, helmInstall(earlier))
	expectShortNames("flow")
	runQuickstart(ns)
	pod := ns.field("pod/quickstart-0", ".metadata.uid")

	must(t, helmInstall(chart))
	expectShortNames("flow flows")

	mustRun(t, "", "helm", "uninstall", "millrace", "--namespace", system, "--wait=legacy")
	kubectl(t, append([]string{"get"}, crds...)...)
	ns.awaitFlow("quickstart", v1alpha1.ConditionReady)
	if got := ns.field("pod/quickstart-0", ".metadata['uid','deletionTimestamp']"); got != pod {
		t.Errorf("the worker %s did not outlast the upgrade and the uninstall: now %s", pod, got)
	}

	// A later install takes the kept CRDs and their flows back.
	must(t, helmInstall(chart))
	ns.patch("flowdefinition/quickstart", `spec: {parameters: {Review Above: "500"}}`)
	ns.awaitLog("quickstart", "review A-3 from INITECH: 640 is above 500")
}

func TestChartRefusesMistakenValues(t *testing.T) {
	for setting, want := range map[string]string{
		"watchNamespace={orders}":  "watchNamespace",
		"watchNamespaces={Orders}": "watchNamespaces",
		"image.pullPolicy=always":  "pullPolicy",
	} {
		_, err := run("", "helm", "template", chart, "--set", setting)
		if err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), setting, ""), want) {
			t.Errorf("--set %s: got %v, want an error that names %s", setting, err, want)
		}
	}
}
