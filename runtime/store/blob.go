package store

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"millrace.dev/millrace/runtime/component"
)

// A blob's file is a run of blocks, each followed by its CRC-32C.
const (
	blobSuffix = ".blob"
	blockSize  = 64 << 10
	// readBlocks is how many a long read takes from the file at a time.
	readBlocks = 4
	// cachedBlocks holds what the pieces of a split have in flight.
	cachedBlocks = 128
)

// A blob is immutable content in a file of its own. It keeps no descriptor
// open, so any number may be queued.
type blob struct {
	store *Store
	id    uint64
	size  int64

	// references, and used, which sums the sizes of the ranges referred to, are
	// guarded by the store's lock. synced belongs to the goroutine that flushes.
	references int
	used       int64
	synced     bool
	faults     atomic.Uint32
}

func blobOf(c component.Content) *blob {
	stored, _ := c.Stored()
	b, _ := stored.(*blob)
	return b
}

func (b *blob) name() string { return strconv.FormatUint(b.id, 10) + blobSuffix }

func (b *blob) sync() error {
	file, err := b.store.fs.Open(b.name())
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// View implements [component.Blob]. A range within one block is not copied.
func (b *blob) View(offset, n int64) ([]byte, error) {
	if within := offset % blockSize; n > 0 && within+n <= blockSize {
		block, err := b.block(offset / blockSize)
		if err != nil {
			return nil, err
		}
		return block[within:][:n:n], nil
	}
	data := make([]byte, n)
	_, err := b.ReadAt(data, offset)
	return data, err
}

// Section implements [component.Blob].
func (b *blob) Section(offset, n int64) component.Reader { return io.NewSectionReader(b, offset, n) }

// ReadAt takes a short range through the cache. A long one is part of a stream,
// which would only churn the cache, and comes straight from the file.
func (b *blob) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && err == nil {
		at, copied := offset+int64(n), 0
		switch {
		case at >= b.size:
			err = io.EOF
		case len(p) >= blockSize:
			copied, err = b.readThrough(p[n:], at)
		default:
			var block []byte
			if block, err = b.block(at / blockSize); err == nil {
				copied = copy(p[n:], block[at%blockSize:])
			}
		}
		n += copied
	}
	return n, err
}

var readBuffers = sync.Pool{New: func() any { return new([readBlocks * (blockSize + checksumSize)]byte) }}

// readThrough fills as much of p as one read of the file gives.
func (b *blob) readThrough(p []byte, at int64) (n int, err error) {
	buffer := readBuffers.Get().(*[readBlocks * (blockSize + checksumSize)]byte)
	defer readBuffers.Put(buffer)
	first, skip := at/blockSize, at%blockSize
	count := min((skip+min(int64(len(p)), b.size-at)+blockSize-1)/blockSize, readBlocks)
	size := min(count*blockSize, b.size-first*blockSize) + count*checksumSize
	err = b.read(buffer[:size], first, func(block []byte) { n, skip = n+copy(p[n:], block[skip:]), 0 })
	return n, err
}

func (b *blob) block(index int64) (block []byte, err error) {
	key := blockKey{b, index}
	if block = b.store.cache.get(key); block != nil {
		return block, nil
	}
	buffer := make([]byte, min(blockSize, b.size-index*blockSize)+checksumSize)
	if err = b.read(buffer, index, func(data []byte) { block = data }); err == nil {
		b.store.cache.put(key, block)
	}
	return block, err
}

// read fills buffer from the given block on, and passes on each verified block.
func (b *blob) read(buffer []byte, first int64, use func(block []byte)) error {
	file, err := b.store.fs.Open(b.name())
	if err != nil {
		return b.fault(err)
	}
	defer file.Close()
	if n, err := file.ReadAt(buffer, first*(blockSize+checksumSize)); n < len(buffer) {
		return b.fault(err)
	}
	for ; len(buffer) > 0; first++ {
		n := min(len(buffer), blockSize+checksumSize)
		block, ok := unseal(buffer[:n])
		if !ok {
			return b.fault(fmt.Errorf("block %d fails its checksum", first))
		}
		use(block)
		buffer = buffer[n:]
	}
	return nil
}

func (b *blob) fault(cause error) error {
	b.faults.Add(1)
	// The cause is not wrapped, or a file cut short would pass for the content's end.
	return fmt.Errorf("read stored content %s: %s", b.name(), cause.Error())
}

type blockKey struct {
	blob  *blob
	index int64
}

// A blockCache keeps the latest blocks. They are never reused, so a view of one
// stays valid for as long as it is held.
type blockCache struct {
	slots [cachedBlocks]atomic.Pointer[cachedBlock]
}

type cachedBlock struct {
	key  blockKey
	data []byte
}

func (c *blockCache) slot(key blockKey) *atomic.Pointer[cachedBlock] {
	// Neighbouring blocks take neighbouring slots, and blobs start far apart.
	return &c.slots[(key.blob.id*37+uint64(key.index))%cachedBlocks]
}

func (c *blockCache) get(key blockKey) []byte {
	if cached := c.slot(key).Load(); cached != nil && cached.key == key {
		return cached.data
	}
	return nil
}

func (c *blockCache) put(key blockKey, data []byte) { c.slot(key).Store(&cachedBlock{key, data}) }
