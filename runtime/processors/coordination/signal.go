package coordination

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/cache"
)

// A signal is what Notify and Wait share under one key. It is NiFi's JSON, with
// receipts for as long as a replay may need them.
type signal struct {
	Counts     map[string]int64  `json:"counts"`
	Attributes map[string]string `json:"attributes"`
	// Releasable is how many more FlowFiles may pass on counts that are already used up.
	Releasable int64 `json:"releasableCount"`
	// Receipts are by the batch that wrote them.
	Receipts map[string]*receipt `json:"receipts,omitempty"`
}

// A receipt lists the FlowFiles for which one batch changed a signal. It is
// written with the change, so a replay finds either both or neither.
type receipt struct {
	// Files holds the counts that each FlowFile saw, by [component.Host.FragmentID].
	Files      map[string]map[string]int64 `json:"files"`
	Attributes map[string]string           `json:"attributes,omitempty"`
}

func parseSignal(value string) (*signal, error) {
	s := new(signal)
	if value != "" && json.Unmarshal([]byte(value), s) != nil {
		return nil, errors.New("the cache holds something other than a signal under this Release Signal Identifier")
	}
	return s, nil
}

// exists is false for a signal of which only receipts are left.
func (s *signal) exists() bool { return len(s.Counts) > 0 }

func (s *signal) String() string {
	if !s.exists() && len(s.Receipts) == 0 {
		return ""
	}
	if s.Attributes == nil {
		s.Attributes = map[string]string{} // NiFi takes no null.
	}
	data, _ := json.Marshal(s) // It holds only strings and numbers.
	return string(data)
}

func total(counts map[string]int64) (sum int64) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

// A signalBox changes signals for a Serial processor, once for each FlowFile
// however often it is replayed.
//
// A receipt is needed until its session is on disk, and harmful after that, when
// a loop may bring the same FlowFile again. So the session also lists its
// receipts in local state, and what that lists is removed before the next batch.
type signalBox struct {
	host  *component.Host
	cache cache.Map
	// swept is set while the cache is known to have none of the listed receipts.
	swept bool
}

const spentKey = "spent.v1"

// spent holds the FlowFiles' marks by key and by batch.
type spent map[string]map[string][]string

// A visit is one batch's turn at one signal.
type visit struct {
	*signal
	box   *signalBox
	batch string
	spent map[string][]string
}

// replayed returns what f saw, if the signal has been changed for it already.
func (v *visit) replayed(f *component.FlowFile) (counts map[string]int64, attributes map[string]string, ok bool) {
	if len(v.Receipts) == 0 {
		return nil, nil, false
	}
	mark := v.box.host.FragmentID(f)
	for batch, r := range v.Receipts {
		if counts, ok := r.Files[mark]; ok {
			v.spent[batch] = append(v.spent[batch], mark)
			return counts, r.Attributes, true
		}
	}
	return nil, nil, false
}

// record notes that the signal is being changed for f, which is to see counts and attributes.
func (v *visit) record(f *component.FlowFile, counts map[string]int64, attributes map[string]string) {
	if v.Receipts == nil {
		v.Receipts = map[string]*receipt{}
	}
	if v.Receipts[v.batch] == nil {
		v.Receipts[v.batch] = &receipt{Files: map[string]map[string]int64{}, Attributes: attributes}
	}
	mark := v.box.host.FragmentID(f)
	v.Receipts[v.batch].Files[mark], v.spent[v.batch] = counts, append(v.spent[v.batch], mark)
}

// update calls change for each key, perhaps more than once, and returns the faults
// of the keys that it could not change. The session must have taken its input,
// which makes sure that the last one is on disk.
func (b *signalBox) update(ctx context.Context, s component.Session, keys []string, change func(key string, v *visit)) (map[string]error, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	state := s.State(component.Local)
	if listed, ok := state.Get(spentKey); ok && !b.swept {
		var earlier spent
		if err := json.Unmarshal([]byte(listed), &earlier); err != nil {
			return nil, fmt.Errorf("the state %s cannot be read; clear it: %w", spentKey, err)
		}
		if err := b.sweep(ctx, earlier); err != nil {
			return nil, err
		}
	}
	batch, faults, used := component.NewID().String(), map[string]error{}, spent{}
	tooLarge, err := cache.Update(ctx, b.cache, keys, func(key, value string) string {
		delete(used, key)
		v := visit{box: b, batch: batch, spent: map[string][]string{}}
		if v.signal, faults[key] = parseSignal(value); faults[key] != nil {
			return value
		}
		wasSignal := v.exists() || len(v.Receipts) > 0
		if change(key, &v); len(v.spent) > 0 {
			used[key] = v.spent
		}
		if after := v.String(); after != "" || wasSignal {
			return after
		}
		return value
	})
	if err != nil {
		return nil, err
	}
	for key := range tooLarge {
		faults[key] = cache.ErrTooLarge
	}
	if len(used) > 0 {
		listed, _ := json.Marshal(used) // It holds only strings.
		state.Set(spentKey, string(listed))
		b.swept = false
		s.AfterSync(func(ctx context.Context) error {
			_ = b.sweep(ctx, used) // The next batch tries again, and reports it.
			return nil
		})
	}
	return faults, nil
}

func (b *signalBox) sweep(ctx context.Context, receipts spent) error {
	_, err := cache.Update(ctx, b.cache, slices.Collect(maps.Keys(receipts)), func(key, value string) string {
		s, err := parseSignal(value)
		if err != nil || len(s.Receipts) == 0 {
			return value
		}
		for batch, marks := range receipts[key] {
			if r := s.Receipts[batch]; r != nil {
				for _, mark := range marks {
					delete(r.Files, mark)
				}
				if len(r.Files) == 0 {
					delete(s.Receipts, batch)
				}
			}
		}
		return s.String()
	})
	b.swept = err == nil
	return err
}
