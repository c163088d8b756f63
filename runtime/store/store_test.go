package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
	"millrace.dev/millrace/runtime/store/crashfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var quiet = slog.New(slog.DiscardHandler)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, fs store.FS, options ...store.Option) *store.Store {
	t.Helper()
	s, err := store.Open(fs, quiet, options...)
	must(t, err)
	return s
}

// put commits one FlowFile, named by its attribute n.
func put(s *store.Store, queue, name string, data []byte) error {
	w, content, err := s.Copy(component.ContentOf(data), true)
	defer w.Release()
	if err != nil {
		return err
	}
	f := component.NewFlowFile()
	f.Content = content
	f.Set("n", name)
	var tx store.Tx
	tx.Add(s.Queue(queue), &store.Entry{FlowFile: *f})
	return s.Commit(&tx)
}

func takeAll(t testing.TB, s *store.Store, queue string) []*store.Entry {
	t.Helper()
	entries, err := s.Queue(queue).Take(nil, math.MaxInt, store.Never)
	must(t, err)
	return entries
}

func names(entries []*store.Entry) (all []string) {
	for _, e := range entries {
		name, _ := e.Attribute("n")
		all = append(all, name)
	}
	return all
}

func remove(t testing.TB, s *store.Store, entries ...*store.Entry) {
	t.Helper()
	var tx store.Tx
	for _, e := range entries {
		tx.Remove(e)
	}
	must(t, s.Commit(&tx))
}

func noise(seed uint64, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

func blobs(t *testing.T, fs store.FS) []string {
	t.Helper()
	all, err := fs.List()
	must(t, err)
	return slices.DeleteFunc(all, func(name string) bool { return !strings.HasSuffix(name, ".blob") })
}

func TestEverythingSurvivesReopeningADirectory(t *testing.T) {
	path := t.TempDir() + "/new/data"
	fs, err := store.OpenDir(path)
	must(t, err)
	s := open(t, fs)
	sizes := []int{0, 1, store.InlineLimit, store.InlineLimit + 1, 5 << 16, 5<<16 + 1, 9<<20 - 1}
	for _, size := range sizes {
		must(t, put(s, "q", strconv.Itoa(size), noise(1, size)))
	}
	var tx store.Tx
	tx.Change(store.StateChange{Owner: "p", Change: component.Change{Key: "k", Value: "v"}})
	must(t, s.Commit(&tx))
	before := takeAll(t, s, "q") // taken, but never removed
	must(t, s.Close())

	fs, err = store.OpenDir(path)
	must(t, err)
	s = open(t, fs)
	defer s.Close()
	after := takeAll(t, s, "q")
	if len(after) != len(sizes) {
		t.Fatalf("recovered %v", names(after))
	}
	for i, e := range after {
		data, err := io.ReadAll(e.Content.Reader())
		must(t, err)
		if e.ID != before[i].ID || e.Created != before[i].Created || !bytes.Equal(data, noise(1, sizes[i])) {
			t.Errorf("the FlowFile of %d bytes changed", sizes[i])
		}
	}
	if value, _ := s.State("p", "k"); value != "v" {
		t.Errorf("state = %q", value)
	}
}

func TestASecondProcessIsRefused(t *testing.T) {
	path := t.TempDir()
	fs, err := store.OpenDir(path)
	must(t, err)
	defer fs.Close()
	if _, err := store.OpenDir(path); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("got %v", err)
	}
}

func TestAnyRangeReadsBack(t *testing.T) {
	s := open(t, crashfs.New())
	defer s.Close()
	data := noise(2, 700_000)
	must(t, put(s, "q", "", data))
	content := takeAll(t, s, "q")[0].Content
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		offset := random.IntN(len(data))
		if random.IntN(2) == 0 {
			offset &^= 0xffff
		}
		n := random.IntN(min(len(data)-offset, 1<<random.IntN(20)) + 1)
		slice := content.Slice(int64(offset), int64(n))
		whole, err := slice.Bytes()
		must(t, err)
		var streamed bytes.Buffer
		_, err = slice.WriteTo(&streamed)
		must(t, err)
		if want := data[offset:][:n]; !bytes.Equal(whole, want) || !bytes.Equal(streamed.Bytes(), want) {
			t.Fatalf("%d bytes at %d differ", n, offset)
		}
	}
}

func TestADeepQueueKeepsItsOrderThroughPagingAndRestarts(t *testing.T) {
	fs := crashfs.New()
	s := open(t, fs, store.Tiny)
	var want, got []string
	for round := range 5 {
		for range 400 {
			want = append(want, strconv.Itoa(len(want)))
			must(t, put(s, "q", want[len(want)-1], []byte("content")))
		}
		if len(blobs(t, fs)) == 0 {
			t.Fatal("nothing was paged")
		}
		entries, err := s.Queue("q").Take(nil, 150+round, 0)
		must(t, err)
		got = append(got, names(entries)...)
		remove(t, s, entries...)
		must(t, s.Close())
		s = open(t, fs, store.Tiny)
		if q, left := s.Queue("q"), int64(len(want)-len(got)); q.Len() != left || q.Bytes() != 7*left {
			t.Fatalf("the queue holds %d FlowFiles of %d bytes, want %d", q.Len(), q.Bytes(), left)
		}
	}
	rest := takeAll(t, s, "q")
	got = append(got, names(rest)...)
	remove(t, s, rest...)
	must(t, s.Close())
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if left := blobs(t, fs); len(left) > 0 {
		t.Errorf("an empty store keeps %v", left)
	}
}

func TestAStalledQueueDoesNotPinALargeBlob(t *testing.T) {
	fs := crashfs.New()
	s := open(t, fs)
	defer s.Close()
	data := noise(3, 2<<20)
	must(t, put(s, "in", "", data))
	parent := takeAll(t, s, "in")[0]
	piece := parent.Child()
	piece.Content = parent.Content.Slice(1000, 50)
	var tx store.Tx
	tx.Remove(parent)
	tx.Add(s.Queue("stalled"), &store.Entry{FlowFile: *piece})
	must(t, s.Commit(&tx))

	must(t, s.Queue("stalled").Compact(1))
	must(t, s.Reclaim(t.Context()))
	got, err := takeAll(t, s, "stalled")[0].Content.Bytes()
	must(t, err)
	if left := blobs(t, fs); len(left) > 0 || !bytes.Equal(got, data[1000:1050]) {
		t.Errorf("blobs %v remain, and the content is %x", left, got)
	}
}

func TestAFullVolumeStopsIntakeAndStillDrains(t *testing.T) {
	fs := crashfs.New()
	fs.Capacity = 20 << 20
	s := open(t, fs)
	defer s.Close()
	var err error
	stored := 0
	for ; stored < 40; stored++ {
		s.Remeasure()
		if err = put(s, "q", "", make([]byte, 1<<20)); err != nil {
			break
		}
	}
	if !errors.Is(err, store.ErrFull) || stored < 14 {
		t.Fatalf("after %d MB: %v", stored, err)
	}
	entries := takeAll(t, s, "q")
	w, _, err := s.Copy(entries[0].Content, false)
	w.Release()
	must(t, err)
	remove(t, s, entries...)
	must(t, s.Reclaim(t.Context()))
	if s.Remeasure(); s.Full() {
		t.Error("the drained store is still full")
	}
}

// Whenever the power goes, recovery finds the state just after some commit that
// is no older than the last sync.
func TestRecoveryFindsAWholeCommit(t *testing.T) {
	data := noise(0, 400_000)
	contentOf := func(i int) []byte { return data[i:][:[]int{10, 3000, 10, 500, 300_000, 0, 900}[i%7]] }
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			fs := crashfs.New()
			fs.NoExchange = seed%6 == 0
			// Commit i adds FlowFile i and sets the state to i. Every third also removes the oldest.
			committed, synced := 0, 0
			for range 4 {
				s := open(t, fs, store.Tiny)
				text, _ := s.State("test", "last")
				last, _ := strconv.Atoi(text)
				if last < synced || last > committed {
					t.Fatalf("recovered commit %d; synced %d of %d", last, synced, committed)
				}
				checkRun(t, s, last/3+1, last, contentOf)
				_ = s.Close()

				s = open(t, fs, store.Tiny)
				fs.CutAfter(1 + random.IntN(120))
				for committed, synced = last, last; commitNext(s, committed+1, contentOf) == nil; {
					if committed++; random.IntN(5) == 0 && s.Sync(t.Context()) == nil {
						synced = committed
					}
				}
				fs = fs.Reboot(random)
				_ = s.Close()
			}
		})
	}
}

func commitNext(s *store.Store, i int, contentOf func(int) []byte) error {
	w, content, err := s.Copy(component.ContentOf(contentOf(i)), true)
	defer w.Release()
	if err != nil {
		return err
	}
	var tx store.Tx
	if i%3 == 0 {
		oldest, err := s.Queue("q").Take(nil, 1, 0)
		if err != nil {
			return err
		}
		tx.Remove(oldest[0])
	}
	f := component.NewFlowFile()
	f.Content = content
	f.Set("n", strconv.Itoa(i))
	tx.Add(s.Queue("q"), &store.Entry{FlowFile: *f})
	tx.Change(store.StateChange{Owner: "test", Change: component.Change{Key: "last", Value: strconv.Itoa(i)}})
	return s.Commit(&tx)
}

func checkRun(t *testing.T, s *store.Store, first, last int, contentOf func(int) []byte) {
	t.Helper()
	entries := takeAll(t, s, "q")
	if len(entries) != last-first+1 {
		t.Fatalf("recovered %v, want %d to %d", names(entries), first, last)
	}
	for i, e := range entries {
		data, err := e.Content.Bytes()
		must(t, err)
		if n := first + i; names(entries[i : i+1])[0] != strconv.Itoa(n) || !bytes.Equal(data, contentOf(n)) {
			t.Fatalf("FlowFile %d is out of place or changed: %v", n, names(entries))
		}
	}
}

func BenchmarkCommitAndSync(b *testing.B) {
	fs, err := store.OpenDir(b.TempDir())
	must(b, err)
	s := open(b, fs)
	defer s.Close()
	data := noise(0, 1300)
	for b.Loop() {
		for range 256 {
			must(b, put(s, "q", "", data))
		}
		must(b, s.Sync(b.Context()))
		remove(b, s, takeAll(b, s, "q")...)
	}
}
