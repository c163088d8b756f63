package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/confine"
)

// DeleteFile deletes the file that a FlowFile names.
var DeleteFile = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.DeleteFile",
	Summary: "Deletes a file, or an empty directory, that lies directly in a given directory.",
	// A replay from before a fetch would no longer find the file.
	SyncedInput: true,
	Properties: []component.Property{
		{Name: "Directory Path", Required: true, Default: "${absolute.path}", Expressions: component.FlowFileAttributes,
			Validate: component.NonEmpty, Description: `The directory that holds the file. An attribute in it cannot climb with "..".`},
		{Name: "Filename", Required: true, Default: "${filename}", Expressions: component.FlowFileAttributes,
			Validate: component.NonEmpty, Description: "The file's name. A symbolic link is deleted, not what it leads to."},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles whose file was deleted."},
		{Name: "not found", Description: "FlowFiles whose file does not exist."},
		{Name: "failure", Description: "FlowFiles whose file cannot be deleted, or is not directly in the directory."},
	},
	Attributes: map[string]string{"DeleteFile.failure.reason": "On failure, what went wrong."},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return deleteFile{confine.Property(c, "Directory Path"), confine.Property(c, "Filename")}, nil
	},
}

type deleteFile struct{ directory, name confine.Path }

func (p deleteFile) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	switch err := p.remove(f); {
	case err == nil:
		s.Transfer(f, "success")
	case errors.Is(err, fs.ErrNotExist):
		s.Transfer(f, "not found")
	default:
		return &component.Failure{Err: err, Penalize: true, Attributes: map[string]string{"DeleteFile.failure.reason": err.Error()}}
	}
	return nil
}

func (p deleteFile) remove(f *component.FlowFile) error {
	dir, err := p.directory.Eval(f)
	if err != nil {
		return err
	}
	path, err := p.name.Eval(f)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if path = filepath.Clean(path); filepath.Dir(path) != filepath.Clean(dir) || path == filepath.Clean(dir) {
		for _, name := range []string{dir, path} {
			if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return fmt.Errorf("%.200q is not directly in %s", path, dir)
	}
	return os.Remove(path)
}
