package cli

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/python"
	"millrace.dev/millrace/runtime/revision"
	"millrace.dev/millrace/runtime/worker"
)

func workerCommand(registry *component.Registry) *cobra.Command {
	var configDir, secretDir, terminationLog string
	options := worker.Options{Registry: registry}
	cmd := &cobra.Command{
		Use:    "worker",
		Short:  "Run a revision that the operator has mounted",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			options.Registry = registry.WithPython(python.Loader{Packages: filepath.Join(options.DataDir, "python")}.Load)
			options.Cluster, options.PeerAddress = cluster.InPod(), fmt.Sprintf(":%d", flow.PeerPort)
			plan, err := revision.Load(configDir, secretDir)
			if err == nil {
				err = runUntilSignal(cmd, plan, options)
			}
			if err == nil {
				return nil
			}
			options.Log.Error("The worker cannot go on", "error", err)
			// The operator shows this in the flow's status. Outside a pod there is nowhere to put it.
			_ = os.WriteFile(terminationLog, []byte(err.Error()), 0o600)
			return errReported
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&configDir, "revision", revision.ConfigDir, "the revision's ConfigMap")
	flags.StringVar(&secretDir, "secrets", revision.SecretDir, "the revision's Secret")
	flags.StringVar(&options.DataDir, "data-dir", revision.DataDir, "where queues, content and state are kept")
	flags.StringVar(&options.AdminAddress, "admin-address", fmt.Sprintf(":%d", flow.AdminPort), "where to answer probes")
	flags.StringVar(&terminationLog, "termination-log", "/dev/termination-log", "where to say why the worker failed")
	return cmd
}
