package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

const (
	// pushInterval bounds the writes to the cluster's state, and so also the work
	// that another primary repeats after this one is killed.
	pushInterval = time.Second
	// baseOwner keeps, for each replica, a digest of the cluster's copy that it descends from.
	baseOwner = "base"
)

// A replica is this worker's copy of one owner's cluster state.
//
// Sessions change it in the same record as their FlowFiles, and it is pushed to
// the cluster once that is on disk. So the cluster's copy is never ahead of the
// data, and going back to it can repeat work but never skip any. While the
// cluster's copy is the one that the replica descends from, the replica wins;
// once anyone else has changed it, that wins.
type replica struct {
	owner string
	set   *replicaSet
	// current: it has been compared with the cluster's copy. dirty: it may be ahead.
	current, dirty atomic.Bool
	// offered is the digest of the last push, which may have arrived though it failed.
	offered string
}

// A replicaSet is the replicas that are pushed together.
type replicaSet struct {
	engine    *Engine
	asPrimary bool
	changed   chan struct{}
	faults    reporter

	// mu keeps pulls and pushes apart.
	mu       sync.Mutex
	replicas []*replica
}

func (e *Engine) newReplicaSet(asPrimary bool) *replicaSet {
	return &replicaSet{engine: e, asPrimary: asPrimary, changed: make(chan struct{}, 1), faults: reporter{log: e.Log}}
}

func (set *replicaSet) add(owner string) *replica {
	r := &replica{owner: owner, set: set}
	set.replicas = append(set.replicas, r)
	return r
}

// replicate gives a node the replicas that it needs in a cluster.
func (n *node) replicate() {
	switch e := n.engine; {
	case n.elected:
		n.shared, n.firing = e.primaryState.add(clusterOwner+n.ID), e.primaryState.add(scheduleOwner+"/"+n.ID)
	case e.Cluster != nil:
		n.shared = e.workerState.add(clusterOwner + n.ID)
	}
}

// contended reports whether other workers may be changing the same state.
func (r *replica) contended() bool {
	_, workers := r.set.engine.place()
	return !r.set.asPrimary && workers != 1
}

// refreshShared brings the node's cluster state up to date, under its state lock.
func (s *session) refreshShared() {
	r := s.node.shared
	if r == nil || s.refreshed || r.current.Load() && !r.contended() {
		return
	}
	s.refreshed = true
	if err := r.set.pull(s.node.engine.working, r); err != nil {
		s.err = err
	}
}

// shareChanges arranges to push what the session has just committed.
func (s *session) shareChanges() {
	for _, r := range [...]*replica{s.node.shared, s.node.firing} {
		if r != nil && slices.ContainsFunc(s.changes, func(c store.StateChange) bool { return c.Owner == r.owner }) {
			if r.touch(); r.contended() {
				s.AfterSync(r.set.push)
			}
		}
	}
}

func (r *replica) touch() {
	r.dirty.Store(true)
	signal(r.set.changed)
}

func (r *replica) descendsFrom(text string) bool {
	base, _ := r.set.engine.Store.State(baseOwner, r.owner)
	return digest(text) == base || r.offered != "" && digest(text) == r.offered
}

func (r *replica) rebase(tx *store.Tx, text string) {
	if base, _ := r.set.engine.Store.State(baseOwner, r.owner); base != digest(text) {
		tx.Change(store.StateChange{Owner: baseOwner, Change: component.Change{Key: r.owner, Value: digest(text)}})
	}
	r.offered = ""
}

// pull replaces each replica that another worker has outdated. No session may be using them.
func (set *replicaSet) pull(ctx context.Context, replicas ...*replica) error {
	set.mu.Lock()
	defer set.mu.Unlock()
	var remote map[string]string
	if err := set.engine.Cluster.UpdateState(ctx, set.asPrimary, func(state map[string]string) { remote = state }); err != nil {
		return fmt.Errorf("read the cluster state: %w", err)
	}
	for _, r := range replicas {
		var tx store.Tx
		text, local := remote[r.owner], set.engine.Store.AllState(r.owner)
		if !r.descendsFrom(text) {
			if err := overwrite(&tx, r.owner, local, text); err != nil {
				return err
			}
		} else if encodeState(local) != text {
			r.touch()
		}
		r.rebase(&tx, text)
		if err := set.engine.Store.Commit(&tx); err != nil {
			return err
		}
		r.current.Store(true)
	}
	return nil
}

func (set *replicaSet) push(ctx context.Context) (err error) {
	set.mu.Lock()
	defer set.mu.Unlock()
	e, texts := set.engine, map[*replica]string{}
	for _, r := range set.replicas {
		if r.dirty.Swap(false) {
			texts[r] = encodeState(e.Store.AllState(r.owner))
		}
	}
	if len(texts) == 0 {
		return nil
	}
	var tx store.Tx
	if err = e.Store.Sync(ctx); err == nil {
		err = e.Cluster.UpdateState(ctx, set.asPrimary, func(state map[string]string) {
			for r, text := range texts {
				if !r.descendsFrom(state[r.owner]) {
					r.current.Store(false)
					delete(texts, r)
					continue
				}
				// An earlier offer that did arrive becomes the base before it is forgotten.
				r.rebase(&tx, state[r.owner])
				_ = e.Store.Commit(&tx) // a store that has stopped says so itself
				state[r.owner], r.offered = text, digest(text)
			}
		})
	}
	for r, text := range texts {
		if err != nil {
			r.touch()
		} else {
			r.rebase(&tx, text)
		}
	}
	if err != nil {
		return fmt.Errorf("write the cluster state: %w", err)
	}
	return e.Store.Commit(&tx)
}

func (set *replicaSet) keepPushing(ctx context.Context) {
	for {
		select {
		case <-set.changed:
		case <-ctx.Done():
			return
		}
		set.pushOrReport(ctx)
		sleep(ctx, pushInterval)
	}
}

func (set *replicaSet) pushOrReport(ctx context.Context) {
	if err := set.push(ctx); err != nil && ctx.Err() == nil {
		set.faults.report("State is kept on this worker only, so another may repeat its work", "error", err)
	}
}

// encodeState writes a quoted key and value to a line. Equal states give equal text.
func encodeState(state map[string]string) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(state)) {
		fmt.Fprintf(&text, "%q %q\n", key, state[key])
	}
	return text.String()
}

// overwrite adds the changes that turn an owner's state into the encoded one.
func overwrite(tx *store.Tx, owner string, state map[string]string, text string) error {
	for key := range state {
		tx.Change(store.StateChange{Owner: owner, Change: component.Change{Key: key, Removed: true}})
	}
	state, err := decodeState(owner, text)
	for key, value := range state {
		tx.Change(store.StateChange{Owner: owner, Change: component.Change{Key: key, Value: value}})
	}
	return err
}

func decodeState(owner, text string) (map[string]string, error) {
	state := map[string]string{}
	for line := range strings.Lines(text) {
		var key, value string
		if _, err := fmt.Sscanf(line, "%q %q", &key, &value); err != nil {
			return state, fmt.Errorf("the cluster state of %s is damaged: %w", owner, err)
		}
		state[key] = value
	}
	return state, nil
}

func digest(text string) string {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
