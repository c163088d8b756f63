package store_test

import (
	"bytes"
	"math/rand/v2"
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
