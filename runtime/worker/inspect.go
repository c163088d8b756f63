package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/provenance"
	"millrace.dev/millrace/runtime/store"
)

// The parts of a data directory that are there to be looked at.
const (
	provenanceName = "provenance"
	// outlineName describes the flow that ran last, for when none is running.
	outlineName = "outline.json"
)

// openProvenance gives the log its share of the volume, which is a twentieth at most unless the flow asks for more.
func openProvenance(plan *flow.Plan, settings *engine.Options) (closeLog func(), err error) {
	if plan.Provenance.Disabled {
		return func() {}, os.RemoveAll(filepath.Join(settings.Dir, provenanceName))
	}
	options := provenance.Options{MaxSize: plan.Provenance.MaxSize, MaxAge: plan.Provenance.MaxAge, Log: settings.Log}
	if _, total := settings.Store.Space(); options.MaxSize == 0 {
		options.MaxSize = min(provenance.DefaultSize, total/20)
	}
	if options.MaxAge == 0 {
		options.MaxAge = provenance.DefaultAge
	}
	if settings.Provenance, err = provenance.Open(filepath.Join(settings.Dir, provenanceName), options); err != nil {
		return nil, fmt.Errorf("open the provenance: %w", err)
	}
	return settings.Provenance.Close, nil
}

// offer lets the CLI look into the flow. That it cannot is no reason to stop the flow.
func offer(ctx context.Context, w admin.Worker, options Options) (withdraw func()) {
	plan, _ := w.Outline(ctx)     // an engine's cannot fail
	data, _ := json.Marshal(plan) // it was read from JSON, or could have been
	withdraw, err := admin.Serve(w, options.DataDir)
	if err != nil {
		withdraw = func() {}
	}
	if err = errors.Join(err, os.WriteFile(filepath.Join(options.DataDir, outlineName), data, 0o660)); err != nil {
		options.Log.Warn("The millrace command may be unable to look into this flow", "error", err)
	}
	return withdraw
}

// Inspect opens the data directory of a flow that is not running, and keeps it
// from running until release is called.
func Inspect(dataDir string) (w admin.Worker, release func() error, err error) {
	var plan flow.Plan
	data, err := os.ReadFile(filepath.Join(dataDir, outlineName))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil, fmt.Errorf("no flow has run in %s", dataDir)
	} else if err = errors.Join(err, json.Unmarshal(data, &plan)); err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", filepath.Join(dataDir, outlineName), err)
	}
	plan.Services = nil
	for i := range plan.Nodes {
		plan.Nodes[i].Disabled = true
	}
	dir, err := store.OpenDir(dataDir)
	if err != nil {
		return nil, nil, err
	}
	settings := engine.Options{Dir: dataDir, Log: slog.New(slog.DiscardHandler)}
	if settings.Store, err = store.Open(dir, settings.Log); err != nil {
		return nil, nil, err
	}
	plan.Provenance.MaxSize = math.MaxInt64 // looking forgets nothing
	closeLog, err := openProvenance(&plan, &settings)
	if err != nil {
		return nil, nil, errors.Join(err, settings.Store.Close())
	}
	release = func() error {
		closeLog()
		return settings.Store.Close()
	}
	e, err := engine.New(&plan, settings)
	if err != nil {
		return nil, nil, errors.Join(err, release())
	}
	return stopped{e.Admin()}, release, nil
}

type stopped struct{ admin.Worker }

func (w stopped) Status(ctx context.Context) (admin.Status, error) {
	status, err := w.Worker.Status(ctx)
	for id := range status.Components {
		status.Components[id] = admin.Component{Phase: admin.Stopped}
	}
	return status, err
}
