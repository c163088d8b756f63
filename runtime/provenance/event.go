// Package provenance records what happened to each FlowFile, and finds it again.
//
// A commit encodes its events as one batch, which holds little more than the
// attributes that it changed. Batches are appended to numbered files and
// never synced, and the oldest file goes when the log is too large or too old.
// There is no index: a search scans.
package provenance

import (
	"time"

	"github.com/google/uuid"
)

// A Kind says what an event did to its FlowFile.
type Kind string

// The kinds of event.
const (
	// Create is a FlowFile with no parent entering the flow.
	Create Kind = "CREATE"
	// Fork is a FlowFile being made from one parent, and Join from several.
	Fork Kind = "FORK"
	Join Kind = "JOIN"
	// Clone is the copy that each further connection of a relationship gets.
	Clone Kind = "CLONE"
	// Route is a FlowFile passing through a processor, changed or not.
	Route Kind = "ROUTE"
	// Drop is a FlowFile's end at a processor: a sink has sent it, or nothing wants it.
	Drop Kind = "DROP"
	// Expire and Purge are its end in a queue, by age and by request.
	Expire Kind = "EXPIRE"
	Purge  Kind = "PURGE"
)

// An Event is one step of one FlowFile.
type Event struct {
	// Worker is set by whoever gathers the events of several.
	Worker string    `json:"worker,omitempty"`
	Time   time.Time `json:"time"`
	// Sequence orders one worker's events.
	Sequence int64     `json:"sequence"`
	Kind     Kind      `json:"kind"`
	ID       uuid.UUID `json:"id"`
	// Parents is set for a Fork, Join or Clone.
	Parents []uuid.UUID `json:"parents,omitempty"`
	// MoreParents counts those of a large Join that are not listed.
	MoreParents int `json:"moreParents,omitempty"`
	// Component is the id of the node, or for Expire and Purge of the connection. Name is what it was called then.
	Component    string `json:"component"`
	Name         string `json:"name"`
	Relationship string `json:"relationship,omitempty"`
	// Ended says that the FlowFile went no further.
	Ended bool `json:"ended,omitempty"`
	// Size and Attributes are as the step left them.
	Size           int64             `json:"size"`
	Attributes     map[string]string `json:"attributes"`
	ContentChanged bool              `json:"contentChanged,omitempty"`
	// Incomplete says that attributes are missing, because the events that set them are no longer kept.
	Incomplete bool `json:"incomplete,omitempty"`
	// Changes are from the FlowFile as it came, or from its parent. They are sorted by key.
	Changes []Change `json:"changes,omitempty"`
}

// A Change is what a step did to an attribute. A nil side means that it was not set.
type Change struct {
	Key    string  `json:"key"`
	Before *string `json:"before"`
	After  *string `json:"after"`
}

// A Query finds the events that meet all its conditions. The zero value finds the latest.
type Query struct {
	// IDs finds the events of these FlowFiles, and Parents the making of their children.
	IDs     []uuid.UUID `json:"ids,omitempty"`
	Parents []uuid.UUID `json:"parents,omitempty"`
	// Attributes must each have this value, in which * stands for any text.
	Attributes map[string]string `json:"attributes,omitempty"`
	// Component is an id.
	Component string    `json:"component,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	// Limit keeps the newest so many. It is [DefaultLimit] if 0, and [MaxLimit] at most.
	Limit int `json:"limit,omitempty"`
}

// The bounds of a query's result.
const (
	DefaultLimit = 100
	MaxLimit     = 10_000
)

// Most returns the number of events that q may find.
func (q Query) Most() int {
	if q.Limit <= 0 {
		return DefaultLimit
	}
	return min(q.Limit, MaxLimit)
}
