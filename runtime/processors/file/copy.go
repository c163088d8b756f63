package file

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sync/errgroup"
)

const (
	// longCopy is the size from which copying is spread over goroutines.
	longCopy = 4 << 20
	// A long copy has chunksAhead buffers of chunkSize.
	chunkSize, chunksAhead = 512 << 10, 4
)

// eachChunk passes the next size bytes of r to use, in order. It reads ahead of
// use if they are many. readErr is r's failure, and err any other.
func eachChunk(ctx context.Context, r io.Reader, size int64, use func([]byte) error) (readErr, err error) {
	read := func(buffer []byte) []byte {
		buffer = buffer[:min(size, int64(len(buffer)))]
		size -= int64(len(buffer))
		_, readErr = io.ReadFull(r, buffer)
		return buffer
	}
	if size < longCopy {
		for buffer := make([]byte, min(size, chunkSize)); size > 0 && err == nil && readErr == nil; {
			if chunk := read(buffer); readErr == nil {
				err = use(chunk)
			}
		}
		return readErr, err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// Of the buffers that are not in the channel, one is being read and one used.
	buffers, chunks := make([]byte, chunksAhead*chunkSize), make(chan []byte, chunksAhead-2)
	go func() {
		defer close(chunks)
		for i := 0; size > 0 && readErr == nil && ctx.Err() == nil; i++ {
			if chunk := read(buffers[i%chunksAhead*chunkSize:][:chunkSize]); readErr == nil {
				chunks <- chunk
			}
		}
	}()
	for chunk := range chunks {
		if err == nil {
			if err = use(chunk); err != nil {
				stop()
			}
		}
	}
	if err == nil {
		err = ctx.Err()
	}
	return readErr, err
}

// writeLong writes content to out, and has the disk start on it meanwhile, so
// that the sync at the end is short.
func writeLong(out *os.File, content io.Reader, size int64) error {
	preallocate(out, size)
	var background errgroup.Group
	background.SetLimit(1)
	written := 0
	readErr, err := eachChunk(context.Background(), content, size, func(chunk []byte) error {
		if written += len(chunk); written%longCopy == 0 {
			background.TryGo(func() error { startWriteBack(out); return nil })
		}
		_, err := out.Write(chunk)
		return err
	})
	return errors.Join(readErr, err, background.Wait())
}
