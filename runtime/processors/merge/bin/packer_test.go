package bin_test

import (
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/merge/bin"
)

// bench is a session around a packer. It triggers as the engine does, on a fake clock.
type bench struct {
	component.Session
	t      *testing.T
	packer *bin.Packer
	queue  []*component.FlowFile
	wake   time.Time

	merged []int
	failed int
}

func newBench(t *testing.T, limits bin.Limits) *bench {
	b := &bench{t: t}
	b.packer = &bin.Packer{
		Limits: limits, Log: slog.New(slog.DiscardHandler),
		Place: func(f *component.FlowFile) (bin.Place, error) {
			return bin.Place{Group: bin.GroupBy(f, "fragment.identifier"), Entries: 1}, nil
		},
		Merge: func(_ component.Session, closed *bin.Bin) error {
			b.merged = append(b.merged, len(closed.Files))
			return nil
		},
	}
	return b
}

func (b *bench) Hold(*component.FlowFile)             {}
func (b *bench) Transfer(*component.FlowFile, string) { b.failed++ }
func (b *bench) WakeAt(t time.Time)                   { b.wake = t }

func (b *bench) Get(limit int) (batch []*component.FlowFile) {
	n := min(limit, len(b.queue))
	batch, b.queue = b.queue[:n], b.queue[n:]
	return batch
}

func (b *bench) trigger(files ...*component.FlowFile) {
	b.queue, b.wake = append(b.queue, files...), time.Time{}
	if err := b.packer.Trigger(b.t.Context(), b); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) wait(d time.Duration) {
	end := time.Now().Add(d)
	for !b.wake.IsZero() && !b.wake.After(end) {
		time.Sleep(time.Until(b.wake))
		b.trigger()
	}
	time.Sleep(time.Until(end))
}

func TestStreams(t *testing.T) {
	for name, test := range map[string]struct {
		bursts, each int
		gap          time.Duration
		want         []int
	}{
		"a steady stream fills its bins":    {25, 100, 5 * time.Millisecond, []int{1000, 1000, 500}},
		"a pause closes a bin":              {2, 3, 100 * time.Millisecond, []int{3, 3}},
		"a trickle waits a second, at most": {150, 1, 10 * time.Millisecond, []int{101, 49}},
		"one trigger takes a whole backlog": {1, 3000, 0, []int{1000, 1000, 1000}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBench(t, bin.Limits{MinEntries: 1, MaxEntries: 1000, MaxBins: 5})
				for range test.bursts {
					b.trigger(slices.Repeat([]*component.FlowFile{{}}, test.each)...)
					b.wait(test.gap)
				}
				if b.wait(time.Second); !slices.Equal(b.merged, test.want) {
					t.Errorf("merged %v, want %v", b.merged, test.want)
				}
			})
		})
	}
}

func TestOnlyRepeatedFragmentsGiveUpWaiting(t *testing.T) {
	fragment := func(id, index string) *component.FlowFile {
		f := component.NewFlowFile()
		f.Set("fragment.identifier", id)
		f.Set("fragment.index", index)
		f.Set("fragment.count", "2")
		return f
	}
	synctest.Test(t, func(t *testing.T) {
		replayed, slow := uuid.NewString(), uuid.NewString()
		b := newBench(t, bin.Limits{Defragment: true, MaxBins: 5})
		b.trigger(fragment(slow, "1"), fragment(replayed, "1"), fragment(replayed, "2"))
		b.trigger(fragment(replayed, "2"))
		b.wait(24 * time.Hour)
		b.trigger(fragment(slow, "2"))
		if !slices.Equal(b.merged, []int{2, 2}) || b.failed != 1 {
			t.Errorf("merged %v, and %d failed", b.merged, b.failed)
		}
	})
}
