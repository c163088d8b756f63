package file

import (
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"millrace.dev/millrace/runtime/component"
)

// Write makes one file as PutFile would: it appears whole, and is on disk with
// its directories when Write returns. Without replace, an existing file is [fs.ErrExist].
func Write(path string, content io.Reader, mode fs.FileMode, replace bool, log *slog.Logger) error {
	return writeWhole(place{filepath.Dir(path), "."}, filepath.Base(path), content, metadata{mode: &mode}, replace, log)
}

func writeWhole(at place, name string, content io.Reader, m metadata, replace bool, log *slog.Logger) error {
	dir, err := at.open(true, m, log)
	if err != nil {
		return err
	}
	defer dir.close()
	temporary := temporaryPrefix + component.NewID().String()
	out, err := dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, m.createMode())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	m.apply(dir.Root, temporary, log)
	rename := dir.renameExclusive
	if replace {
		rename = dir.Rename
	}
	if err = errors.Join(err, out.Sync(), out.Close()); err == nil {
		err = rename(temporary, name)
	}
	if err != nil {
		_ = dir.Remove(temporary) // The error that matters is the first.
		return err
	}
	return dir.synced()
}
