package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/confine"
	"millrace.dev/millrace/runtime/processors/listing"
)

// FetchFile reads a file into the FlowFile that names it.
var FetchFile = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.FetchFile",
	Summary: "Replaces a FlowFile's content with that of a file, which it may move or delete once the content is safely stored.",
	Properties: []component.Property{
		{Name: "File to Fetch", Required: true, Default: "${absolute.path}/${filename}", Expressions: component.FlowFileAttributes,
			Validate: component.NonEmpty, Description: `The file's path. An attribute in it cannot climb with "..".`},
		listing.CompletionProperty(),
		{Name: "Move Destination Directory", Expressions: component.FlowFileAttributes, Required: true, Validate: component.NonEmpty,
			DependsOn: component.When("Completion Strategy", listing.Move), WritesPath: true,
			Description: "The directory to move the file to. It is created if it is missing."},
		{Name: "Move Conflict Strategy", Required: true, Default: "Rename",
			Description: "What to do when that directory has a file of the same name.",
			Choices: []component.Choice{
				{Value: "Rename", Description: "Moves the file under its name with a UUID before the extension."},
				{Value: "Replace File", Description: "Replaces the file that is there."},
				{Value: "Keep Existing", Description: "Deletes the fetched file."},
				{Value: "Fail", Description: "Routes to failure, without fetching."},
			}},
		listing.LevelProperty("File not Found Log Level", "a missing file", "Log level when file not found"),
		listing.LevelProperty("Permission Denied Log Level", "a forbidden file", "Log level when permission denied"),
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles with their file's content."},
		{Name: "not.found", Description: "FlowFiles whose file does not exist."},
		{Name: "permission.denied", Description: "FlowFiles whose file the worker may not read."},
		{Name: "failure", Description: "FlowFiles that name no ordinary file, or whose file cannot be moved. A failing disk keeps them queued instead."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &fetchFile{
			path: confine.Property(c, "File to Fetch"), destination: confine.Property(c, "Move Destination Directory"),
			completion: c.Text("Completion Strategy"), conflict: c.Text("Move Conflict Strategy"), log: c.Log,
			notFound: listing.Diversion(c, "File not Found Log Level", "not.found"),
			denied:   listing.Diversion(c, "Permission Denied Log Level", "permission.denied"),
		}, nil
	},
}

type fetchFile struct {
	path, destination    confine.Path
	completion, conflict string
	notFound, denied     listing.Divert
	log                  *slog.Logger
}

func (p *fetchFile) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	path, err := p.path.Eval(f)
	if err != nil {
		return err
	}
	path = cmp.Or(strings.TrimRight(path, "/"), path)
	source, info, err := OpenRegular(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return p.notFound(ctx, s, f, err)
	case errors.Is(err, fs.ErrPermission):
		return p.denied(ctx, s, f, err)
	case err != nil:
		return classifyError(err)
	}
	defer source.Close()

	var destination place
	if p.completion == listing.Move {
		if destination, err = p.prepareMove(f, info.Name()); err != nil {
			return err
		}
	}
	if f.Content, err = listing.Copy(s, source); err != nil {
		return component.Retry(err)
	}
	s.Transfer(f, "success")
	if p.completion != listing.Leave {
		s.AfterSync(func(context.Context) error {
			if err := p.complete(path, info, destination); err != nil && !errors.Is(err, fs.ErrNotExist) {
				p.log.Warn("a file was fetched, but stays where it was", "path", path, "error", err)
			}
			return nil
		})
	}
	return nil
}

// OpenRegular opens a file, but not a named pipe or a device, which could block.
func OpenRegular(path string) (*os.File, fs.FileInfo, error) {
	source, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := source.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not an ordinary file", path)
	}
	if err != nil {
		source.Close()
		return nil, nil, err
	}
	return source, info, nil
}

// prepareMove finds out, before anything is fetched, whether the move can be made.
func (p *fetchFile) prepareMove(f *component.FlowFile, name string) (place, error) {
	path, err := p.destination.Eval(f)
	if err != nil {
		return place{}, err
	}
	at := place{filepath.Clean(path), "."}
	if err = at.ensure(p.log); err == nil {
		err = writable(at.base)
	}
	if err != nil {
		return at, fmt.Errorf("the file could not be moved to %s: %w", path, err)
	}
	if p.conflict != "Fail" {
		return at, nil
	}
	if _, err := os.Lstat(filepath.Join(at.base, name)); err == nil {
		return at, fmt.Errorf(`%s already holds %s, and Move Conflict Strategy is "Fail"`, path, name)
	}
	return at, nil
}

func (p *fetchFile) complete(path string, read fs.FileInfo, destination place) error {
	if now, err := os.Stat(path); err != nil {
		return err
	} else if !unchanged(read, now) {
		return errors.New("it has changed since it was read")
	}
	if p.completion == listing.Delete {
		return os.Remove(path)
	}
	name := read.Name()
	if existing, err := os.Stat(filepath.Join(destination.base, name)); err == nil {
		switch {
		case os.SameFile(existing, read), p.conflict == "Fail":
			return fmt.Errorf("%s already holds it", destination.base)
		case p.conflict == "Keep Existing":
			return os.Remove(path)
		case p.conflict == "Rename":
			extension := filepath.Ext(name)
			name = strings.TrimSuffix(name, extension) + "-" + component.NewID().String() + extension
		}
	}
	err := os.Rename(path, filepath.Join(destination.base, name))
	if errors.Is(err, syscall.EXDEV) {
		return moveAcross(path, destination, name, p.log)
	}
	return err
}

// moveAcross moves a file to another file system, where it is durable before it is removed here.
func moveAcross(path string, destination place, name string, log *slog.Logger) error {
	source, info, err := OpenRegular(path)
	if err != nil {
		return err
	}
	defer source.Close()
	mode, modified := info.Mode().Perm(), info.ModTime()
	if err := writeWhole(destination, name, source, metadata{mode: &mode, modified: &modified}, true, log); err != nil {
		return err
	}
	return os.Remove(path)
}

// classifyError keeps a FlowFile queued when the fault is the system's, and not its name's.
func classifyError(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok && !slices.Contains(nameErrors, errno) {
		return component.Retry(err)
	}
	if component.IsRetry(err) {
		return err
	}
	return &component.Failure{Err: err, Penalize: true}
}
