package store_test

import (
	"bytes"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/store"
	"millrace.dev/millrace/runtime/store/crashfs"
)

func filled(t testing.TB, count int) *crashfs.FS {
	t.Helper()
	fs := crashfs.New()
	s := open(t, fs)
	for i := range count {
		must(t, put(s, "q", strconv.Itoa(i), []byte("content")))
		must(t, s.Sync(t.Context()))
	}
	must(t, s.Close())
	return fs
}

func TestNoFlippedBitInTheJournalLosesDataUnreported(t *testing.T) {
	original := filled(t, 3)
	var size int
	original.Edit("journal", func(data []byte) { size = len(data) })
	for at := range size {
		fs := original.Reboot(rand.New(rand.NewPCG(0, 0)))
		fs.Edit("journal", func(data []byte) { data[at] ^= 1 << (at % 8) })
		s, err := store.Open(fs, quiet)
		if err != nil {
			if !strings.Contains(err.Error(), "the journal is damaged") {
				t.Fatalf("byte %d: %v", at, err)
			}
			continue
		}
		if got := names(takeAll(t, s, "q")); !slices.Equal(got, []string{"0", "1", "2"}) {
			t.Fatalf("byte %d: opened with %v", at, got)
		}
		must(t, s.Close())
	}
}

func TestATornWriteIsDroppedWithAWarning(t *testing.T) {
	fs := filled(t, 2)
	fs.Edit("journal", func(data []byte) { copy(data[len(data)-8:], "half a frame") })
	var log bytes.Buffer
	s, err := store.Open(fs, slog.New(slog.NewTextHandler(&log, nil)))
	must(t, err)
	defer s.Close()
	if s.Queue("q").Len() != 2 || !strings.Contains(log.String(), "unfinished write") {
		t.Errorf("%d FlowFiles, and the log says %q", s.Queue("q").Len(), &log)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	fs := filled(t, 1)
	fs.Edit("journal", func(data []byte) {
		data[len("millrace")] = store.Version + 1
		store.Seal(data[:24])
	})
	if _, err := store.Open(fs, quiet); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("got %v", err)
	}
}

func TestContentWithoutAJournalIsNotDeleted(t *testing.T) {
	fs := crashfs.New()
	s := open(t, fs)
	must(t, put(s, "q", "", noise(0, 1<<20)))
	must(t, s.Close())
	must(t, fs.Remove("journal"))
	if _, err := store.Open(fs, quiet); err == nil || len(blobs(t, fs)) != 1 {
		t.Errorf("got %v, and blobs %v", err, blobs(t, fs))
	}
}

func TestDamagedContentIsNeverServed(t *testing.T) {
	fs := crashfs.New()
	s := open(t, fs)
	defer s.Close()
	must(t, put(s, "q", "", noise(0, 1<<20)))
	fs.Edit(blobs(t, fs)[0], func(data []byte) { data[500_000]++ })
	e := takeAll(t, s, "q")[0]
	if _, err := io.ReadAll(e.Content.Reader()); err == nil || e.ReadFaults() == 0 {
		t.Errorf("got %v, and %d faults", err, e.ReadFaults())
	}
}

func TestADamagedPageIsKeptAndHoldsNothingUp(t *testing.T) {
	fs := crashfs.New()
	s := open(t, fs, store.Tiny)
	defer s.Close()
	for i := range 200 {
		must(t, put(s, "q", strconv.Itoa(i), nil))
	}
	fs.Edit("1.blob", func(data []byte) { data[10]++ })
	q := s.Queue("q")
	taken, first := q.Take(nil, 200, 0)
	taken, second := q.Take(taken, 200, 0)
	if first == nil || second == nil || int64(len(taken))+q.Len() != 200 || q.Len() == 0 || q.Len() > 20 {
		t.Errorf("took %d and left %d: %v, %v", len(taken), q.Len(), first, second)
	}
}

func TestAFailedSyncStopsTheStore(t *testing.T) {
	fs := crashfs.New()
	s := open(t, fs)
	fs.CutAfter(2) // the write succeeds, and its sync does not
	must(t, put(s, "q", "", nil))
	if s.Sync(t.Context()) == nil {
		t.Error("the sync succeeded")
	}
	<-s.Done()
	if put(s, "q", "", nil) == nil || s.Sync(t.Context()) == nil || s.Close() == nil {
		t.Error("the store carried on")
	}
}

func FuzzDecode(f *testing.F) {
	filled(f, 2).Edit("journal", func(data []byte) { f.Add(data[70:]) })
	f.Fuzz(func(_ *testing.T, operations []byte) { _ = store.Decode(operations) })
}
