package listing

import (
	"context"
	"errors"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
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
	// Row is Describe for a Record Writer. It gives a value for each field of Schema.
	Row    func(context.Context, Entry[T]) ([]record.Value, error)
	Schema *record.Schema
	// Attributes are set on each FlowFile of records.
	Attributes map[string]string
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
	// writer is nil when each entry gets its own FlowFile.
	writer record.WriterFactory
}

// New returns a List processor, whose definition must be Serial and have
// [WriterProperty] and the relationship success.
func New[T any](c *component.Config, source Source[T], options Options) component.Processor {
	return &lister[T]{
		Source: source, Options: options, pending: backlog[T]{limit: maxBacklog},
		writer: component.Service[record.WriterFactory](c, "Record Writer"),
	}
}

func (l *lister[T]) Trigger(ctx context.Context, s component.Session) error {
	advanced := false
	s.AfterRollback(func() {
		// What was taken without being stored has to be found again.
		if l.pending.entries = nil; advanced {
			l.listed, l.saved = nil, ""
		}
	})
	stored := l.saved
	if !l.untracked {
		stored, _ = s.State(l.Scope).Get(stateKey)
	}
	var err error
	switch {
	case !l.untracked && (stored != l.saved || stored == ""):
		err = l.resume(ctx, stored, s.State(l.Scope))
	case len(l.pending.entries) == 0:
		err = l.scan(ctx, l.isListed)
	}
	if err != nil {
		return component.Retry(err)
	}

	before := len(l.listed)
	err = l.emit(ctx, s)
	if advanced = len(l.listed) > before; err != nil {
		return component.Retry(err)
	}
	if len(l.pending.entries) > 0 || l.pending.more && advanced {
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

func (l *lister[T]) isListed(_ string, m mark) bool {
	_, found := slices.BinarySearchFunc(l.listed, m, mark.compare)
	return found
}

// resume is the scan of a lister that knows only the stored state.
func (l *lister[T]) resume(ctx context.Context, stored string, state component.State) error {
	last, err := readSummary(l.Location, stored)
	if err != nil {
		return err
	}
	if last == nil {
		if fromNiFi, err := inherit(state); err != nil {
			return err
		} else if fromNiFi != nil {
			return l.scan(ctx, fromNiFi.covers)
		}
		start := time.Now().Add(-l.firstWindow).UnixMilli()
		return l.scan(ctx, func(_ string, m mark) bool { return l.firstWindow > 0 && m.modified < start })
	}
	if err := l.scan(ctx, func(_ string, m mark) bool { return last.mayHold(m) }); err != nil {
		return err
	}
	assumed := len(l.listed)
	if l.listed = last.confirm(l.listed); len(l.listed) < assumed {
		return l.scan(ctx, l.isListed)
	}
	return nil
}

// scan sorts the source's entries into listed and pending, and so forgets those that are gone.
func (l *lister[T]) scan(ctx context.Context, isListed func(key string, m mark) bool) error {
	listed := make([]mark, 0, len(l.listed))
	l.pending.entries, l.pending.more = nil, false
	err := l.Scan(ctx, func(e Entry[T]) {
		if m := e.mark(); isListed(e.Key, m) {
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
	if l.writer != nil {
		return l.emitRecords(ctx, s)
	}
	return l.take(batchEntries, func(e Entry[T]) error {
		f := component.NewFlowFile()
		err := l.Describe(ctx, e, f)
		if err == nil {
			s.Transfer(f, "success")
		}
		return err
	})
}

// take moves up to limit entries from pending to listed, unless output fails.
func (l *lister[T]) take(limit int, output func(Entry[T]) error) error {
	var marks []mark
	n := 0
	for started := time.Now(); n < min(len(l.pending.entries), limit) && time.Since(started) < batchTime; n++ {
		if err := output(l.pending.entries[n]); err == nil {
			marks = append(marks, l.pending.entries[n].mark())
		} else if !errors.Is(err, ErrSkip) {
			return err
		}
	}
	l.pending.drop(n)
	l.listed = append(l.listed, marks...)
	slices.SortFunc(l.listed, mark.compare)
	return nil
}
