// Package worker is the process that runs one flow, in a pod or on a host: it
// opens the store, runs the engine, answers probes and stops gracefully.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/store"
)

// stopGrace is how long work in progress has to finish once the worker is told
// to stop. A pod is killed after 30 seconds.
const stopGrace = 18 * time.Second

// Options say where and how a flow runs.
type Options struct {
	Registry *component.Registry
	DataDir  string
	Log      *slog.Logger
	// UntilIdle ends the run once there is nothing left to do.
	UntilIdle bool
	// AdminAddress is where to answer probes. "" is nowhere.
	AdminAddress string
	// Cluster is nil for a flow that runs alone. Otherwise PeerAddress is where to
	// serve the other workers and the operator.
	Cluster     *cluster.Config
	PeerAddress string
	// Started, if set, is called once the flow is running.
	Started func(admin.Worker)
}

// Run runs a flow until ctx ends or it cannot go on. It sets the process's time
// zone and garbage collector, so a process calls it once.
func Run(ctx context.Context, plan *flow.Plan, options Options) (err error) {
	defer tuneMemory()()
	if plan.TimeZone != "" {
		if time.Local, err = time.LoadLocation(plan.TimeZone); err != nil {
			return fmt.Errorf("time zone: %w", err)
		}
	}
	// Probes are answered from the first, so that a long recovery is not taken for a hang.
	probes, err := serveAdmin(options.AdminAddress)
	if err != nil {
		return err
	}
	defer probes.close()

	dir, err := store.OpenDir(options.DataDir)
	if err != nil {
		return err
	}
	s, err := store.Open(dir, options.Log)
	if err != nil {
		return fmt.Errorf("open %s: %w", options.DataDir, err)
	}
	defer func() {
		if closeErr := s.Close(); err == nil {
			err = closeErr
		}
	}()
	settings := engine.Options{Registry: options.Registry, Store: s, Dir: options.DataDir, Log: options.Log}
	closeLog, err := openProvenance(plan, &settings)
	if err != nil {
		return err
	}
	defer closeLog()
	peers, err := prepareCluster(plan, options, &settings)
	if err != nil {
		return err
	}
	defer peers.leave()
	e, err := engine.New(plan, settings)
	if err != nil {
		return err
	}
	defer offer(ctx, e.Admin(), options)()

	if err = e.Start(ctx); err == nil {
		err = peers.join(e)
	}
	if err == nil {
		probes.engine.Store(e)
		if options.Started != nil {
			options.Started(e.Admin())
		}
		options.Log.Info("The flow is running", "flow", plan.Name)
		unmapStartupPages()
		err = run(ctx, e, options.UntilIdle)
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	err = errors.Join(err, e.Stop(grace))
	for _, b := range e.Backlogs() {
		options.Log.Info("FlowFiles remain queued", "connection", b.Name, "flowFiles", b.FlowFiles, "dataDir", options.DataDir)
	}
	return err
}

func run(ctx context.Context, e *engine.Engine, untilIdle bool) error {
	if untilIdle {
		return e.RunUntilIdle(ctx)
	}
	return e.Run(ctx)
}
