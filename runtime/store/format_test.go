package store_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

var writeSample = flag.Bool("write-sample", false, "add a sample of the current format to testdata; never replace an older one")

const sampleCount = 60

// sampleContent makes one FlowFile in the queue's front, and one in a page, a blob.
func sampleContent(i int) []byte {
	if i == 1 || i == 40 {
		return bytes.Repeat([]byte{byte(i)}, store.InlineLimit+1)
	}
	return fmt.Appendf(nil, "content %d", i)
}

// testdata holds a data directory as each format version wrote it.
func TestEveryFormatVersionOpensWhole(t *testing.T) {
	if *writeSample {
		createSample(t, fmt.Sprint("testdata/version", store.Version))
	}
	for version := 1; version <= store.Version; version++ {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(fmt.Sprint("testdata/version", version))))
		fs, err := store.OpenDir(dir)
		must(t, err)
		s := open(t, fs)
		entries := takeAll(t, s, "q")
		if value, _ := s.State("owner", "key"); value != "value" || len(entries) != sampleCount {
			t.Fatalf("version %d has the state %q and the FlowFiles %v", version, value, names(entries))
		}
		for i, e := range entries {
			data, err := e.Content.Bytes()
			if must(t, err); names(entries)[i] != strconv.Itoa(i) || !bytes.Equal(data, sampleContent(i)) {
				t.Errorf("version %d: FlowFile %d has changed", version, i)
			}
		}
		must(t, s.Close())
	}
}

func createSample(t *testing.T, dir string) {
	fs, err := store.OpenDir(dir)
	must(t, err)
	s := open(t, fs, store.Tiny)
	must(t, put(s, "gone", "", nil))
	for i := range sampleCount {
		must(t, put(s, "q", strconv.Itoa(i), sampleContent(i)))
	}
	must(t, s.Sync(t.Context()))
	var tx store.Tx
	tx.Remove(takeAll(t, s, "gone")[0])
	tx.Change(store.StateChange{Owner: "owner", Change: component.Change{Key: "key", Value: "value"}})
	must(t, s.Commit(&tx))
	must(t, s.Close())
	must(t, os.Remove(filepath.Join(dir, "lock")))
}
