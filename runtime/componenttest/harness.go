// Package componenttest tests processors and services on the real engine and store.
//
//	h := componenttest.New(t, text.ReplaceText, map[string]string{"Replacement Value": "new"})
//	got := h.Run(componenttest.File{Content: "old"}).Contents("success")
package componenttest

import (
	"bytes"
	"log/slog"
	"slices"
	"sync"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/trial"
)

type (
	// File is a FlowFile held whole in memory.
	File = trial.File
	// Outputs holds FlowFiles by relationship.
	Outputs = trial.Outputs
)

// A Harness is one processor under test. It fails the test on any error but the
// processor's own, which shows in [Harness.Err] and [Harness.Log].
type Harness struct {
	t           testing.TB
	subject     trial.Subject
	definitions []*component.Definition
	trial       *trial.Trial
	log         lockedBuffer
	err         error
}

// An Option adds to a harness.
type Option func(*Harness)

// Service adds a service, which properties refer to by id.
func Service(id string, d *component.Definition, properties map[string]string) Option {
	return func(h *Harness) {
		h.subject.Services[id] = trial.Subject{Type: d.Type, Properties: properties}
		if !slices.Contains(h.definitions, d) {
			h.definitions = append(h.definitions, d)
		}
	}
}

// Annotation sets the processor's annotationData.
func Annotation(text string) Option { return func(h *Harness) { h.subject.Annotation = text } }

// Terminate leaves relationships unconnected.
func Terminate(relationships ...string) Option {
	return func(h *Harness) { h.subject.Terminated = relationships }
}

// New validates and starts a processor, until the test ends. One that may be a
// source or not is a source, unless the first call is a Run with inputs.
func New(t testing.TB, d *component.Definition, properties map[string]string, options ...Option) *Harness {
	t.Helper()
	h := &Harness{
		t: t, definitions: []*component.Definition{d},
		subject: trial.Subject{Type: d.Type, Properties: properties, Services: map[string]trial.Subject{}},
	}
	for _, option := range options {
		option(h)
	}
	if d.Input != component.InputAllowed {
		h.start(false)
	}
	return h
}

func (h *Harness) start(fed bool) {
	h.t.Helper()
	if h.trial != nil {
		return
	}
	log := slog.New(slog.NewTextHandler(&h.log, &slog.HandlerOptions{Level: slog.LevelDebug - 4}))
	var err error
	h.trial, err = trial.Start(h.t.Context(), component.NewRegistry(h.definitions...), h.subject, fed, log)
	h.must(err)
	h.t.Cleanup(func() {
		if err := h.trial.Close(); err != nil {
			h.t.Error(err)
		}
		if h.t.Failed() && h.Log() != "" {
			h.t.Logf("the processor's log:\n%.4000s", h.Log())
		}
	})
}

// Run queues the inputs and triggers the processor until it makes no more
// progress. It returns what has arrived since the last call.
func (h *Harness) Run(inputs ...File) Outputs {
	h.t.Helper()
	h.start(len(inputs) > 0)
	h.must(h.trial.Enqueue(inputs...))
	h.err = h.trial.Settle()
	return h.collect()
}

// Flush closes the processor's open bins, and returns what has arrived.
func (h *Harness) Flush() Outputs {
	h.t.Helper()
	h.err = h.trial.Flush()
	return h.collect()
}

// Restart replaces the processor with a new one on the same store.
func (h *Harness) Restart() {
	h.t.Helper()
	h.must(h.trial.Restart(h.t.Context()))
}

// Pending returns the number of inputs that were put back or are held.
func (h *Harness) Pending() int { return h.trial.Pending() }

// Err returns the error that the processor's last trigger ended with.
func (h *Harness) Err() error { return h.err }

// Log returns all that has been logged.
func (h *Harness) Log() string { return h.log.String() }

func (h *Harness) collect() Outputs {
	h.t.Helper()
	outputs, err := h.trial.Collect()
	h.must(err)
	return outputs
}

func (h *Harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Problems returns what validation says of a processor's or a service's settings.
func Problems(d *component.Definition, properties map[string]string) component.Problems {
	return trial.Validate(d, trial.Subject{Type: d.Type, Properties: properties})
}

// NewService makes a service that needs no other and no host, from the names
// and values of its properties in turn.
func NewService[T any](t testing.TB, d *component.Definition, properties ...string) T {
	t.Helper()
	settings := component.Settings{Properties: component.Properties{}}
	for pair := range slices.Chunk(properties, 2) {
		settings.Properties.Set(pair[0], pair[1])
	}
	service, err := d.NewService(d.Configure(settings, &component.Host{}))
	if err != nil {
		t.Fatal(err)
	}
	return service.(T)
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
