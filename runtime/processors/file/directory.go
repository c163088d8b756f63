package file

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/confine"
)

// A place is a directory: a base that the flow's author chose, and below it a
// part that attributes chose, which cannot lead out of the base.
type place struct{ base, below string }

// A locator works out where FlowFiles go.
type locator struct {
	directory confine.Path
	// fixed is the whole directories with which Directory starts, before any expression.
	fixed string
}

func newLocator(c *component.Config) locator {
	l := locator{directory: confine.Property(c, "Directory")}
	literal, _, _ := strings.Cut(c.Text("Directory"), "${")
	l.fixed, _ = filepath.Split(literal)
	if c.Known("Directory") {
		l.fixed = c.Text("Directory")
	}
	return l
}

func (l locator) locate(f *component.FlowFile) (at place, name string, err error) {
	dir, err := l.directory.Eval(f)
	if err != nil {
		return at, "", err
	}
	filename, err := confine.Filename(f)
	if err != nil {
		return at, "", err
	}
	subdirectory, name := filepath.Split(filepath.FromSlash(filename))
	if below, ok := strings.CutPrefix(dir, l.fixed); ok && l.fixed != "" && confine.Climbs(below) == 0 {
		return place{filepath.Clean(l.fixed), filepath.Join(".", below, subdirectory)}, name, nil
	}
	return place{filepath.Clean(dir), filepath.Join(".", subdirectory)}, name, nil
}

// A directory is an open place, shared by the files of one batch.
type directory struct {
	*os.Root
	handle *os.File
	// names holds its entries, once they have been counted.
	names map[string]bool
	// synced syncs it, the first time that it is called.
	synced func() error
}

// creating keeps one task from relying on a directory that another has made
// and not yet synced.
var creating sync.Mutex

// open opens a place. With create, it first makes what is missing, durably.
func (p place) open(create bool, m metadata, log *slog.Logger) (*directory, error) {
	creating.Lock()
	defer creating.Unlock()
	d, err := openDirectory(p)
	if !errors.Is(err, fs.ErrNotExist) {
		return d, err
	}
	if !create {
		return nil, fmt.Errorf("the directory %s does not exist; create it, or set Create Missing Directories", filepath.Join(p.base, p.below))
	}
	if err := p.create(m, log); err != nil {
		return nil, err
	}
	return openDirectory(p)
}

// ensure makes a place, durably, unless it is there.
func (p place) ensure(log *slog.Logger) error {
	creating.Lock()
	defer creating.Unlock()
	info, err := os.Stat(filepath.Join(p.base, p.below))
	if errors.Is(err, fs.ErrNotExist) {
		return p.create(metadata{}, log)
	} else if err == nil && !info.IsDir() {
		return syscall.ENOTDIR
	}
	return err
}

func openDirectory(p place) (*directory, error) {
	root, err := os.OpenRoot(p.base)
	if err != nil {
		return nil, err
	}
	if p.below != "." {
		defer root.Close()
		if root, err = root.OpenRoot(p.below); err != nil {
			return nil, err
		}
	}
	handle, err := root.Open(".")
	if err != nil {
		root.Close()
		return nil, err
	}
	return &directory{Root: root, handle: handle, synced: sync.OnceValue(func() error { return syncDirectory(handle) })}, nil
}

func (p place) create(m metadata, log *slog.Logger) error {
	above, name := place{p.base, filepath.Dir(p.below)}, filepath.Base(p.below)
	if p.below == "." {
		above, name = place{filepath.Dir(p.base), "."}, filepath.Base(p.base)
	}
	parent, err := openDirectory(above)
	if errors.Is(err, fs.ErrNotExist) && above != p {
		if err = above.create(m, log); err == nil {
			parent, err = openDirectory(above)
		}
	}
	if err != nil {
		return err
	}
	defer parent.close()
	// The umask limits a directory's mode, as in NiFi. Changing it afterwards would also clear an inherited setgid bit.
	if err := parent.Mkdir(name, m.directoryMode()); err == nil {
		metadata{owner: m.owner, group: m.group}.apply(parent.Root, name, log)
	} else if !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("in %s: %w", parent.Name(), err)
	}
	return parent.synced()
}

func (d *directory) close() {
	d.handle.Close()
	d.Close()
}

// reserve counts name among the directory's entries, unless it has limit others.
func (d *directory) reserve(name string, limit int) error {
	if d.names == nil {
		entries, err := d.handle.Readdirnames(0)
		if err != nil {
			return err
		}
		d.names = make(map[string]bool, len(entries))
		for _, entry := range entries {
			if !strings.HasPrefix(entry, temporaryPrefix) {
				d.names[entry] = true
			}
		}
	}
	others := len(d.names)
	if d.names[name] {
		others--
	}
	if others >= limit {
		return fmt.Errorf("%s already holds %d files, and Maximum File Count is %d", d.Name(), others, limit)
	}
	d.names[name] = true
	return nil
}

// linkExclusive is renameExclusive for any system.
func (d *directory) linkExclusive(from, to string) error {
	if d.Link(from, to) == nil {
		return d.Remove(from)
	}
	// Either the name is taken, or the file system has no hard links.
	if _, err := d.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return d.Rename(from, to)
}
