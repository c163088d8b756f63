package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/internal/ui"
	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/suggest"
)

const portUsage = "the loopback `port` of the canvas (default any free one)"

func uiCommand(*component.Registry) *cobra.Command {
	source := &linkedFlows{links: map[string]*link{}}
	var port int
	cmd := &cobra.Command{
		Use:   "ui [FLOW]",
		Short: "Show running flows on a live canvas in the browser",
		Long: "Serve a read-only canvas of the namespace's flows, or of one, until interrupted. It listens on loopback,\n" +
			"and reaches the workers with your kubeconfig. The address that it prints holds the key to their data.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, restore := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer restore()
			defer source.close()
			if err := source.choose(ctx, args); err != nil {
				return err
			}
			server, err := serveCanvas(cmd, source, port)
			if err != nil {
				return err
			}
			<-ctx.Done()
			return server.Close()
		},
	}
	source.register(cmd)
	cmd.Flags().IntVar(&port, "port", 0, portUsage)
	return cmd
}

func serveCanvas(cmd *cobra.Command, source ui.Source, port int) (*ui.Server, error) {
	server, err := ui.Serve(source, port)
	if err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), "The canvas is at", server.URL)
	}
	return server, err
}

// linkedFlows is the [ui.Source] of a target. It links to a flow when that is first shown.
type linkedFlows struct {
	target
	// only, if set, is the one flow on offer.
	only string

	mu    sync.Mutex
	links map[string]*link
}

// choose settles what is on offer, and fails at once if that cannot be reached.
func (f *linkedFlows) choose(ctx context.Context, args []string) error {
	if f.dataDir != "" {
		f.only = filepath.Base(f.dataDir)
		conn, err := admin.Dial(ctx, f.dataDir)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	if len(args) > 0 {
		_, err := f.linkTo(ctx, args[0])
		f.only = args[0]
		return err
	}
	flows, err := f.flows(ctx)
	if err == nil && len(flows) == 0 {
		return errors.New("the namespace has no FlowDefinition; choose another with --namespace")
	}
	return err
}

func (f *linkedFlows) Flows(ctx context.Context) ([]string, error) {
	if f.only != "" {
		return []string{f.only}, nil
	}
	return f.flows(ctx)
}

func (f *linkedFlows) Crew(ctx context.Context, name string) (admin.Crew, error) {
	l, err := f.linkTo(ctx, name)
	if err != nil {
		return nil, err
	}
	return l.crew(ctx)
}

// linkTo lets no name reach kubectl that did not come from it.
func (f *linkedFlows) linkTo(ctx context.Context, name string) (*link, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.links[name] == nil {
		flows, err := f.Flows(ctx)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(flows, name) {
			return nil, fmt.Errorf("there is no flow %q%s", name, suggest.Hint(name, flows))
		}
		f.links[name] = f.link(name)
	}
	return f.links[name], nil
}

func (f *linkedFlows) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range f.links {
		l.close()
	}
}
