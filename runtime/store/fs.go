package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// FS is the flat directory that a store owns. Tests replace it with one that
// can lose power.
type FS interface {
	// Create makes an empty file, replacing any of that name.
	Create(name string) (File, error)
	// Open opens a file for reading and writing.
	Open(name string) (File, error)
	Remove(name string) error
	Rename(from, to string) error
	// Exchange swaps the names of two files at once, or returns [errors.ErrUnsupported].
	Exchange(a, b string) error
	List() ([]string, error)
	// Sync makes the directory's names last.
	Sync() error
	// Space returns the bytes still free on the volume, and its size.
	Space() (free, total int64, err error)
	io.Closer
}

// A File is written either from start to end or at offsets, and read anywhere.
type File interface {
	io.Writer
	io.WriterAt
	io.ReaderAt
	io.Closer
	// Sync makes the file's bytes last.
	Sync() error
	// Prepare hints that a Sync is coming.
	Prepare()
}

// OpenDir creates a directory if need be, and locks it against other processes.
func OpenDir(path string) (FS, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = makeDir(path)
	}
	if err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	lock := flock.New(filepath.Join(path, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another process is using the data directory %s; stop it, or choose another directory", path)
	}
	return &dir{path, lock}, nil
}

// makeDir is os.MkdirAll, with each new name synced.
func makeDir(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) || parent == path {
		return err
	}
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return syncDir(parent)
}

type dir struct {
	path string
	io.Closer
}

type osFile struct{ *os.File }

func (d *dir) Create(name string) (File, error) {
	return d.open(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC)
}

func (d *dir) Open(name string) (File, error) { return d.open(name, os.O_RDWR) }

func (d *dir) open(name string, flags int) (File, error) {
	// The group may be all that a pod keeps from one start to the next.
	f, err := os.OpenFile(filepath.Join(d.path, name), flags, 0o660)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

func (d *dir) Remove(name string) error { return os.Remove(filepath.Join(d.path, name)) }

func (d *dir) Rename(from, to string) error {
	return os.Rename(filepath.Join(d.path, from), filepath.Join(d.path, to))
}

func (d *dir) List() ([]string, error) {
	f, err := os.Open(d.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

func (d *dir) Sync() error { return syncDir(d.path) }
