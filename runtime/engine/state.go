package engine

import (
	"iter"
	"maps"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

const clusterOwner, localOwner = "cluster/", "local/"

// sessionState is a component's committed state, seen through a session's changes.
type sessionState struct {
	session *session
	owner   string
}

func (s *session) State(scope component.Scope) component.State {
	if s.view == nil {
		s.node.stateMu.Lock()
		s.view = map[[2]string]component.Change{}
	}
	if scope == component.Cluster {
		s.refreshShared()
		return sessionState{s, clusterOwner + s.node.ID}
	}
	return sessionState{s, localOwner + s.node.ID}
}

// dropChanges forgets the changes after the first n.
func (s *session) dropChanges(n int) {
	if n == len(s.changes) {
		return
	}
	s.changes = s.changes[:n]
	clear(s.view)
	for _, c := range s.changes {
		s.view[[2]string{c.Owner, c.Key}] = c.Change
	}
}

func (s sessionState) Get(key string) (string, bool) {
	if change, ok := s.session.view[[2]string{s.owner, key}]; ok {
		return change.Value, !change.Removed
	}
	return s.session.node.engine.Store.State(s.owner, key)
}

func (s sessionState) All() iter.Seq2[string, string] {
	state := s.session.node.engine.Store.AllState(s.owner)
	for at, change := range s.session.view {
		if at[0] != s.owner {
			continue
		}
		if state[change.Key] = change.Value; change.Removed {
			delete(state, change.Key)
		}
	}
	return maps.All(state)
}

func (s sessionState) Set(key, value string) { s.change(component.Change{Key: key, Value: value}) }
func (s sessionState) Delete(key string)     { s.change(component.Change{Key: key, Removed: true}) }

func (s sessionState) change(c component.Change) {
	s.session.view[[2]string{s.owner, c.Key}] = c
	s.session.changes = append(s.session.changes, store.StateChange{Owner: s.owner, Change: c})
}
