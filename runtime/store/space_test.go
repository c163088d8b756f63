package store_test

import (
	"log/slog"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/store"
	"millrace.dev/millrace/runtime/store/crashfs"
)

// fill puts FlowFiles that travel in the journal until sources have to wait.
func fill(t *testing.T, s *store.Store) (stored int) {
	t.Helper()
	for s.Remeasure(); !s.Full(); s.Remeasure() {
		must(t, put(s, "q", "", make([]byte, 100<<10)))
		must(t, s.Sync(t.Context()))
		stored++
	}
	return stored
}

func TestAVolumeFullOfSmallFlowFilesOpensAgain(t *testing.T) {
	fs := crashfs.New()
	fs.Capacity = 8 << 20
	s := open(t, fs)
	stored := fill(t, s)
	must(t, s.Close())
	s = open(t, fs)
	defer s.Close()
	if got := len(takeAll(t, s, "q")); got != stored || stored < 20 {
		t.Errorf("%d of %d recovered", got, stored)
	}
}

func TestASpentJournalDoesNotKeepAVolumeFull(t *testing.T) {
	fs := crashfs.New()
	fs.Capacity = 8 << 20
	s := open(t, fs)
	defer s.Close()
	for round := range 10 {
		if stored := fill(t, s); stored == 0 {
			t.Fatalf("round %d: the store is empty, and full", round)
		}
		remove(t, s, takeAll(t, s, "q")...)
		must(t, s.Reclaim(t.Context()))
	}
}

func TestAFullVolumeIsLoggedOnce(t *testing.T) {
	fs := crashfs.New()
	fs.Capacity = 8 << 20
	var log strings.Builder
	s, err := store.Open(fs, slog.New(slog.NewTextHandler(&log, nil)))
	must(t, err)
	defer s.Close()
	if fill(t, s); !s.Full() || strings.Count(log.String(), "Sources are paused") != 1 {
		t.Errorf("the log is\n%s", &log)
	}
}

func TestOpeningAVolumeWithNoRoomSaysWhatToDo(t *testing.T) {
	fs := crashfs.New()
	s := open(t, fs)
	must(t, put(s, "q", "", make([]byte, 100<<10)))
	must(t, s.Close())
	fs.Capacity = 150 << 10
	if _, err := store.Open(fs, quiet); err == nil || !strings.Contains(err.Error(), "grow the volume") {
		t.Errorf("got %v", err)
	}
	fs.Capacity = 1 << 20
	s = open(t, fs)
	defer s.Close()
	if got := len(takeAll(t, s, "q")); got != 1 {
		t.Errorf("%d recovered", got)
	}
}
