// Package firstuse trusts a server on first use.
//
// NiFi's defaults believe any SFTP or database server, so an export names
// nothing to check one against. A component then remembers, in its local state,
// how each server identified itself the first time, and refuses one that later
// does otherwise, before any password is sent.
package firstuse

import (
	"context"
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// A Memory is the servers that one component has met on this worker. A server is
// HOST:PORT, and an identity is any text that is no secret, such as a fingerprint.
type Memory struct {
	Host *component.Host
	// Instead says how to name, in the flow, what a server is checked against.
	Instead string
}

func key(server string) string { return "identity." + strings.ToLower(server) }

// Recall returns a server's identity, or "" if it has not been met.
func (m Memory) Recall(ctx context.Context, server string) (identity string, err error) {
	err = m.Host.Inlet.Accept(ctx, func(s component.Session) error {
		identity, _ = s.State(component.Local).Get(key(server))
		return nil
	})
	return identity, err
}

// Admit stores the identity of a server that has not been met, and refuses one that has changed.
func (m Memory) Admit(ctx context.Context, server, identity string) error {
	var known string
	err := m.Host.Inlet.Accept(ctx, func(s component.Session) error {
		state := s.State(component.Local)
		if known, _ = state.Get(key(server)); known == "" {
			state.Set(key(server), identity)
		}
		return nil
	})
	switch {
	case err != nil || known == identity:
		return err
	case known != "":
		return m.Refusal(server, known, identity)
	}
	m.Host.Log.Warn("Trusting a server on first use, and refusing it if it changes; "+m.Instead, "server", server, "identity", identity)
	return nil
}

// Refusal is the error for a server that was known as one thing and now shows another.
func (m Memory) Refusal(server, known, shown string) error {
	return fmt.Errorf("the server's identity has changed from %s to %s, so it may be an impostor; if the change is expected, "+
		"accept it with `millrace state clear FLOW %q %s`, or %s", known, shown, m.Host.Name, key(server), m.Instead)
}
