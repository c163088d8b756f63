package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/listing"
)

// PutFile writes FlowFiles to a directory.
var PutFile = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.PutFile",
	Summary: "Writes each FlowFile to a file named by its filename attribute. The file appears whole, and is on disk before the FlowFile moves on.",
	Properties: []component.Property{
		{Name: "Directory", Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty, WritesPath: true,
			Description: "The directory to write to. Attributes may choose a subdirectory, but cannot climb out."},
		{Name: "Conflict Resolution Strategy", Required: true, Default: "fail",
			Description: "What to do when the file already exists.",
			Choices: []component.Choice{
				{Value: "replace", Description: "Puts the new file in its place."},
				{Value: "ignore", Description: "Keeps the old file, and routes to success."},
				{Value: "fail", Description: "Keeps the old file, and routes to failure."},
			}},
		{Name: "Create Missing Directories", Required: true, Default: "true", Choices: component.OneOf("true", "false"),
			Description: "Creates the directory when it does not exist. Otherwise the FlowFile goes to failure."},
		{Name: "Maximum File Count", Validate: component.Integer,
			Description: "Routes to failure once the directory holds this many entries."},
		{Name: "Last Modified Time", Expressions: component.FlowFileAttributes,
			Description: "The file's modification time, written as 2024-05-31T17:30:00+0200."},
		{Name: "Permissions", Expressions: component.FlowFileAttributes, Validate: component.Parses("a set of permissions", ParsePermissions),
			Description: "The permissions of the file and, within the umask, of new directories, written as rw-r--r-- or 644."},
		{Name: "Owner", Expressions: component.FlowFileAttributes,
			Description: "The user, by name or number, who owns the file and new directories."},
		{Name: "Group", Expressions: component.FlowFileAttributes,
			Description: "The group, by name or number, that owns the file and new directories."},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles that are on disk, or were ignored."},
		{Name: "failure", Description: "FlowFiles that cannot be written under their name. A full, failing or forbidden disk keeps them queued instead."},
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		return &putFile{
			locator: newLocator(c), metadata: metadataReader(c), log: c.Log,
			conflict: c.Text("Conflict Resolution Strategy"), create: c.Bool("Create Missing Directories"),
			limited: c.Has("Maximum File Count"), limit: c.Int("Maximum File Count"),
			started: time.Now().UnixMilli(),
		}, nil
	},
}

const (
	// putBatch files share their directories' syncs. Each may hold a directory open.
	putBatch = 128
	// putParallel files are synced at once, which a journalling file system
	// turns into one commit.
	putParallel     = 16
	temporaryPrefix = ".millrace-"
)

type putFile struct {
	locator
	metadata        func(*component.FlowFile) metadata
	log             *slog.Logger
	conflict        string
	create, limited bool
	limit           int
	started         int64
}

// A put is one FlowFile on its way to disk.
type put struct {
	*component.FlowFile
	metadata
	dir  *directory
	name string
	// temporary is empty when there is nothing to write.
	temporary string
	// added is set once the file has a name that was free.
	added bool
	err   error
}

func (p *putFile) Trigger(_ context.Context, s component.Session) error {
	dirs := map[place]*directory{}
	defer func() {
		for _, dir := range dirs {
			dir.close()
		}
	}()
	var puts []*put
	for size := int64(0); len(puts) < putBatch && size < batchBytes; {
		next := s.Get(1)
		if len(next) == 0 {
			break
		}
		w := &put{FlowFile: next[0], metadata: p.metadata(next[0])}
		w.err = p.plan(w, dirs)
		puts, size = append(puts, w), size+w.Content.Size()
	}

	var writers errgroup.Group
	writers.SetLimit(putParallel)
	for _, w := range puts {
		if w.temporary == "" {
			continue
		}
		// A directory takes one new file at a time, and those that wait for it spin.
		var out *os.File
		if out, w.err = w.create(); w.err == nil {
			writers.Go(func() error {
				w.err = p.write(w, out)
				return nil
			})
		}
	}
	_ = writers.Wait() // Each put holds its own error.

	// In queue order, so that the right one of two namesakes wins.
	for _, w := range puts {
		if w.temporary != "" {
			p.publish(w)
		}
	}
	for _, w := range puts {
		if w.err == nil {
			w.err = component.Retry(w.dir.synced())
		}
		if w.err == nil {
			s.Transfer(w.FlowFile, "success")
			continue
		}
		if w.added {
			// The next try must not take a file that is not durable for a conflict.
			_ = w.dir.Remove(w.name)
		}
		s.Fail(w.FlowFile, classify(w))
	}
	return nil
}

// plan finds w's directory and decides whether to write it.
func (p *putFile) plan(w *put, dirs map[place]*directory) error {
	at, name, err := p.locate(w.FlowFile)
	if err != nil {
		return err
	}
	if dirs[at] == nil {
		dir, err := at.open(p.create, w.metadata, p.log)
		if err != nil {
			return err
		}
		dirs[at] = dir
	}
	w.dir, w.name = dirs[at], name
	if p.limited {
		// A name that will never do takes no room.
		if _, err := w.dir.Lstat(name); errors.Is(err, syscall.ENAMETOOLONG) {
			return err
		}
		if err := w.dir.reserve(name, p.limit); err != nil {
			return err
		}
	}
	if p.conflict != "replace" {
		if _, err := w.dir.Lstat(name); err == nil {
			return p.resolveConflict(w)
		}
	}
	// Naming it after the FlowFile lets a replay clear up after a crash.
	w.temporary = temporaryPrefix + w.ID.String()
	return nil
}

func (p *putFile) resolveConflict(w *put) error {
	// A FlowFile from before this start may have been written just before a crash.
	if p.conflict == "ignore" || w.LineageStart < p.started && w.isWritten() {
		return nil
	}
	return errors.New(`the file already exists, and Conflict Resolution Strategy is "fail"`)
}

// isWritten reports whether w's file holds exactly its content.
func (w *put) isWritten() bool {
	if info, err := w.dir.Lstat(w.name); err != nil || !info.Mode().IsRegular() || info.Size() != w.Content.Size() {
		return false
	}
	existing, err := w.dir.Open(w.name)
	if err != nil {
		return false
	}
	defer existing.Close()
	same, err := listing.Holds(existing, w.Content)
	return same && err == nil
}

func (w *put) create() (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	out, err := w.dir.OpenFile(w.temporary, flags, w.createMode())
	if errors.Is(err, fs.ErrExist) && w.dir.Remove(w.temporary) == nil {
		out, err = w.dir.OpenFile(w.temporary, flags, w.createMode())
	}
	return out, component.Retry(err)
}

func (p *putFile) write(w *put, out *os.File) (err error) {
	if size := w.Content.Size(); size < longCopy {
		_, err = w.Content.WriteTo(out)
	} else {
		err = writeLong(out, w.Content.Reader(), size)
	}
	if err == nil {
		w.apply(w.dir.Root, w.temporary, p.log)
		err = out.Sync()
	}
	if err = errors.Join(err, out.Close()); errors.Is(err, syscall.EFBIG) {
		return err
	}
	return component.Retry(err)
}

// publish gives a written file its name, and leaves no temporary file behind.
func (p *putFile) publish(w *put) {
	switch {
	case w.err != nil:
	case p.conflict == "replace":
		w.err = w.dir.Rename(w.temporary, w.name)
	default:
		w.err = w.dir.renameExclusive(w.temporary, w.name)
		w.added = w.err == nil
	}
	if w.err != nil {
		_ = w.dir.Remove(w.temporary) // It may never have been made.
	}
	if p.conflict != "replace" && errors.Is(w.err, fs.ErrExist) {
		w.err = p.resolveConflict(w)
	}
}

// nameErrors are what a system says of a name or a size that will never do.
var nameErrors = []syscall.Errno{
	syscall.ENAMETOOLONG, syscall.ENOTDIR, syscall.EISDIR, syscall.EEXIST, syscall.ENOTEMPTY,
	syscall.EINVAL, syscall.EILSEQ, syscall.ELOOP, syscall.EFBIG,
}

// classify routes to failure only what is wrong with the FlowFile. Many flows
// terminate failure, where a full or wrongly mounted disk would drain them.
func classify(w *put) error {
	err := w.err
	if w.dir != nil {
		err = fmt.Errorf("writing %s: %w", filepath.Join(w.dir.Name(), w.name), err)
	}
	return classifyError(err)
}
