package cli

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/internal/ui"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/worker"
)

func runCommand(registry *component.Registry) *cobra.Command {
	var flags flowFlags
	var level slog.Level
	var canvas bool
	var port int
	options := worker.Options{Registry: registry}
	cmd := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run a flow here, with no cluster",
		Long: "Run a flow on the engine that workers use, until interrupted. Its queues and state are kept in the data\n" +
			"directory, so the next run carries on where this one stopped.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			// Files from Secrets exist only while the flow runs.
			filesDir, err := os.MkdirTemp("", "millrace-files-")
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, os.RemoveAll(filesDir)) }()
			compiled, err := flags.compileOne(cmd, registry, paths, filesDir)
			if err != nil {
				return err
			}
			if err := compiled.WriteFiles(filesDir); err != nil {
				return err
			}
			if options.DataDir == "" {
				options.DataDir = filepath.Join(".millrace", url.QueryEscape(compiled.Plan.Name))
			}
			options.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
			if canvas || port != 0 {
				source := &ui.Local{Name: compiled.Plan.Name}
				server, err := serveCanvas(cmd, source, port)
				if err != nil {
					return err
				}
				defer server.Close()
				options.Started = source.Started
			}
			return runUntilSignal(cmd, compiled.Plan, options)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&options.DataDir, "data-dir", "", "where queues, content and state are kept (default .millrace/NAME)")
	cmd.Flags().BoolVar(&options.UntilIdle, "until-idle", false, "exit once the sources find nothing and the queues are at rest")
	cmd.Flags().BoolVar(&canvas, "ui", false, "show the flow on a live canvas in the browser")
	cmd.Flags().IntVar(&port, "ui-port", 0, portUsage)
	cmd.Flags().StringVar(&options.AdminAddress, "metrics-address", "", "serve /metrics at this `host:port`")
	cmd.Flags().TextVar(&level, "log-level", level, "log from this `level` up: debug, info, warn or error")
	return cmd
}

// runUntilSignal stops gracefully on the first signal, and at once on a second.
func runUntilSignal(cmd *cobra.Command, plan *flow.Plan, options worker.Options) error {
	ctx, restore := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer restore()
	context.AfterFunc(ctx, restore)
	return worker.Run(ctx, plan, options)
}
