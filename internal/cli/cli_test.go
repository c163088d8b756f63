package cli_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"millrace.dev/millrace/internal/cli"
	"millrace.dev/millrace/runtime/builtin"
)

func TestMain(m *testing.M) {
	millrace := func() { os.Exit(cli.Main(builtin.Registry())) }
	testscript.Main(m, map[string]func(){"millrace": millrace, "kubectl-millrace": millrace})
}

// Set UPDATE_SCRIPTS=1 to rewrite the files that a script compares with cmp.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("UPDATE_SCRIPTS") != "",
	})
}
