// Package examples_test keeps the examples working. The tests in test/e2e run them on a cluster.
package examples_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"millrace.dev/millrace/internal/cli"
	"millrace.dev/millrace/runtime/builtin"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"millrace": func() { os.Exit(cli.Main(builtin.Registry())) }})
}

func TestExamples(t *testing.T) {
	helm, err := exec.Command("../hack/tool", "helm").Output()
	if err != nil {
		t.Fatalf("hack/tool helm: %v", err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// envtest's binaries, which "make test" supplies, include kubectl.
			if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
				env.Setenv("PATH", env.Getenv("PATH")+string(os.PathListSeparator)+assets)
			}
			env.Setenv("PATH", env.Getenv("PATH")+string(os.PathListSeparator)+strings.TrimSpace(string(helm)))
			dir, err := os.Getwd()
			env.Setenv("EXAMPLES", dir)
			return err
		},
	})
}
