package store_test

import (
	"testing"

	"millrace.dev/millrace/runtime/store/crashfs"
)

func TestOneTakeDoesNotLoadAWholeBacklog(t *testing.T) {
	s := open(t, crashfs.New())
	defer s.Close()
	data := make([]byte, 200<<10)
	for range 250 {
		must(t, put(s, "q", "", data))
	}
	first := len(takeAll(t, s, "q"))
	if rest := len(takeAll(t, s, "q")); first > 180 || first+rest != 250 {
		t.Errorf("took %d, then %d", first, rest)
	}
}
