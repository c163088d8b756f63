package listing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
)

// A shelf is a source in memory: modification times by key.
type shelf struct {
	entries map[string]time.Time
	down    bool
}

func (s *shelf) definition() *component.Definition {
	return &component.Definition{
		Type: "ListShelf", Input: component.InputForbidden, Serial: true, Properties: append(StrategyProperties(), WriterProperty()), Repeats: Untracked,
		Relationships: []component.Relationship{{Name: "success"}},
		NewProcessor: func(c *component.Config) (component.Processor, error) {
			return New(c, Source[struct{}]{
				Scan: func(_ context.Context, visit func(Entry[struct{}])) error {
					if s.down {
						return errors.New("down")
					}
					for key, modified := range s.entries {
						visit(Entry[struct{}]{Key: key, Modified: modified})
					}
					return nil
				},
				Describe: func(_ context.Context, e Entry[struct{}], f *component.FlowFile) error {
					f.Set("filename", e.Key)
					return nil
				},
			}, Options{Location: "shelf", Scope: component.Cluster}.Strategy(c)), nil
		},
	}
}

func expect(t *testing.T, h *componenttest.Harness, want ...string) {
	t.Helper()
	var got []string
	for _, f := range h.Run()["success"] {
		got = append(got, f.Attributes["filename"])
	}
	if !slices.Equal(got, want) {
		t.Fatalf("listed %d entries %.200s, want %v", len(got), fmt.Sprint(got), want)
	}
}

func TestEachEntryIsListedOnce(t *testing.T) {
	for _, strategy := range []string{"timestamps", "entities", "time-window"} {
		t.Run(strategy, func(t *testing.T) {
			now := time.Now()
			s := &shelf{entries: map[string]time.Time{"a": now, "older": now.Add(-time.Second)}}
			h := componenttest.New(t, s.definition(), map[string]string{"listing-strategy": strategy})
			expect(t, h, "older", "a")

			s.entries["same time"] = now
			expect(t, h, "same time")

			s.entries["moved in"] = now.AddDate(-1, 0, 0)
			expect(t, h, "moved in")

			s.down = true
			if expect(t, h); h.Err() == nil {
				t.Error("a failed scan gave no error")
			}
			s.down = false
			expect(t, h)

			h.Restart()
			s.entries["a"], s.entries["moved in while stopped"] = now.Add(time.Second), now.AddDate(-2, 0, 0)
			expect(t, h, "moved in while stopped", "a")
		})
	}
}

func TestNoTrackingListsEverythingEachTime(t *testing.T) {
	s := &shelf{entries: map[string]time.Time{"a": time.Now()}}
	h := componenttest.New(t, s.definition(), map[string]string{"Listing Strategy": "No Tracking"})
	expect(t, h, "a")
	expect(t, h, "a")
}

func TestFirstListingMayKeepToTheWindow(t *testing.T) {
	s := &shelf{entries: map[string]time.Time{"new": time.Now(), "old": time.Now().Add(-4 * time.Hour)}}
	h := componenttest.New(t, s.definition(), map[string]string{"listing-strategy": "entities", "et-initial-listing-target": "window"})
	expect(t, h, "new")
	h.Restart()
	expect(t, h)
}

func TestMoreEntriesThanTheStateNamesOrTheBacklogHolds(t *testing.T) {
	const n = maxBacklog + batchEntries + 1
	s := &shelf{entries: map[string]time.Time{}}
	for i := range n {
		s.entries[fmt.Sprint(i)] = time.Unix(int64(1e9+i%3), 0)
	}
	h := componenttest.New(t, s.definition(), nil)
	listed := h.Run()["success"]
	distinct := map[string]bool{}
	for _, f := range listed {
		distinct[f.Attributes["filename"]] = true
	}
	if len(listed) != n || len(distinct) != n {
		t.Fatalf("listed %d entries, %d of them distinct, want %d", len(listed), len(distinct), n)
	}
	h.Restart()
	s.entries["moved in"] = time.Unix(1, 0)
	expect(t, h, "moved in")
}

func TestSummaryIsBoundedAndMissesNoArrival(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		all := make([]mark, rapid.IntRange(0, 3000).Draw(t, "entries"))
		for i := range all {
			all[i] = Entry[int]{Key: fmt.Sprint(i), Modified: time.Unix(int64(i%7), 0)}.mark()
		}
		arrivals := rapid.IntRange(0, len(all)).Draw(t, "arrivals")
		limit := rapid.IntRange(0, 3000).Draw(t, "limit")
		listed := slices.SortedFunc(slices.Values(all[arrivals:]), mark.compare)
		text := summarize("here", listed, limit)
		if len(text) > 11_000+11*limit {
			t.Fatalf("the state takes %d bytes", len(text))
		}
		s, err := readSummary("here", text)
		if err != nil {
			t.Fatal(err)
		}
		slices.SortFunc(all, mark.compare)
		known := s.confirm(slices.DeleteFunc(all, func(m mark) bool { return !s.mayHold(m) }))
		for _, m := range known {
			if _, found := slices.BinarySearchFunc(listed, m, mark.compare); !found {
				t.Fatalf("%v would never be listed", m)
			}
		}
		if (arrivals <= 1 || len(listed) <= limit) && len(known) != len(listed) {
			t.Fatalf("%d entries would be listed again", len(listed)-len(known))
		}
	})
}

func TestSummaryOfAnotherPlaceOrFormat(t *testing.T) {
	text := summarize("here", []mark{{1, 1}, {2, 2}}, 1)
	if s, err := readSummary("there", text); s != nil || err != nil {
		t.Errorf("another location gave %v, %v", s, err)
	}
	for _, damaged := range []string{"!", text[:10], text[:100], text[:len(text)-2], "B" + text[1:]} {
		if _, err := readSummary("here", damaged); err == nil {
			t.Errorf("%.20s... was read", damaged)
		}
	}
}
