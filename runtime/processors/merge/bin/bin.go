// Package bin gathers FlowFiles into bins for the processors that merge them.
//
// A [Packer] is the whole of such a processor but for two functions: one says
// which group a FlowFile belongs to, and the other merges a bin. A bin closes at
// once when it is full. One that has only reached its minimum stays open for as
// long as FlowFiles are queued, and a moment longer in case more are on their
// way. Age, and the limit on the number of bins, close the rest.
//
// When defragmenting, a bin is one set of fragments with each index once, and is
// full at the set's fragment.count. A repeated index starts another set.
package bin

import (
	"time"

	"millrace.dev/millrace/runtime/component"
)

// Limits say when a bin closes. A zero maximum means that there is none.
type Limits struct {
	MinEntries, MaxEntries int
	MinSize, MaxSize       int64
	MaxAge                 time.Duration
	MaxBins                int
	// Defragment replaces the limits on entries and size with the fragment attributes.
	Defragment bool
	// KeepArrival leaves fragments in the order in which they came. They then need no index.
	KeepArrival bool
}

// A Place says where a FlowFile goes.
type Place struct {
	// Group is shared by the FlowFiles that may be merged together.
	Group string
	// Entries is how many the FlowFile counts as.
	Entries int
	// EndsBefore closes the group's open bin first. EndsAfter closes the bin
	// that the FlowFile joins.
	EndsBefore, EndsAfter bool
}

// GroupBy returns the group of the FlowFiles that have the same value as f for
// an attribute. Those that lack it are the group "".
func GroupBy(f *component.FlowFile, attribute string) string {
	value, ok := f.Attribute(attribute)
	if ok && value == "" {
		return "\x00"
	}
	return value
}

// A Reason says why a bin closed, as the merge.reason attribute does.
type Reason string

// The reasons.
const (
	MaxBytes   Reason = "MAX_BYTES_THRESHOLD_REACHED"
	MaxEntries Reason = "MAX_ENTRIES_THRESHOLD_REACHED"
	Minimum    Reason = "MIN_THRESHOLDS_REACHED"
	Timeout    Reason = "TIMEOUT"
	Evicted    Reason = "BIN_MANAGER_FULL"
	Terminated Reason = "BIN_TERMINATION_SIGNAL"
	// Oversized is for a FlowFile that is too large for any bin, and goes alone.
	Oversized Reason = "UNSET"
)

// A Bin is some FlowFiles of one group.
type Bin struct {
	// Files are in the order of their arrival or, for fragments, their indexes.
	Files  []*component.FlowFile
	Opened time.Time
	// Reason is empty while the bin is open.
	Reason Reason

	// Entries is how many the Files count as.
	Entries int

	group                  string
	minEntries, maxEntries int
	size                   int64
	// refusals counts the FlowFiles in a row that did not fit.
	refusals int
	// The first held Files are held, and the first spilled take no memory for content.
	held, spilled int
	// The first folded Files are done with folding.
	folded int
	// inMemory is the size of the content that the other held ones have in memory.
	inMemory int64

	indexes map[string]struct{}
	// repeatedAt is set if the group has been merged already, to the time at
	// which that was found or the latest FlowFile came.
	repeatedAt time.Time
}
