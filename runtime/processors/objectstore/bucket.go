package objectstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// A bucket is a cloud store's own view of things: keys, with no directories.
type bucket interface {
	// list visits the keys with a prefix, each as a File's Path. If delimited, it
	// visits the prefixes up to the next slash in place of what lies below them.
	list(ctx context.Context, prefix string, delimited bool, visit func(File) error) error
	head(ctx context.Context, key string) (File, error)
	get(ctx context.Context, key string) (io.ReadCloser, error)
	put(ctx context.Context, key string, content component.Content, replace bool) error
	delete(ctx context.Context, key string) error
}

// flat makes a Store of a bucket. A directory is any prefix that ends in a slash.
type flat struct{ bucket }

func prefixOf(dir string) string { return strings.TrimPrefix(strings.TrimSuffix(dir, "/")+"/", "/") }

// located turns a key into a path.
func located(f File) File {
	f.Dir = f.Dir || strings.HasSuffix(f.Path, "/")
	f.Path, f.Mode, f.Replication = "/"+strings.TrimSuffix(f.Path, "/"), 0o666, 1
	return f
}

func (s flat) List(ctx context.Context, dir string, recursive bool, visit func(File) error) error {
	return s.list(ctx, prefixOf(dir), !recursive, func(f File) error {
		// As in Hadoop, a key such as a//b or a/../b is no path, and could not be fetched as one.
		if f = located(f); f.Path == dir || f.Dir && recursive || f.Path != path.Clean(f.Path) {
			return nil
		}
		return visit(f)
	})
}

func (s flat) Stat(ctx context.Context, path string) (File, error) {
	if path == "/" {
		return File{Path: path, Dir: true}, nil
	}
	f, err := s.head(ctx, path[1:])
	if !errors.Is(err, fs.ErrNotExist) {
		return located(f), err
	}
	switch below := s.list(ctx, prefixOf(path), true, func(File) error { return fs.SkipAll }); {
	case errors.Is(below, fs.SkipAll):
		return File{Path: path, Dir: true}, nil
	case Transient(below):
		return File{}, below
	}
	return File{}, err
}

func (s flat) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	if path == "/" {
		return nil, fmt.Errorf("%w: the root is not a file", fs.ErrInvalid)
	}
	return s.get(ctx, path[1:])
}

func (s flat) Put(ctx context.Context, path string, content component.Content, options PutOptions) error {
	if !options.Replace {
		// The upload's own condition closes the race, but only after all the data
		// has been sent, and some compatible stores ignore it.
		if _, err := s.head(ctx, path[1:]); err == nil {
			return fs.ErrExist
		} else if Transient(err) {
			return err
		}
	}
	return s.put(ctx, path[1:], content, options.Replace)
}

func (s flat) Remove(ctx context.Context, f File) error {
	if !f.Dir {
		return s.delete(ctx, f.Path[1:])
	}
	remove := func(key string) error {
		if err := s.delete(ctx, key); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	// Azure's real directories can go only once they are empty.
	directories := []string{f.Path[1:]}
	err := s.list(ctx, prefixOf(f.Path), false, func(below File) error {
		if below.Dir {
			directories = append(directories, below.Path)
			return nil
		}
		return remove(below.Path)
	})
	for _, key := range slices.Backward(directories) {
		if err == nil {
			err = remove(key)
		}
	}
	return err
}
