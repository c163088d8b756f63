package store_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
	"millrace.dev/millrace/runtime/store/crashfs"
)

// count syncs a record of about size bytes, which sets the state to i.
func count(t *testing.T, s *store.Store, i, size int) error {
	var tx store.Tx
	tx.Change(store.StateChange{Owner: "test", Change: component.Change{Key: "count", Value: fmt.Sprintf("<%d>%*s", i, size, "")}})
	if err := s.Commit(&tx); err != nil {
		return err
	}
	return s.Sync(t.Context())
}

func counted(s *store.Store) int {
	text, _ := s.State("test", "count")
	i, _ := strconv.Atoi(strings.Trim(text, "<> "))
	return i
}

// recycled returns a store whose journal has been written over several times, and
// ends with the counts 1001 to 1003 amid the remains of an older one.
func recycled(t *testing.T, fs *crashfs.FS) *store.Store {
	t.Helper()
	s := open(t, fs, store.Tiny)
	for i, checkpoints := 0, 0; checkpoints < 4; i++ {
		before := journalOf(fs)[:24]
		if must(t, count(t, s, i, 1000)); !bytes.Equal(before, journalOf(fs)[:24]) {
			checkpoints++
		}
	}
	length := len(journalOf(fs))
	for i := 1001; i <= 1003; i++ {
		must(t, count(t, s, i, 1000))
	}
	if len(journalOf(fs)) != length {
		t.Fatal("the journal grew, so it was not recycled")
	}
	return s
}

func journalOf(fs *crashfs.FS) (journal []byte) {
	fs.Edit("journal", func(data []byte) { journal = bytes.Clone(data) })
	return journal
}

func TestARecycledJournalTellsRemainsFromTornWritesAndDamage(t *testing.T) {
	original := crashfs.New()
	defer recycled(t, original).Close()
	at := func(data []byte, i int) int { return bytes.Index(data, fmt.Appendf(nil, "<%d>", i)) }
	lastFrame := func(data []byte) int { return bytes.LastIndex(data, data[12:20]) }
	for name, c := range map[string]struct {
		edit  func(data []byte)
		count int
		says  string
	}{
		"untouched":               {func([]byte) {}, 1003, ""},
		"the last record":         {func(data []byte) { data[at(data, 1003)]++ }, 1002, "unfinished write"},
		"the last record's start": {func(data []byte) { data[lastFrame(data)]++ }, 1002, "unfinished write"},
		"an earlier record":       {func(data []byte) { data[at(data, 1002)]++ }, 0, "the journal is damaged"},
		"a write that the disk lost": {func(data []byte) {
			start := lastFrame(data[:lastFrame(data)])
			for i := range 8 {
				data[start+i] ^= 0xff // the end mark that was there before
			}
		}, 0, "the journal is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			fs := original.Reboot(rand.New(rand.NewPCG(0, 0)))
			fs.Edit("journal", c.edit)
			var said strings.Builder
			got := 0
			if s, err := store.Open(fs, slog.New(slog.NewTextHandler(&said, nil))); err != nil {
				said.WriteString(err.Error())
			} else {
				got = counted(s)
				must(t, s.Close())
			}
			if got != c.count || !strings.Contains(said.String(), c.says) || c.says == "" && said.Len() > 0 {
				t.Errorf("recovered %d, and said %q", got, &said)
			}
		})
	}
}

func TestPowerCutsAtEveryStepOfRecyclingLoseNoSync(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		fs := crashfs.New()
		s := recycled(t, fs)
		fs.CutAfter(1 + int(seed)%50)
		synced := 1003
		for count(t, s, synced+1, random.IntN(4000)) == nil {
			synced++
		}
		fs = fs.Reboot(random)
		_ = s.Close()
		s = open(t, fs)
		if got := counted(s); got != synced && got != synced+1 {
			t.Errorf("seed %d: synced %d, and recovered %d", seed, synced, got)
		}
		must(t, s.Close())
	}
}

func TestAFullVolumeGivesUpTheSpareJournal(t *testing.T) {
	fs := crashfs.New()
	fs.Capacity = 1 << 20
	s := open(t, fs, store.Tiny)
	defer s.Close()
	hasSpare := func() bool {
		names, err := fs.List()
		must(t, err)
		return slices.Contains(names, "journal.spare")
	}
	for i := range 20 {
		must(t, count(t, s, i, 10_000))
	}
	if must(t, s.Reclaim(t.Context())); !hasSpare() {
		t.Fatal("there is no spare")
	}
	// Something else fills the volume.
	other, err := fs.Create("other")
	must(t, err)
	_, err = other.Write(make([]byte, 800<<10))
	must(t, err)
	for i := range 3 {
		must(t, count(t, s, i, 10_000))
	}
	if must(t, s.Reclaim(t.Context())); hasSpare() {
		t.Error("the spare is kept")
	}
}

func TestABusyJournalGrowsInStepsAndSurvivesPowerCuts(t *testing.T) {
	for seed := range uint64(12) {
		fs := crashfs.New()
		s := open(t, fs)
		synced := 0
		for ; synced < 63+int(seed)/6*10; synced++ {
			must(t, count(t, s, synced+1, 1000))
		}
		if length := len(journalOf(fs)); synced > 64 && length < 1<<20 {
			t.Errorf("after %d records the journal has %d bytes", synced, length)
		}
		fs.CutAfter(1 + int(seed)%6)
		for count(t, s, synced+1, 1000) == nil {
			synced++
		}
		fs = fs.Reboot(rand.New(rand.NewPCG(seed, 0)))
		_ = s.Close()
		s = open(t, fs)
		if got := counted(s); got != synced && got != synced+1 {
			t.Errorf("seed %d: synced %d, and recovered %d", seed, synced, got)
		}
		must(t, s.Close())
	}
}
