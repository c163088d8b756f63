package store_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"millrace.dev/millrace/runtime/store/crashfs"
)

func TestBlobReadsAnyRange(t *testing.T) {
	const blockSize = 64 << 10
	s := open(t, crashfs.New())
	defer s.Close()
	data := make([]byte, 9*blockSize+123)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	w := s.NewWriter(false)
	defer w.Release()
	_, _ = w.Write(data)
	content, err := w.Finish()
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		offset, got := r.IntN(10)*blockSize+r.IntN(2)*r.IntN(123), make([]byte, 1+r.IntN(6*blockSize))
		want := data[offset:min(offset+len(got), len(data))]
		if n, err := content.Reader().ReadAt(got, int64(offset)); !bytes.Equal(got[:n], want) {
			t.Fatalf("%d bytes at %d: got %d, %v", len(got), offset, n, err)
		}
	}
}

// The file is written in runs that are out of step with its blocks.
func TestBlobsOfAnySizeAreWrittenInAnyPieces(t *testing.T) {
	s := open(t, crashfs.New())
	defer s.Close()
	data := make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	r := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{256<<10 + 1, 320 << 10, 512<<10 - 32, 512<<10 - 1, 512 << 10, 512<<10 + 1, len(data)} {
		w := s.NewWriter(false)
		for piece := range slices.Chunk(data[:size], 1+r.IntN(300_000)) {
			_, _ = w.Write(piece)
		}
		content, err := w.Finish()
		must(t, err)
		if got, err := content.Bytes(); !bytes.Equal(got, data[:size]) {
			t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
		}
		w.Release()
	}
}
