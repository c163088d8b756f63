package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/store"
)

// keeper returns the node whose sessions use a component's state.
func (e inspector) keeper(component string) (*node, error) {
	for _, n := range e.nodes {
		if n.ID == component {
			return n, nil
		}
	}
	for _, i := range e.services {
		if i.ID == component {
			return i.Inlet.(*node), nil
		}
	}
	return nil, fmt.Errorf("component %q: %w", component, admin.ErrNotFound)
}

func (e inspector) State(ctx context.Context, component string) (state admin.State, err error) {
	n, err := e.keeper(component)
	if err != nil {
		return state, err
	}
	state = admin.State{Local: e.Store.AllState(localOwner + n.ID), Cluster: e.Store.AllState(clusterOwner + n.ID)}
	if n.shared != nil {
		var text string
		if err = e.Cluster.UpdateState(ctx, false, func(all map[string]string) { text = all[n.shared.owner] }); err == nil {
			state.Cluster, err = decodeState(n.shared.owner, text)
		}
	}
	return admin.State{Local: e.hideAll(maps.All(state.Local)), Cluster: e.hideAll(maps.All(state.Cluster))}, e.masked(err)
}

func (e inspector) hideAll(pairs iter.Seq2[string, string]) map[string]string {
	hidden := map[string]string{}
	for key, value := range pairs {
		hidden[e.hide(key)] = e.hide(value)
	}
	return hidden
}

func (e inspector) ChangeState(ctx context.Context, change admin.StateChange) error {
	n, err := e.keeper(change.Component)
	if err != nil {
		return err
	}
	// This waits for a session that has read the state, which would otherwise write over the change.
	n.stateMu.Lock()
	defer n.stateMu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	owner := localOwner + n.ID
	if change.Cluster {
		owner = clusterOwner + n.ID
	}
	if change.Cluster && n.shared != nil {
		err = n.shared.edit(ctx, change)
	} else {
		var tx store.Tx
		err = errors.Join(overwrite(&tx, owner, e.Store.AllState(owner), changed(e.Store.AllState(owner), change)), e.Store.Commit(&tx))
	}
	if err != nil {
		return e.masked(err)
	}
	e.Log.Warn("State was changed by request", "component", n.Name)
	return e.Store.Sync(ctx)
}

// changed applies a change to state, and returns that encoded.
func changed(state map[string]string, change admin.StateChange) string {
	if change.Clear {
		clear(state)
	}
	for _, key := range change.Remove {
		delete(state, key)
	}
	maps.Copy(state, change.Set)
	return encodeState(state)
}

// edit changes the cluster's copy, and makes the replica the same.
func (r *replica) edit(ctx context.Context, change admin.StateChange) error {
	if err := r.set.push(ctx); err != nil {
		return err
	}
	r.set.mu.Lock()
	defer r.set.mu.Unlock()
	e := r.set.engine
	var text string
	var damage error
	err := e.Cluster.UpdateState(ctx, false, func(all map[string]string) {
		var state map[string]string
		if state, damage = decodeState(r.owner, all[r.owner]); damage == nil || change.Clear {
			text, damage = changed(state, change), nil
			all[r.owner] = text
		}
	})
	if err = errors.Join(err, damage); err != nil {
		return err
	}
	var tx store.Tx
	r.rebase(&tx, text)
	return errors.Join(overwrite(&tx, r.owner, e.Store.AllState(r.owner), text), e.Store.Commit(&tx))
}
