package listing

import (
	"context"
	"errors"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
)

const (
	stateKey = "listing"
	// A session ends after batchEntries or batchTime, and commits the state.
	batchEntries = 10_000
	batchTime    = 5 * time.Second
	// maxBacklog new entries are held at once. Any more take another scan.
	maxBacklog = 100_000
	// The state names this many entries, at 11 bytes each, and spends 11 KB on the rest.
	namedInCluster, namedLocally = 5_000, 250_000
)

// ErrSkip passes over an entry for now. It is offered again by the next scan that finds it.
var ErrSkip = errors.New("the entry is passed over")

// A Source is the part of a List processor that is its own.
type Source[T any] struct {
	Scan Scan[T]
	// Describe sets the attributes of an entry's FlowFile, or returns [ErrSkip].
	Describe func(context.Context, Entry[T], *component.FlowFile) error
}

// Options say how a listing is tracked.
type Options struct {
	// Location names what is listed. Tracking starts afresh when it changes.
	Location string
	Scope    component.Scope

	untracked   bool
	firstWindow time.Duration
}

type lister[T any] struct {
	Source[T]
	Options
	// listed is sorted. It is good for as long as the stored state equals saved;
	// otherwise another worker has listed, or the state was cleared.
	listed  []mark
	saved   string
	pending backlog[T]
}

// New returns a List processor, whose definition must be Serial and have the
// relationship success.
func New[T any](source Source[T], options Options) component.Processor {
	return &lister[T]{Source: source, Options: options, pending: backlog[T]{limit: maxBacklog, order: oldestFirst[T]}}
}

func (l *lister[T]) Trigger(ctx context.Context, s component.Session) error {
	s.AfterRollback(func() { l.pending.entries = nil })
	stored := l.saved
	if !l.untracked {
		stored, _ = s.State(l.Scope).Get(stateKey)
	}
	var err error
	switch {
	case !l.untracked && (stored != l.saved || stored == ""):
		err = l.resume(ctx, stored)
	case len(l.pending.entries) == 0:
		err = l.scan(ctx, l.isListed)
	}
	if err != nil {
		return component.Retry(err)
	}

	before := len(l.listed)
	if err := l.emit(ctx, s); err != nil {
		return component.Retry(err)
	}
	if len(l.pending.entries) > 0 || l.pending.more && len(l.listed) > before {
		s.Continue()
	} else if l.untracked {
		l.listed = nil
	}
	if l.untracked {
		return nil
	}
	named := namedLocally
	if l.Scope == component.Cluster {
		named = namedInCluster
	}
	if l.saved = summarize(l.Location, l.listed, named); l.saved != stored {
		s.State(l.Scope).Set(stateKey, l.saved)
	}
	return nil
}

func (l *lister[T]) isListed(m mark) bool {
	_, found := slices.BinarySearchFunc(l.listed, m, mark.compare)
	return found
}

// resume is the scan of a lister that knows only the stored state.
func (l *lister[T]) resume(ctx context.Context, stored string) error {
	last, err := readSummary(l.Location, stored)
	if err != nil {
		return err
	}
	if last == nil {
		start := time.Now().Add(-l.firstWindow).UnixMilli()
		return l.scan(ctx, func(m mark) bool { return l.firstWindow > 0 && m.modified < start })
	}
	if err := l.scan(ctx, last.mayHold); err != nil {
		return err
	}
	assumed := len(l.listed)
	if l.listed = last.confirm(l.listed); len(l.listed) < assumed {
		return l.scan(ctx, l.isListed)
	}
	return nil
}

// scan sorts the source's entries into listed and pending, and so forgets those that are gone.
func (l *lister[T]) scan(ctx context.Context, isListed func(mark) bool) error {
	listed := make([]mark, 0, len(l.listed))
	l.pending.entries, l.pending.more = nil, false
	err := l.Scan(ctx, func(e Entry[T]) {
		if m := e.mark(); isListed(m) {
			listed = append(listed, m)
		} else {
			l.pending.add(e)
		}
	})
	if err != nil {
		return err
	}
	slices.SortFunc(listed, mark.compare)
	l.listed = listed
	l.pending.trim()
	return nil
}

// emit transfers one batch of the pending entries.
func (l *lister[T]) emit(ctx context.Context, s component.Session) error {
	var marks []mark
	n := 0
	for started := time.Now(); n < min(len(l.pending.entries), batchEntries) && time.Since(started) < batchTime; n++ {
		e, f := l.pending.entries[n], component.NewFlowFile()
		if err := l.Describe(ctx, e, f); errors.Is(err, ErrSkip) {
			continue
		} else if err != nil {
			return err
		}
		s.Transfer(f, "success")
		marks = append(marks, e.mark())
	}
	l.pending.drop(n)
	l.listed = append(l.listed, marks...)
	slices.SortFunc(l.listed, mark.compare)
	return nil
}
