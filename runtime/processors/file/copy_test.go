package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestChunksComeWholeAndInOrder(t *testing.T) {
	data := noise(2*longCopy + 7)
	for _, size := range []int{0, 1, chunkSize, chunkSize + 1, longCopy - 1, longCopy, len(data)} {
		var got []byte
		keep := func(chunk []byte) error { got = append(got, chunk...); return nil }
		if readErr, err := eachChunk(t.Context(), bytes.NewReader(data), int64(size), keep); readErr != nil || err != nil || !bytes.Equal(got, data[:size]) {
			t.Errorf("%d bytes gave %d: %v, %v", size, len(got), readErr, err)
		}
		if readErr, err := eachChunk(t.Context(), bytes.NewReader(data[:size]), int64(size)+1, keep); readErr == nil || err != nil {
			t.Errorf("%d bytes passed for one more: %v, %v", size, readErr, err)
		}
		refuse := func([]byte) error { return io.ErrShortWrite }
		if readErr, err := eachChunk(t.Context(), bytes.NewReader(data), int64(size), refuse); readErr != nil || size > 0 && !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("refusing %d bytes gave %v, %v", size, readErr, err)
		}
	}
}

func TestALongCopyStopsWithItsContext(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	_, err := eachChunk(ctx, rand.NewChaCha8([32]byte{}), 1<<40, func([]byte) error { stop(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestALongWriteLeavesExactlyItsContent(t *testing.T) {
	data, path := noise(2*longCopy+7), filepath.Join(t.TempDir(), "long")
	out, err := os.Create(path)
	if err == nil {
		err = errors.Join(writeLong(out, bytes.NewReader(data), int64(len(data))), out.Close())
	}
	if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, data) {
		t.Errorf("got %d bytes of %d: %v", len(got), len(data), err)
	}
}
