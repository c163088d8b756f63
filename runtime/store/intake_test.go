package store_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
	"millrace.dev/millrace/runtime/store/crashfs"
)

func named(name string, size int) *store.Entry {
	f := component.NewFlowFile()
	f.Content = component.ContentOf(make([]byte, size))
	f.Set("n", name)
	return &store.Entry{FlowFile: *f}
}

func admit(s *store.Store, name string, changes ...store.StateChange) error {
	var tx store.Tx
	tx.Add(s.Queue("in"), named(name, 10))
	tx.Change(changes...)
	tx.Intake()
	return s.Commit(&tx)
}

// work moves what is in the queue "in" to "out", with content of the given size.
func work(t *testing.T, s *store.Store, size int) error {
	var tx store.Tx
	taken := takeAll(t, s, "in")
	for i, name := range names(taken) {
		tx.Remove(taken[i])
		tx.Add(s.Queue("out"), named(name, size))
	}
	return s.Commit(&tx)
}

func TestWhatTheSyncOfIntakeWrites(t *testing.T) {
	change := store.StateChange{Owner: "p", Change: component.Change{Key: "k", Value: "v"}}
	for name, c := range map[string]struct {
		size    int
		changes []store.StateChange
		wait    time.Duration
		in, out []string
	}{
		"light work goes with it":     {size: 100, in: []string{"b"}, out: []string{"a"}},
		"heavy work is left out":      {size: 100_000, in: []string{"a", "b"}},
		"heavy work follows in time":  {size: 100_000, wait: 201 * time.Millisecond, in: []string{"b"}, out: []string{"a"}},
		"a change of state takes all": {size: 100_000, changes: []store.StateChange{change}, in: []string{"b"}, out: []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fs := crashfs.New()
				s := open(t, fs)
				defer s.Close()
				must(t, admit(s, "a"))
				must(t, work(t, s, c.size))
				must(t, admit(s, "b", c.changes...))
				must(t, s.SyncIntake(t.Context()))
				time.Sleep(c.wait)
				after := open(t, fs.Reboot(rand.New(rand.NewPCG(0, 0))))
				defer after.Close()
				if in, out := names(takeAll(t, after, "in")), names(takeAll(t, after, "out")); !slices.Equal(in, c.in) || !slices.Equal(out, c.out) {
					t.Errorf("recovered %v and %v", in, out)
				}
			})
		})
	}
}

func TestIntakeKeepsItsBlobUntilTheWorkOnItIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs, data := crashfs.New(), noise(0, store.InlineLimit+1)
		s := open(t, fs)
		defer s.Close()
		w, content, err := s.Copy(component.ContentOf(data), true)
		must(t, err)
		var tx store.Tx
		tx.Add(s.Queue("in"), &store.Entry{FlowFile: component.FlowFile{Content: content}})
		tx.Intake()
		must(t, s.Commit(&tx))
		w.Release()
		must(t, put(s, "busy", "", make([]byte, 100_000)))
		remove(t, s, takeAll(t, s, "in")...)
		must(t, s.SyncIntake(t.Context()))
		synctest.Wait()
		must(t, fs.Sync()) // so that any deletion lasts

		after := open(t, fs.Reboot(rand.New(rand.NewPCG(0, 0))))
		defer after.Close()
		if got, err := takeAll(t, after, "in")[0].Content.Bytes(); !slices.Equal(got, data) {
			t.Errorf("recovered %d bytes: %v", len(got), err)
		}
	})
}

func TestSyncedIntakeIsRecoveredOnceWhereverItHasGot(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		fs := crashfs.New()
		s := open(t, fs, []store.Option{store.Tiny}[:seed%2]...)
		fs.CutAfter(1 + random.IntN(60))
		admitted, synced := 0, 0
		for err := error(nil); err == nil; {
			switch n := random.IntN(12); {
			case n < 5:
				err = admit(s, strconv.Itoa(admitted))
				admitted++
			case n < 8:
				err = work(t, s, []int{10, 70_000}[random.IntN(2)])
			default:
				sync := s.SyncIntake
				if n == 11 {
					sync = s.Sync
				}
				if err = sync(t.Context()); err == nil {
					synced = admitted
				}
			}
		}
		fs = fs.Reboot(random)
		_ = s.Close()
		s = open(t, fs)
		got := names(append(takeAll(t, s, "out"), takeAll(t, s, "in")...))
		for i := range max(len(got), synced) {
			if i >= len(got) || got[i] != strconv.Itoa(i) {
				t.Fatalf("seed %d: synced %d, and recovered %v", seed, synced, got)
			}
		}
		must(t, s.Close())
	}
}

// slowToDelete is a volume on which deleting a blob takes a minute.
type slowToDelete struct{ store.FS }

func (fs slowToDelete) Remove(name string) error {
	if strings.HasSuffix(name, ".blob") {
		time.Sleep(time.Minute)
	}
	return fs.FS.Remove(name)
}

func TestIntakeDoesNotWaitForADeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := slowToDelete{crashfs.New()}
		s := open(t, fs)
		defer s.Close()
		must(t, put(s, "q", "", make([]byte, store.InlineLimit+1)))
		remove(t, s, takeAll(t, s, "q")...)
		must(t, s.Sync(t.Context()))
		// This asks for a flush of its own, which must not wait either.
		must(t, put(s, "q", "", make([]byte, 32<<20)))
		remove(t, s, takeAll(t, s, "q")...)
		must(t, admit(s, "a"))
		if must(t, s.SyncIntake(t.Context())); len(blobs(t, fs)) != 2 {
			t.Error("the intake waited")
		}
		if must(t, s.Reclaim(t.Context())); len(blobs(t, fs)) != 0 {
			t.Error("Reclaim did not wait")
		}
	})
}

func TestALargeBlobIsFreedAtOnceAmidHeavyWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := crashfs.New()
		s := open(t, fs)
		defer s.Close()
		must(t, put(s, "busy", "", make([]byte, 100_000)))
		must(t, put(s, "q", "", make([]byte, 32<<20)))
		remove(t, s, takeAll(t, s, "q")...)
		if synctest.Wait(); len(blobs(t, fs)) > 0 {
			t.Error("the blob is kept")
		}
	})
}
