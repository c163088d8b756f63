package objectstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/file"
)

// temporaryPrefix starts the name of a file that is still being written.
const temporaryPrefix = ".millrace-"

// listTree is [Store.List] for a store with real directories.
func listTree(dir string, recursive bool, readDir func(string) ([]File, error), visit func(File) error) error {
	files, err := readDir(dir)
	for _, f := range files {
		switch {
		case err != nil, strings.HasPrefix(path.Base(f.Path), temporaryPrefix):
		case f.Dir && recursive:
			// It may have gone since, and the root of an ext4 volume has a lost+found that only root can read.
			if err = listTree(f.Path, true, readDir, visit); errors.Is(err, fs.ErrNotExist) || path.Base(f.Path) == "lost+found" {
				err = nil
			}
		default:
			err = visit(f)
		}
	}
	return err
}

type local struct {
	log       *slog.Logger
	appending sync.Mutex
}

func openLocal(_ Site, _ Location, log *slog.Logger) (Store, error) { return &local{log: log}, nil }

func localWorkingDirectory() string {
	dir, _ := os.Getwd() // Without one, paths start at the root.
	return filepath.ToSlash(dir)
}

func (l *local) List(ctx context.Context, dir string, recursive bool, visit func(File) error) error {
	return listTree(dir, recursive, func(dir string) ([]File, error) {
		entries, err := os.ReadDir(dir)
		var files []File
		for _, entry := range entries {
			// A link to a directory is not followed, so that there can be no cycle.
			if f, err := l.Stat(ctx, path.Join(dir, entry.Name())); err == nil && f.Dir == entry.IsDir() {
				files = append(files, f)
			}
		}
		return files, err
	}, visit)
}

func (*local) Stat(_ context.Context, path string) (File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return File{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%w: %s is not an ordinary file", fs.ErrInvalid, path)
	}
	owner, group := file.Owners(info)
	return File{
		Path: path, Size: info.Size(), Modified: info.ModTime(), Dir: info.IsDir(),
		Mode: info.Mode().Perm(), Owner: owner, Group: group, Replication: 1,
	}, nil
}

func (l *local) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	if _, err := l.Stat(ctx, path); err != nil {
		return nil, err
	}
	return os.Open(path)
}

func (l *local) Put(_ context.Context, path string, content component.Content, options PutOptions) error {
	return file.Write(path, content.Reader(), options.Mode, options.Replace, l.log)
}

func (l *local) Append(_ context.Context, path string, content component.Content) error {
	l.appending.Lock()
	defer l.appending.Unlock()
	out, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer out.Close()
	end, err := out.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if _, err := content.WriteTo(out); err != nil {
		return errors.Join(err, out.Truncate(end))
	}
	return out.Sync()
}

func (*local) Remove(_ context.Context, f File) error { return os.RemoveAll(f.Path) }
