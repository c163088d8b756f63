// Package admin is the way to look into a running flow, and to put it right.
//
// A [Worker] is one process's share of a flow. The engine implements it, [Serve]
// offers it on a Unix socket, and a [Client] is the same interface from outside.
// It shows FlowFiles, so it is never on a network: the way into a pod is
// `kubectl exec`, which Kubernetes authorizes. A [Crew] joins the answers of all
// of a flow's workers.
//
// Sensitive values are masked in every answer but the content of an export. Names, attributes and
// messages are otherwise the users' own text, and must be shown as text.
package admin

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/provenance"
)

// A Worker answers for one worker. Components and connections are named by id.
type Worker interface {
	// Outline returns the plan with no settings or code.
	Outline(ctx context.Context) (*flow.Plan, error)
	Status(ctx context.Context) (Status, error)

	// Queue lists FlowFiles in their order of arrival, those being worked on included.
	Queue(ctx context.Context, s Selection) ([]FlowFile, error)
	// Content reads the first FlowFile of a selection. Closing it early is fine.
	Content(ctx context.Context, s Selection) (io.ReadCloser, error)
	// Export reads a selection as a tar archive: ID.json, a [FlowFile], and then ID, its content.
	Export(ctx context.Context, s Selection) (io.ReadCloser, error)
	// Retry ends the penalties of a selection, and Purge discards it. They leave out
	// what a processor has in hand, and return the number of FlowFiles.
	Retry(ctx context.Context, s Selection) (int64, error)
	Purge(ctx context.Context, s Selection) (int64, error)

	// Events searches the provenance, and returns the newest first.
	Events(ctx context.Context, q provenance.Query) ([]provenance.Event, error)

	State(ctx context.Context, component string) (State, error)
	// ChangeState returns once the change is on disk and, if need be, in the cluster.
	ChangeState(ctx context.Context, c StateChange) error
}

// ErrNotFound is wrapped by the error for a component, connection or FlowFile that the worker does not have.
var ErrNotFound = errors.New("not found")

// A Selection is some of a connection's FlowFiles.
type Selection struct {
	Connection string `json:"connection"`
	// ID, unless it is zero, selects one.
	ID uuid.UUID `json:"id,omitzero"`
	// Limit bounds a listing, which has at most [MaxListed].
	Limit int `json:"limit,omitempty"`
}

// MaxListed is the length of the longest listing.
const MaxListed = 10_000

// A FlowFile is one that is in a queue.
type FlowFile struct {
	// Worker is set by a [Crew].
	Worker     string            `json:"worker,omitempty"`
	ID         uuid.UUID         `json:"id"`
	Size       int64             `json:"size"`
	Attributes map[string]string `json:"attributes"`
	// Queued is when it began to wait for this processor, and Created when it entered the flow.
	Queued  time.Time `json:"queued"`
	Created time.Time `json:"created"`
	// PenalizedUntil is zero unless it is waiting out a penalty.
	PenalizedUntil time.Time `json:"penalizedUntil,omitzero"`
	Attempts       int       `json:"attempts,omitempty"`
}

// State is what a component remembers: on this worker, and for the whole flow.
type State struct {
	Local   map[string]string `json:"local"`
	Cluster map[string]string `json:"cluster"`
}

// A StateChange changes one scope of a component's state, all at once.
type StateChange struct {
	Component string `json:"component"`
	Cluster   bool   `json:"cluster,omitempty"`
	// Clear removes every key, and Remove some, before Set is applied.
	Clear  bool              `json:"clear,omitempty"`
	Remove []string          `json:"remove,omitempty"`
	Set    map[string]string `json:"set,omitempty"`
}
