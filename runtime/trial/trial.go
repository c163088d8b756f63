// Package trial runs one processor by itself on the real engine and store, for
// `millrace try` and for components' tests, or a whole plan for `millrace test`.
package trial

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/store"
)

// A Subject is a processor's or a service's type and settings.
type Subject struct {
	Type       string            `json:"type"`
	Properties map[string]string `json:"properties,omitempty"`
	Annotation string            `json:"annotationData,omitempty"`
	// Terminated lists the relationships to leave unconnected.
	Terminated []string `json:"autoTerminate,omitempty"`
	// Services are those that the properties may refer to, by identifier.
	Services map[string]Subject `json:"services,omitempty"`
}

// A File is a FlowFile held whole in memory.
type File struct {
	Attributes map[string]string `json:"attributes"`
	Content    string            `json:"content"`
}

// Outputs holds FlowFiles by relationship. One with none is absent.
type Outputs map[string][]File

// Contents returns the content of each of a relationship's FlowFiles.
func (o Outputs) Contents(relationship string) (contents []string) {
	for _, f := range o[relationship] {
		contents = append(contents, f.Content)
	}
	return contents
}

// An InvalidError says that a subject's settings were refused.
type InvalidError struct{ Problems component.Problems }

func (e *InvalidError) Error() string { return e.Problems.Err().Error() }

// A Trial is a started processor with a queue before it and after each relationship.
type Trial struct {
	// Warnings are the problems with the settings that did not stop the trial.
	Warnings component.Problems

	plan    *flow.Plan
	options engine.Options
	engine  *engine.Engine
	stepper *engine.Stepper
}

const (
	subjectID = "processor"
	feedID    = "feed"
	drainID   = "drain"
	inputID   = "in"
	outPrefix = "out/"
)

// Start validates and starts a processor. fed says whether it is to be given
// input, which matters to one that can also be a source. The caller must Close it.
func Start(ctx context.Context, registry *component.Registry, subject Subject, fed bool, log *slog.Logger) (*Trial, error) {
	plan, problems := compile(registry, subject, fed)
	if problems.HasErrors() {
		return nil, &InvalidError{problems}
	}
	t, err := newTrial(registry, plan, log)
	if err != nil {
		return nil, err
	}
	t.Warnings = problems
	if err := t.start(ctx); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func newTrial(registry *component.Registry, plan *flow.Plan, log *slog.Logger) (*Trial, error) {
	dir, err := os.MkdirTemp("", "millrace-try-")
	return &Trial{plan: plan, options: engine.Options{Registry: registry, Dir: dir, Log: log}}, err
}

func (t *Trial) start(ctx context.Context) error {
	if err := t.open(); err != nil {
		return err
	}
	t.stepper = t.engine.Stepper(subjectID)
	return t.engine.Start(ctx)
}

func (t *Trial) open() error {
	fs, err := store.OpenDir(t.options.Dir)
	if err != nil {
		return err
	}
	if t.options.Store, err = store.Open(fs, t.options.Log); err != nil {
		return err
	}
	t.engine, err = engine.New(t.plan, t.options)
	return err
}

func (t *Trial) shut() (err error) {
	if t.stepper != nil {
		t.stepper.Finish()
	}
	if t.engine != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
		defer cancel()
		err = t.engine.Stop(ctx)
	}
	if t.options.Store != nil {
		err = errors.Join(err, t.options.Store.Close())
	}
	t.engine, t.stepper, t.options.Store = nil, nil, nil
	return err
}

// Close stops the processor and deletes its data.
func (t *Trial) Close() error { return errors.Join(t.shut(), os.RemoveAll(t.options.Dir)) }

// Restart stops the processor and starts a new one on the same store.
func (t *Trial) Restart(ctx context.Context) error {
	if err := t.shut(); err != nil {
		return err
	}
	return t.start(ctx)
}

// Replace is Restart with another subject, which finds the state and the services' data as they were left.
func (t *Trial) Replace(ctx context.Context, subject Subject, fed bool) error {
	plan, problems := compile(t.options.Registry, subject, fed)
	if problems.HasErrors() {
		return &InvalidError{problems}
	}
	t.plan, t.Warnings = plan, problems
	return t.Restart(ctx)
}

// Enqueue puts FlowFiles in the processor's queue.
func (t *Trial) Enqueue(files ...File) error { return t.enqueue(inputID, files) }

func (t *Trial) enqueue(connection string, files []File) error {
	s := t.options.Store
	var tx store.Tx
	for _, file := range files {
		w, content, err := s.Copy(component.ContentOf([]byte(file.Content)), true)
		defer w.Release()
		if err != nil {
			return err
		}
		f := component.NewFlowFile()
		f.Content = content
		for _, key := range slices.Sorted(maps.Keys(file.Attributes)) {
			f.Set(key, file.Attributes[key])
		}
		tx.Add(s.Queue(connection), &store.Entry{FlowFile: *f})
	}
	return s.Commit(&tx)
}

// Settle triggers the processor until it makes no more progress, and returns
// the error, if any, that its last trigger ended with.
func (t *Trial) Settle() error { return t.stepper.Settle() }

// Flush closes the processor's open bins.
func (t *Trial) Flush() error { return t.stepper.Flush() }

// Pending returns the number of inputs that are queued or held.
func (t *Trial) Pending() int { return int(t.options.Store.Queue(inputID).Len()) + t.stepper.Held() }

// Collect takes what has reached each relationship.
func (t *Trial) Collect() (Outputs, error) {
	outputs := Outputs{}
	for _, c := range t.plan.Connections {
		if c.From != subjectID {
			continue
		}
		files, err := t.take(c.ID)
		if err != nil {
			return nil, err
		}
		if len(files) > 0 {
			outputs[c.Relationships[0]] = files
		}
	}
	return outputs, nil
}

// take empties a connection's queue.
func (t *Trial) take(connection string) (files []File, err error) {
	var entries []*store.Entry
	// One take is bounded in memory, so a deep queue needs several.
	for q := t.options.Store.Queue(connection); q.Len() > 0; {
		if entries, err = q.Take(entries, math.MaxInt, store.Never); err != nil {
			return nil, err
		}
	}
	var tx store.Tx
	for _, e := range entries {
		content, err := e.Content.Bytes()
		if err != nil {
			return nil, err
		}
		files = append(files, File{maps.Collect(e.All()), string(content)})
		tx.Remove(e)
	}
	return files, t.options.Store.Commit(&tx)
}
