package python

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"millrace.dev/millrace/runtime/component"
)

// maxDeaths is how many processes in a row one FlowFile may end before it is
// taken to be the cause. The first may have ended for reasons of its own.
const maxDeaths = 2

// A pool is the processes of one processor: as many as it has had tasks at once.
type pool struct {
	*settings
	program       *program
	class         *class
	relationships []component.Relationship

	mu   sync.Mutex
	idle []*process
}

func newPool(prog *program, c *class, properties []component.Property, config *component.Config) *pool {
	return &pool{settings: newSettings(properties, config), program: prog, class: c, relationships: config.Relationships()}
}

// Start starts the first process, so that code which cannot run stops the worker.
func (pl *pool) Start(ctx context.Context) error {
	// Loading a model may well take longer than the engine allows a component.
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			cancel()
		}
	})()
	c := pl.newCall(patient, nil)
	p, err := pl.launch(c, pl.class.Validates)
	if err != nil {
		return c.blame(err)
	}
	pl.put(p)
	return nil
}

// Stop calls onStopped in each process, and ends it.
func (pl *pool) Stop(ctx context.Context) error {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	var errs []error
	for _, p := range pl.idle {
		if p.usable() {
			_, _, err := p.request(pl.newCall(ctx, nil), pl.program.timeout(), operation{"stop"})
			errs = append(errs, err)
		}
		p.close()
	}
	pl.idle = nil
	return errors.Join(errs...)
}

func (pl *pool) newCall(ctx context.Context, s component.Session) *call {
	return &call{ctx: ctx, settings: pl.settings, session: s}
}

// launch returns a new process that has been through onScheduled.
func (pl *pool) launch(c *call, validate bool) (*process, error) {
	p, _, err := pl.program.launch(c.ctx, pl.config.ID, pl.config.Log)
	if err != nil {
		return nil, err
	}
	var problems component.Problems
	if validate {
		problems, err = pl.validate(p, c)
	}
	if err == nil && problems == nil {
		request := contextRequest{Op: "schedule", Name: pl.config.Name, Settings: pl.values}
		_, _, err = p.request(c, max(pl.program.timeout(), startTimeout), request)
	}
	if e, raised := errors.AsType[*exception](err); raised {
		pl.config.Log.Error("The processor cannot start", "error", e)
		if e.Outage {
			c.passing = e
		}
	}
	if err = errors.Join(problems.Err(), pl.program.explain(err)); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// get returns a process for the caller alone, who must put it back.
func (pl *pool) get(c *call) (*process, error) {
	pl.mu.Lock()
	var p *process
	if last := len(pl.idle) - 1; last >= 0 {
		p, pl.idle = pl.idle[last], pl.idle[:last]
	}
	pl.mu.Unlock()
	if p != nil && p.usable() {
		return p, nil
	}
	if p != nil {
		pl.config.Log.Warn("Starting Python again", "error", p.died())
		p.close()
	}
	p, err := pl.launch(c, false)
	return p, component.Retry(err)
}

func (pl *pool) put(p *process) {
	if p.broken {
		p.close()
		return
	}
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.idle = append(pl.idle, p)
}

// survive decides about the FlowFile that was in progress when err happened, for
// the nth time in a row. It returns nil if that is to be tried again at once,
// and otherwise the error with which to fail it.
func (pl *pool) survive(c *call, err error, n int) error {
	_, died := errors.AsType[*death](err)
	switch {
	case !died || c.ctx.Err() != nil:
		return err
	case n < maxDeaths:
		pl.config.Log.Warn("Starting Python again", "error", err)
		return nil
	}
	err = fmt.Errorf("%w, in each of %d attempts at this FlowFile", err, n)
	// The code did not choose failure, so a flow that drops failures keeps this one.
	if !c.session.Connected(failure) {
		return component.Retry(err)
	}
	return err
}

func (pl *pool) checkRelationship(name string) error {
	if !slices.ContainsFunc(pl.relationships, func(r component.Relationship) bool { return r.Name == name }) {
		// Like a crash, this is no verdict on the FlowFile.
		return component.Retry(fmt.Errorf("the result names the relationship %q, which getRelationships does not return", name))
	}
	return nil
}

// setAttributes sets them in a fixed order.
func setAttributes(f *component.FlowFile, attributes map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		f.Set(key, attributes[key])
	}
}
