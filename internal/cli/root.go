// Package cli is the millrace command. Each subcommand has a file of its own
// and a line in the list of commands, and is tested by the scripts in testdata.
//
// A command writes its result to cmd.OutOrStdout, and returns an error to fail.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/internal/version"
	"millrace.dev/millrace/runtime/component"
)

// commands lists the subcommands.
var commands = []func(*component.Registry) *cobra.Command{
	evalCommand,
	explainCommand,
	importCommand,
	validateCommand,
	provenanceCommand,
	queueCommand,
	relayCommand,
	runCommand,
	testCommand,
	stateCommand,
	statusCommand,
	tryCommand,
	uiCommand,
	versionCommand,
	workerCommand,
}

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

// Main runs the command that os.Args names, with the components of registry,
// and returns its exit status.
func Main(registry *component.Registry) int {
	root := &cobra.Command{
		Use:           "millrace",
		Short:         "Run Apache NiFi flows, on Kubernetes or locally, with no JVM",
		Version:       version.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl millrace"}
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	registry = registry.WithPython(localPython)
	for _, command := range commands {
		root.AddCommand(command(registry))
	}

	err := root.Execute()
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		root.PrintErrln("error:", escape(err.Error(), "\n\t"))
	}
	return 1
}
