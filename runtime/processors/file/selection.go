package file

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/processors/listing"
)

// A selection says which files of a directory are wanted. Walking goes by name
// alone, which is cheap; size and age are judged by [selection.admits].
type selection struct {
	listing.Limits
	dir                       string
	names, paths              *java.Regex
	recurse, skipHidden, keep bool
	// filterTop tries Path Filter on the top directory, as "", as ListFile does.
	// GetFile leaves that directory's files out whenever there is a filter.
	filterTop bool
	skipped   *slog.Logger
}

// selectionProperties are those that GetFile and ListFile word alike.
func selectionProperties() []component.Property {
	return append([]component.Property{
		{Name: "File Filter", Required: true, Default: `[^\.].*`, Validate: component.RegularExpression,
			Description: "A regular expression that a file's whole name must match."},
		{Name: "Recurse Subdirectories", Required: true, Default: "true", Choices: component.OneOf("true", "false"),
			Description: "Also looks in subdirectories, at any depth."},
		{Name: "Ignore Hidden Files", Required: true, Default: "true", Choices: component.OneOf("true", "false"),
			Description: "Leaves files whose names start with a dot."},
	}, append(listing.AgeProperties(), listing.SizeProperties()...)...)
}

func newSelection(c *component.Config, keep bool) (selection, error) {
	dir, err := filepath.Abs(c.Text("Input Directory"))
	s := selection{
		Limits: listing.Ages(c).Sizes(c), dir: dir,
		names:   component.Parsed(c, "File Filter", component.ParseRegex),
		recurse: c.Bool("Recurse Subdirectories"), skipHidden: c.Bool("Ignore Hidden Files"), keep: keep,
		skipped: c.Log,
	}
	if s.recurse {
		s.paths = component.Parsed(c, "Path Filter", component.ParseRegex)
	}
	return s, err
}

func (s *selection) admits(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && s.Admit(info.ModTime(), info.Size())
}

// each visits the wanted names, relative to the directory and in order.
func (s *selection) each(visit func(name string)) error {
	err := s.walk("", nil, visit)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the Input Directory %s does not exist; create it, or mount it with volumes", s.dir)
	}
	return err
}

// walk follows symbolic links, but never to one of the directories above.
func (s *selection) walk(relative string, above []fs.FileInfo, visit func(string)) error {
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
	if !wanted && (relative != "" || s.filterTop) {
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
				err = s.walk(name, append(above, info), visit)
			}
		case wanted && (!s.skipHidden || entry.Name()[0] != '.'):
			var matches bool
			if matches, err = s.names.Matches(entry.Name()); matches {
				visit(name)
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
