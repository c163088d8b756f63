package file

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// A selection says which files of a directory are wanted. Listing goes by name
// alone, which is cheap; size and age are judged when a file's turn comes.
type selection struct {
	dir                       string
	names, paths              *java.Regex
	recurse, skipHidden, keep bool
	minAge, maxAge            time.Duration
	minSize, maxSize          int64
	skipped                   *slog.Logger
}

func newSelection(c *component.Config) (selection, error) {
	dir, err := filepath.Abs(c.Text("Input Directory"))
	s := selection{
		dir:     dir,
		names:   component.Parsed(c, "File Filter", component.ParseRegex),
		recurse: c.Bool("Recurse Subdirectories"), skipHidden: c.Bool("Ignore Hidden Files"), keep: c.Bool("Keep Source File"),
		minAge: c.Duration("Minimum File Age"), maxAge: math.MaxInt64,
		minSize: c.Size("Minimum File Size"), maxSize: math.MaxInt64,
		skipped: c.Log,
	}
	if s.recurse {
		s.paths = component.Parsed(c, "Path Filter", component.ParseRegex)
	}
	if c.Has("Maximum File Age") {
		s.maxAge = c.Duration("Maximum File Age")
	}
	if c.Has("Maximum File Size") {
		s.maxSize = c.Size("Maximum File Size")
	}
	return s, err
}

func (s *selection) admits(info fs.FileInfo) bool {
	// A file server whose clock runs ahead gives negative ages.
	age := max(time.Since(info.ModTime()), 0)
	return info.Mode().IsRegular() && s.minSize <= info.Size() && info.Size() <= s.maxSize && s.minAge <= age && age <= s.maxAge
}

// list returns the wanted names, relative to the directory and in order.
func (s *selection) list() ([]string, error) {
	var names []string
	err := s.walk("", nil, &names)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the Input Directory %s does not exist; create it, or mount it with volumes", s.dir)
	}
	return names, err
}

// walk follows symbolic links, but never to one of the directories above.
func (s *selection) walk(relative string, above []fs.FileInfo, names *[]string) error {
	dir := filepath.Join(s.dir, relative)
	info, err := os.Stat(dir)
	if err != nil || slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if !s.keep {
		if err := writable(dir); err != nil {
			return fmt.Errorf("files cannot be removed from %s: %w; make it writable, or set Keep Source File", dir, err)
		}
	}
	wanted := s.paths == nil
	if !wanted && relative != "" {
		if wanted, err = s.paths.Matches(filepath.ToSlash(relative)); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		name := filepath.Join(relative, entry.Name())
		var err error
		switch {
		case isDirectory(dir, entry):
			// A mounted ConfigMap or Secret shows each file again under ..data.
			if s.recurse && !strings.HasPrefix(entry.Name(), "..") {
				err = s.walk(name, append(above, info), names)
			}
		case wanted && (!s.skipHidden || entry.Name()[0] != '.'):
			var matches bool
			if matches, err = s.names.Matches(entry.Name()); matches {
				*names = append(*names, name)
			}
		}
		// The root of an ext4 volume has a lost+found that only root can read.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && entry.Name() != "lost+found" {
			s.skipped.Warn("leaving part of the input directory out", "path", name, "error", err)
		}
	}
	return nil
}

func isDirectory(dir string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(filepath.Join(dir, entry.Name()))
	return err == nil && info.IsDir()
}
