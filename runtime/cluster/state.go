package cluster

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
)

const (
	// MaxState is the most that a flow's cluster state may take, compressed. A
	// ConfigMap holds 1 MiB.
	MaxState = 1000 << 10
	// stateRate is how many times a second a worker may read or change it.
	stateRate = 10

	stateKey    = "state.json.gz"
	stateFormat = 1
)

// ErrNotPrimary refuses a former primary's use of the state.
var ErrNotPrimary = errors.New("this worker is no longer the primary")

type state struct {
	Format int `json:"format"`
	// Epoch counts the terms, and Primary names the worker of the latest.
	Epoch   int64             `json:"epoch"`
	Primary string            `json:"primary,omitempty"`
	Owners  map[string]string `json:"owners"`
}

type configMap struct {
	Metadata   metadata          `json:"metadata"`
	BinaryData map[string][]byte `json:"binaryData"`
}

// UpdateState implements [engine.Cluster].
func (m *Member) UpdateState(ctx context.Context, asPrimary bool, edit func(map[string]string)) error {
	term := m.term.Load()
	if asPrimary && term == nil {
		return ErrNotPrimary
	}
	return m.swap(ctx, func(s *state) (bool, error) {
		if asPrimary && (s.Epoch != term.epoch || s.Primary != m.Pod) {
			term.lose()
			return false, ErrNotPrimary
		}
		before := maps.Clone(s.Owners)
		edit(s.Owners)
		return !maps.Equal(before, s.Owners), nil
	})
}

// beginEpoch shuts every earlier primary out of the state, before this one reads it.
func (m *Member) beginEpoch(ctx context.Context) (epoch int64, ok bool) {
	for delay := firstRetry; ; delay = min(2*delay, lastRetry) {
		err := m.swap(ctx, func(s *state) (bool, error) {
			epoch = s.Epoch + 1
			s.Epoch, s.Primary = epoch, m.Pod
			return true, nil
		})
		if err == nil || !sleep(ctx, delay) {
			return epoch, ctx.Err() == nil
		}
		m.log.Warn("Cannot take over the cluster state, and will try again", "error", err)
	}
}

// swap stores what edit changes, starting afresh whenever another write came between.
func (m *Member) swap(ctx context.Context, edit func(*state) (changed bool, err error)) error {
	path := "/api/v1/namespaces/" + m.Namespace + "/configmaps/" + StateName(m.flow)
	for {
		if err := m.limiter.Wait(ctx); err != nil {
			return err
		}
		var stored configMap
		if err := m.api.get(ctx, path, &stored); err != nil {
			return err
		}
		s, err := decodeState(stored.BinaryData[stateKey])
		if err != nil {
			return fmt.Errorf("ConfigMap %s: %w", StateName(m.flow), err)
		}
		if changed, err := edit(s); !changed || err != nil {
			return err
		}
		data := s.encode()
		if len(data) > MaxState {
			return fmt.Errorf("it takes %d bytes compressed, and the limit is %d; have the processors track less, or split the flow", len(data), MaxState)
		}
		update := configMap{metadata{ResourceVersion: stored.Metadata.ResourceVersion}, map[string][]byte{stateKey: data}}
		if err := m.api.patch(ctx, path, mergePatch, update); codeOf(err) != http.StatusConflict {
			return err
		}
	}
}

func decodeState(data []byte) (*state, error) {
	s := &state{Format: stateFormat, Owners: map[string]string{}}
	if len(data) == 0 {
		return s, nil
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		err = json.NewDecoder(r).Decode(s)
	}
	switch {
	case err != nil || s.Owners == nil:
		return nil, errors.Join(errors.New("it is damaged; restore it, or delete it to start with no state"), err)
	case s.Format != stateFormat:
		return nil, fmt.Errorf("it has format %d, and this worker reads format %d; use a newer image", s.Format, stateFormat)
	}
	return s, nil
}

func (s *state) encode() []byte {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	// Writing strings to memory cannot fail.
	_ = json.NewEncoder(w).Encode(s)
	_ = w.Close()
	return data.Bytes()
}
