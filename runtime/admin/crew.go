package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/provenance"
)

// A Crew is a flow's workers, by name. Its methods ask them all at once. When
// only some answer, the result holds what those said, and the error names the rest.
type Crew map[string]Worker

// Names returns the workers' names, in order.
func (c Crew) Names() []string {
	return slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
}

// Ask returns the answer of each worker that gives one. [ErrNotFound] counts only
// if no worker answers, since in a roll they differ in what they have.
func Ask[T any](c Crew, question func(Worker) (T, error)) (map[string]T, error) {
	names := c.Names()
	results, errs := make([]T, len(names)), make([]error, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() { results[i], errs[i] = question(c[name]) })
	}
	group.Wait()
	answers := map[string]T{}
	var failed, missing error
	for i, name := range names {
		switch err := errs[i]; {
		case err == nil:
			answers[name] = results[i]
		case errors.Is(err, ErrNotFound):
			missing = err
		default:
			failed = errors.Join(failed, fmt.Errorf("%s: %w", name, err))
		}
	}
	if failed == nil && len(answers) == 0 {
		failed = cmp.Or(missing, errNoWorkers)
	}
	return answers, failed
}

var errNoWorkers = errors.New("the flow has no running worker")

// Outline returns that of the first worker to answer, in order. It fails only if none does.
func (c Crew) Outline(ctx context.Context) (*flow.Plan, error) {
	var errs error
	for _, name := range c.Names() {
		plan, err := c[name].Outline(ctx)
		if err == nil {
			return plan, nil
		}
		errs = errors.Join(errs, fmt.Errorf("%s: %w", name, err))
	}
	return nil, cmp.Or(errs, errNoWorkers)
}

// Status returns the sum of the workers'.
func (c Crew) Status(ctx context.Context) (Status, error) {
	answers, err := Ask(c, func(w Worker) (Status, error) { return w.Status(ctx) })
	return Sum(answers), err
}

// Queue lists a selection, the longest waiting first.
func (c Crew) Queue(ctx context.Context, s Selection) ([]FlowFile, error) {
	answers, err := Ask(c, func(w Worker) ([]FlowFile, error) { return w.Queue(ctx, s) })
	files := []FlowFile{}
	for _, name := range c.Names() {
		for _, f := range answers[name] {
			f.Worker = name
			files = append(files, f)
		}
	}
	slices.SortStableFunc(files, func(a, b FlowFile) int { return a.Queued.Compare(b.Queued) })
	return files[:min(len(files), cmp.Or(max(s.Limit, 0), MaxListed))], err
}

// Events searches the provenance, and returns the newest first.
func (c Crew) Events(ctx context.Context, q provenance.Query) ([]provenance.Event, error) {
	answers, err := Ask(c, func(w Worker) ([]provenance.Event, error) { return w.Events(ctx, q) })
	events := []provenance.Event{}
	for name, found := range answers {
		for _, e := range found {
			e.Worker = name
			events = append(events, e)
		}
	}
	slices.SortFunc(events, func(a, b provenance.Event) int { return inOrder(b, a) })
	return events[:min(len(events), q.Most())], err
}

func inOrder(a, b provenance.Event) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Worker, b.Worker), cmp.Compare(a.Sequence, b.Sequence))
}

// A Lineage is the story of a FlowFile, with its ancestors and descendants but not its siblings.
type Lineage struct {
	// Events are oldest first. A parent that has none was left out, or is no longer recorded.
	Events []provenance.Event `json:"events"`
	// Partial says that there were too many relatives to follow them all.
	Partial bool `json:"partial,omitempty"`
}

// A lineage follows up to maxRelatives in each generation, for up to maxGenerations each way.
const maxRelatives, maxGenerations = 100, 32

// Lineage traces a FlowFile, from worker to worker if need be.
func (c Crew) Lineage(ctx context.Context, id uuid.UUID) (l Lineage, err error) {
	search := func(q provenance.Query) []provenance.Event {
		events, failed := c.Events(ctx, q)
		err, l.Partial = cmp.Or(err, failed), l.Partial || len(events) == q.Most()
		return events
	}
	seen := map[uuid.UUID]bool{id: true}
	follow := func(generation []uuid.UUID, relatives ...uuid.UUID) []uuid.UUID {
		for _, relative := range relatives {
			if len(generation) == maxRelatives {
				l.Partial = true
			} else if !seen[relative] {
				seen[relative], generation = true, append(generation, relative)
			}
		}
		return generation
	}

	var descendants []uuid.UUID
	ancestors, parents := []uuid.UUID{id}, []uuid.UUID{id}
	for range maxGenerations {
		if len(ancestors) > 0 {
			events := search(provenance.Query{IDs: ancestors, Limit: provenance.MaxLimit})
			l.Events, ancestors = append(l.Events, events...), nil
			for _, e := range events {
				l.Partial = l.Partial || e.MoreParents > 0
				ancestors = follow(ancestors, e.Parents...)
			}
		}
		if len(parents) > 0 {
			births := search(provenance.Query{Parents: parents, Limit: maxRelatives + 1})
			parents = nil
			for _, e := range births {
				// The birth is kept from this search, which lists the parent that it was found by.
				if n := len(parents); len(follow(parents, e.ID)) > n {
					parents, l.Events = append(parents, e.ID), append(l.Events, e)
				}
			}
			descendants = append(descendants, parents...)
		}
	}
	l.Partial = l.Partial || len(ancestors)+len(parents) > 0
	if len(descendants) > 0 {
		later := search(provenance.Query{IDs: descendants, Limit: provenance.MaxLimit})
		l.Events = append(l.Events, slices.DeleteFunc(later, func(e provenance.Event) bool { return len(e.Parents) > 0 })...)
	}
	slices.SortFunc(l.Events, inOrder)
	return l, err
}
