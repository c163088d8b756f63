//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// patience bounds every wait. Only a failing test takes this long.
	patience = 3 * time.Minute

	system    = "millrace-system"
	chart     = "charts/millrace"
	testLabel = "e2e.millrace.dev/test"
)

var crds = []string{"crd/flowdefinitions.millrace.dev", "crd/processorconfigs.millrace.dev", "crd/controllerservices.millrace.dev"}

func TestMain(m *testing.M) {
	err := prepare()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

func prepare() error {
	if os.Getenv("MILLRACE_THROWAWAY_CLUSTER") == "" {
		return fmt.Errorf(`these tests delete every flow of their cluster: run them with "make e2e"`)
	}
	// Paths read as they do in the docs.
	if err := os.Chdir("../.."); err != nil {
		return err
	}
	return reset()
}

// run returns a program's standard output, or an error that holds all that it printed.
func run(stdin, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

func mustRun(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	out, err := run(stdin, program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return mustRun(t, "", "kubectl", args...)
}

// eventually retries check until it returns nil.
func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(500 * time.Millisecond)
	}
}

// helmInstall installs or upgrades the one release, and waits for the operator.
func helmInstall(chart string, flags ...string) error {
	_, err := run("", "helm", slices.Concat(
		[]string{"upgrade", "--install", "millrace", chart, "--namespace", system, "--wait"}, flags)...)
	return err
}

var sharedOperator = sync.OnceValue(func() error { return helmInstall(chart, "--set", "operator.replicas=2") })

// reset removes every flow and whichever install a test or an earlier run has left.
// The operator's namespace stays, because deleting one is slow.
func reset() error {
	// This fails where there are no CRDs, and then there are no flows either.
	flows, _ := run("", "kubectl", "get", "flowdefinitions", "--all-namespaces", "--output",
		`jsonpath={range .items[*]}{.metadata.namespace} {.metadata.name}{"\n"}{end}`)
	steps := [][]string{
		{"kubectl", "apply", "--filename", "config/default/namespace.yaml"},
		// Helm 4's own way of waiting now and then misjudges a deletion (helm/helm#31766).
		{"helm", "uninstall", "millrace", "--namespace", system, "--ignore-not-found", "--cascade", "foreground", "--wait=legacy"},
		{"kubectl", "delete", "--kustomize", "config/manager", "--ignore-not-found", "--cascade=foreground"},
		{"kubectl", "delete", "--kustomize", "config/webhook", "--ignore-not-found"},
		{"kubectl", "delete", "--kustomize", "config/rbac", "--ignore-not-found"},
		{"kubectl", "delete", "leases", "--all", "--namespace", system},
	}
	for line := range strings.Lines(flows) {
		namespace, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		// A flow may finish its deletion meanwhile, so only the deletion of the CRDs has to succeed.
		steps = append(steps, []string{"kubectl", "patch", "flowdefinition", name, "--namespace", namespace,
			"--type", "merge", "--patch", `{"metadata":{"finalizers":null}}`})
	}
	steps = append(steps,
		[]string{"kubectl", "delete", "namespaces", "--selector", testLabel, "--wait=false"},
		[]string{"kubectl", "delete", "--kustomize", "config/crd", "--ignore-not-found"})
	for _, step := range steps {
		if _, err := run("", step[0], step[1:]...); err != nil && step[1] != "patch" {
			return err
		}
	}
	return nil
}
