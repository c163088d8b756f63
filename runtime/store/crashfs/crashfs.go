// Package crashfs is an in-memory [store.FS] that can lose power, fill up and fail.
package crashfs

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"

	"millrace.dev/millrace/runtime/store"
)

// ErrPowerCut is what every operation returns once the power is off.
var ErrPowerCut = errors.New("the power is off")

const sectorSize = 512

// FS promises no more than POSIX does: a file's bytes last only once the file is
// synced, and its name only once the directory is.
type FS struct {
	// Capacity is the size of the volume. IgnoreSync skips the sync of whatever is
	// added to the journal. NoExchange makes it a file system that cannot swap
	// names. SyncTime is how long the sync of a file takes. Set them before use.
	Capacity               int64
	IgnoreSync, NoExchange bool
	SyncTime               time.Duration

	mu            sync.Mutex
	names, synced map[string]*inode
	// fuse counts the writes and syncs left before the power goes, if positive.
	fuse int
	off  bool
}

type inode struct {
	data   []byte
	synced int
	// overwritten is what unsynced writes have replaced, oldest first.
	overwritten []patch
}

// A patch is bytes within one sector.
type patch struct {
	at   int
	data []byte
}

// afterCut returns what the disk might hold: any length from the synced one up, with
// each unsynced sector written, torn or as it was at any time since the sync.
func (n *inode) afterCut(random *rand.Rand, loseAll bool) []byte {
	data := bytes.Clone(n.data)
	// Often nothing is lost, so that whole unsynced writes turn up too.
	risk := random.IntN(3)
	for _, old := range slices.Backward(n.overwritten) {
		if loseAll || random.IntN(4) < risk {
			from := 0
			if !loseAll && random.IntN(4) == 0 {
				from = random.IntN(len(old.data))
			}
			copy(data[old.at+from:], old.data[from:])
		}
	}
	if loseAll {
		return data[:n.synced]
	}
	data = data[:n.synced+random.IntN(len(data)-n.synced+1)]
	for at := n.synced; at < len(data); at += sectorSize {
		if random.IntN(4) < risk {
			clear(data[at:min(at+sectorSize, len(data))])
		}
	}
	return data
}

// New returns an empty volume of 1 TB.
func New() *FS {
	return &FS{Capacity: 1 << 40, names: map[string]*inode{}, synced: map[string]*inode{}}
}

// CutAfter makes the power go just before the nth change or sync from now.
func (f *FS) CutAfter(n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fuse = n
}

// Reboot cuts the power, and returns what a machine might find afterwards: each
// unsynced name is the old or the new, and each file has any part of its unsynced writes.
func (f *FS) Reboot(random *rand.Rand) *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.off = true
	after := New()
	after.Capacity, after.IgnoreSync, after.NoExchange = f.Capacity, f.IgnoreSync, f.NoExchange
	all := maps.Clone(f.synced)
	maps.Copy(all, f.names)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		file := f.synced[name]
		if random.IntN(2) == 0 {
			file = f.names[name]
		}
		if file == nil {
			continue
		}
		// With IgnoreSync, holes would be refused as damage, which is not what it is to show.
		data := file.afterCut(random, f.IgnoreSync)
		after.names[name] = &inode{data: data, synced: len(data)}
	}
	after.synced = maps.Clone(after.names)
	return after
}

// Edit lets a test damage a file.
func (f *FS) Edit(name string, edit func(data []byte)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(f.names[name].data)
}

// do runs an operation unless the power is off. One that changes something burns the fuse.
func (f *FS) do(changes bool, operation func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if changes && f.fuse > 0 {
		f.fuse--
		f.off = f.off || f.fuse == 0
	}
	if f.off {
		return ErrPowerCut
	}
	return operation()
}

// Create implements [store.FS].
func (f *FS) Create(name string) (store.File, error) {
	created := &inode{}
	return &file{fs: f, inode: created}, f.do(true, func() error {
		f.names[name] = created
		return nil
	})
}

// Open implements [store.FS].
func (f *FS) Open(name string) (store.File, error) {
	opened := &file{fs: f, unsyncable: f.IgnoreSync && name == "journal"}
	return opened, f.do(false, func() error {
		if opened.inode = f.names[name]; opened.inode == nil {
			return fs.ErrNotExist
		}
		return nil
	})
}

// Remove implements [store.FS].
func (f *FS) Remove(name string) error {
	return f.do(true, func() error {
		delete(f.names, name)
		return nil
	})
}

// Rename implements [store.FS].
func (f *FS) Rename(from, to string) error {
	return f.do(true, func() error {
		f.names[to] = f.names[from]
		delete(f.names, from)
		return nil
	})
}

// Exchange implements [store.FS].
func (f *FS) Exchange(a, b string) error {
	if f.NoExchange {
		return errors.ErrUnsupported
	}
	return f.do(true, func() error {
		f.names[a], f.names[b] = f.names[b], f.names[a]
		return nil
	})
}

// List implements [store.FS].
func (f *FS) List() (names []string, err error) {
	err = f.do(false, func() error {
		names = slices.Sorted(maps.Keys(f.names))
		return nil
	})
	return names, err
}

// Sync implements [store.FS].
func (f *FS) Sync() error {
	return f.do(true, func() error {
		f.synced = maps.Clone(f.names)
		return nil
	})
}

// Space implements [store.FS].
func (f *FS) Space() (free, total int64, err error) {
	err = f.do(false, func() error {
		free = f.free()
		return nil
	})
	return free, f.Capacity, err
}

func (f *FS) free() int64 {
	free := f.Capacity
	for _, file := range f.names {
		free -= int64(len(file.data))
	}
	return free
}

// Close implements [store.FS]. The volume can be opened again.
func (f *FS) Close() error { return nil }

type file struct {
	fs *FS
	*inode
	// position is where Write goes on.
	position int64
	// unsyncable is set if the file's syncs are ignored.
	unsyncable bool
}

func (f *file) Write(p []byte) (int, error) {
	n, err := f.WriteAt(p, f.position)
	f.position += int64(n)
	return n, err
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	err := f.fs.do(true, func() error {
		start, end := int(offset), int(offset)+len(p)
		growth := max(end-len(f.data), 0)
		if int64(growth) > f.fs.free() {
			return syscall.ENOSPC
		}
		for at, stop := start, min(end, len(f.data)); at < stop; {
			next := min(at-at%sectorSize+sectorSize, stop)
			f.overwritten = append(f.overwritten, patch{at, bytes.Clone(f.data[at:next])})
			at = next
		}
		f.data = append(f.data, make([]byte, growth)...)
		copy(f.data[start:], p)
		return nil
	})
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.fs.do(false, func() (err error) {
		n, err = bytes.NewReader(f.data).ReadAt(p, offset)
		return err
	})
	return n, err
}

func (f *file) Sync() error {
	time.Sleep(f.fs.SyncTime)
	return f.fs.do(true, func() error {
		if !f.unsyncable {
			f.synced, f.overwritten = len(f.data), nil
		}
		return nil
	})
}

func (f *file) Prepare()     {}
func (f *file) Close() error { return nil }
