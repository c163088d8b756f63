package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

const (
	startTimeout                    = 15 * time.Second
	firstStartRetry, lastStartRetry = 250 * time.Millisecond, 15 * time.Second
)

const componentsDir = "components"

// errDependency marks a failure to start that a service has already reported.
var errDependency = errors.New("it needs a service that has not started")

// An instance is the life of one processor or service.
type instance struct {
	component.Host
	engine  *Engine
	planned flow.Component
	// definition is nil for a funnel, a port and a disabled processor.
	definition *component.Definition
	onDemand   bool
	// elected marks a source that runs only while this worker is the primary.
	elected bool
	// verify lets a node check the settings against the flow around it.
	verify func(*component.Config) error

	// mu serialises attempts to start. value and repeats are set once ready is closed.
	mu      sync.Mutex
	lastErr error
	ready   chan struct{}
	value   any
	repeats bool

	board *board
	sent  counter
	// busy is in nanoseconds.
	busy atomic.Int64
}

func (e *Engine) newInstance(planned flow.Component) *instance {
	board := new(board)
	log := slog.New(postingHandler{e.Log.With("component", planned.Name).Handler(), board, e.mask})
	return &instance{
		Host: component.Host{
			ID: planned.ID, Name: planned.Name, Log: log, FindService: e.findService, Peers: e.Cluster,
			Dir: filepath.Join(e.Dir, componentsDir, url.QueryEscape(planned.ID)),
		},
		engine: e, planned: planned, ready: make(chan struct{}), board: board,
	}
}

func (i *instance) String() string {
	return fmt.Sprintf("%s (%s)", i.planned.Name, component.ShortType(i.planned.Type))
}

// define finds the definition, which may be newer than the one that made the plan.
func (i *instance) define() error {
	d, class := i.engine.Registry.Find(i.planned.Type)
	if i.planned.Definition != nil {
		d, class = i.planned.Definition, i.planned.Type
	}
	if d == nil {
		return fmt.Errorf("%s: this worker has no such type; use an image that includes it", i)
	}
	i.definition, i.planned.Properties = d, d.Migrated(class, i.planned.Properties)
	return nil
}

func (i *instance) isReady() bool {
	select {
	case <-i.ready:
		return true
	default:
		return false
	}
}

// await reports whether the instance started before ctx ended.
func (i *instance) await(ctx context.Context) bool {
	select {
	case <-i.ready:
		return true
	case <-ctx.Done():
		return false
	}
}

// start makes one attempt, unless the instance has started already.
func (i *instance) start(ctx context.Context) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.isReady() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if i.lastErr = guard(func() error { return i.open(ctx) }); i.lastErr != nil {
		return i.lastErr
	}
	if i.elected {
		i.discard(ctx) // this was only to learn early whether it can start
	}
	i.engine.mu.Lock()
	defer i.engine.mu.Unlock()
	i.engine.started = append(i.engine.started, i)
	close(i.ready)
	return nil
}

func (i *instance) open(ctx context.Context) (err error) {
	d := i.definition
	config := d.Configure(i.planned.Settings, &i.Host)
	if err := config.Problems().Err(); err != nil {
		return err
	}
	for name, value := range i.planned.Properties {
		if p := d.Describe(name); p != nil && p.Service != nil && config.Active(name) && value.Text != "" {
			if _, err := i.engine.findService(value.Text); err != nil {
				return err
			}
		}
	}
	if i.verify != nil {
		if err := i.verify(config); err != nil {
			return err
		}
	}
	value, err := construct(d, config)
	if err = errors.Join(config.Problems().Err(), err); err != nil {
		return err
	}
	if _, holds := value.(component.Holder); holds && !d.Serial {
		return errors.New("its definition must be Serial, because it holds FlowFiles")
	}
	if starter, ok := value.(component.Starter); ok {
		if err := starter.Start(ctx); err != nil {
			return err
		}
	}
	i.value, i.repeats = value, d.Repeats != nil && d.Repeats(config)
	return nil
}

func construct(d *component.Definition, config *component.Config) (any, error) {
	switch {
	case d.NewTransformer != nil:
		return d.NewTransformer(config)
	case d.NewProcessor != nil:
		return d.NewProcessor(config)
	case d.NewListener != nil:
		return d.NewListener(config)
	}
	return d.NewService(config)
}

// keepTrying calls start for as long as its fault may pass, and reports whether it succeeded.
func (i *instance) keepTrying(ctx context.Context, start func(context.Context) error) bool {
	for delay := firstStartRetry; sleep(ctx, delay); delay = min(2*delay, lastStartRetry) {
		var retry *component.RetryError
		switch err := start(ctx); {
		case err == nil:
			i.Log.Info("Started")
			return true
		case errors.Is(err, errDependency):
			delay = firstStartRetry
		case errors.As(err, &retry) || ctx.Err() != nil:
			i.Log.Warn("Cannot start yet, and will try again", "error", err)
		default:
			i.engine.fail(fmt.Errorf("%s: %w", i, err))
			return false
		}
	}
	return false
}

func (i *instance) stop(ctx context.Context) {
	if stopper, ok := i.value.(component.Stopper); ok {
		if err := guard(func() error { return stopper.Stop(ctx) }); err != nil {
			i.Log.Warn("Did not stop cleanly", "error", err)
		}
	}
}

func (e *Engine) findService(idOrName string) (any, error) {
	at := slices.IndexFunc(e.services, func(i *instance) bool { return i.ID == idOrName })
	if at < 0 {
		at = slices.IndexFunc(e.services, func(i *instance) bool { return i.planned.Name == idOrName })
	}
	if at < 0 {
		return nil, fmt.Errorf("the flow has no service %q", idOrName)
	}
	i := e.services[at]
	if i.onDemand && !i.isReady() {
		if err := i.start(e.working); err != nil {
			return nil, fmt.Errorf("%s: %w", i, err)
		}
	}
	if !i.isReady() {
		return nil, fmt.Errorf("%w: %s", errDependency, i)
	}
	return i.value, nil
}

// guard turns a component's panic into an error, so that one FlowFile cannot
// take the worker down.
func guard(call func() error) (err error) {
	defer recoverInto(&err)
	return call()
}

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = &panicError{cause, debug.Stack()}
	}
}

type panicError struct {
	cause any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprintf("panic: %v\n%s", e.cause, e.stack) }
