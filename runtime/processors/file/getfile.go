package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// GetFile turns the files of a directory into FlowFiles.
var GetFile = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.GetFile",
	Summary: "Turns each file of a directory into a FlowFile, and removes the file once its content is safely stored.",
	Input:   component.InputForbidden,
	Properties: append([]component.Property{
		{Name: "Input Directory", Required: true, Expressions: component.Environment, Validate: component.NonBlank,
			Description: "The directory to take files from."},
		{Name: "Path Filter", Validate: component.RegularExpression,
			Description: "When recursing, a regular expression that a file's subdirectory must match. It leaves out the top directory's own files."},
		{Name: "Batch Size", Required: true, Default: "10", Validate: component.PositiveInteger,
			Description: "The most files to take in one run."},
		{Name: "Keep Source File", Required: true, Default: "false", Choices: component.OneOf("true", "false"),
			Description: "Leaves each file where it is, so that every listing takes it again."},
		{Name: "Polling Interval", Required: true, Default: "30 sec", Validate: component.TimePeriod,
			Description: "The least time between two listings of the directory."},
	}, selectionProperties()...),
	Relationships: []component.Relationship{{Name: "success", Description: "One FlowFile for each file."}},
	Attributes: map[string]string{
		"filename":              "The file's name.",
		"path":                  "Its directory, relative to the input directory, followed by a slash.",
		"absolute.path":         "Its directory in full, followed by a slash.",
		"file.creationTime":     "When it was created or, where that is not recorded, last modified.",
		"file.lastModifiedTime": "When it was last modified.",
		"file.lastAccessTime":   "When it was last read.",
		"file.owner":            "The user who owns it.",
		"file.group":            "The group that owns it.",
		"file.permissions":      "Its permissions, such as rw-r--r--.",
	},
	Repeats:      func(c *component.Config) bool { return c.Bool("Keep Source File") },
	NewProcessor: newGetFile,
}

// batchBytes ends a batch early, so that large files move on one by one.
const batchBytes = 64 << 20

type getFile struct {
	selection
	batch    int
	interval time.Duration
	log      *slog.Logger
	remove   func(path string) error

	mu     sync.Mutex
	listed time.Time
	// queue holds what is left of the last listing.
	queue []string
	// busy holds the files that a session is taking.
	busy map[string]bool
	// stuck holds the files that are in the flow and could not be removed.
	stuck map[string]fs.FileInfo
}

func newGetFile(c *component.Config) (component.Processor, error) {
	selected, err := newSelection(c, c.Bool("Keep Source File"))
	return &getFile{
		selection: selected, batch: c.Int("Batch Size"), interval: c.Duration("Polling Interval"),
		log: c.Log, remove: os.Remove, busy: map[string]bool{}, stuck: map[string]fs.FileInfo{},
	}, err
}

func (g *getFile) Trigger(ctx context.Context, s component.Session) error {
	taken := map[string]fs.FileInfo{}
	s.AfterRollback(func() { g.putBack(taken) })
	var size int64
	for mayList := true; len(taken) < g.batch && size < batchBytes; {
		name, ok := g.claim()
		if !ok {
			if !mayList || len(taken) > 0 {
				break
			}
			mayList = false
			if err := g.refill(); err != nil {
				return err
			}
			continue
		}
		// Listing again at once would start a second round of kept files.
		mayList = mayList && !g.keep
		info, err := g.take(ctx, s, name)
		if info == nil {
			g.release(name, nil)
			if err != nil {
				g.listSoon()
				return err
			}
			continue
		}
		taken[name] = info
		size += info.Size()
	}
	if len(taken) > 0 {
		s.AfterSync(func(context.Context) error {
			g.acknowledge(taken)
			return nil
		})
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.keep && len(g.queue) > 0 {
		// A run until idle takes the whole listing once, not just its first batch.
		s.WakeAt(time.Now())
	}
	return nil
}

// refill lists the directory, if that is due.
func (g *getFile) refill() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.queue) > 0 || !g.listed.IsZero() && time.Since(g.listed) < g.interval {
		return nil
	}
	for name, info := range g.stuck {
		if g.removeUnchanged(name, info) == nil {
			delete(g.stuck, name)
		}
	}
	var names []string
	if err := g.each(func(name string) { names = append(names, name) }); err != nil {
		return component.Retry(err)
	}
	g.queue, g.listed = names, time.Now()
	return nil
}

// listSoon has a file that the worker could not take found again once the rest of
// the listing is done. Kept files wait, or they would all come twice.
func (g *getFile) listSoon() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.keep {
		g.listed = time.Time{}
	}
}

// claim returns the next listed file that is not in the flow already.
func (g *getFile) claim() (name string, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.queue) > 0 {
		name, g.queue = g.queue[0], g.queue[1:]
		if !g.busy[name] && g.stuck[name] == nil {
			g.busy[name] = true
			return name, true
		}
	}
	g.queue = nil
	return "", false
}

// release ends a claim. stuck describes the file if it is still to be removed.
func (g *getFile) release(name string, stuck fs.FileInfo) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.busy, name)
	if stuck != nil {
		g.stuck[name] = stuck
	}
}

func (g *getFile) putBack(taken map[string]fs.FileInfo) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for name := range taken {
		delete(g.busy, name)
		g.queue = append(g.queue, name)
	}
}

// take transfers one file and describes what it read, or returns nil if the file
// is passed over. A fault of the file's own is logged, so that it holds up no other.
func (g *getFile) take(ctx context.Context, s component.Session, name string) (fs.FileInfo, error) {
	path := filepath.Join(g.dir, name)
	passOver := func(err error) (fs.FileInfo, error) {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			g.log.Warn("cannot read a file; leaving it for the next listing", "error", err)
		}
		return nil, nil
	}
	// Looking first avoids opening a named pipe, which would block.
	if info, err := os.Stat(path); err != nil || !g.admits(info) {
		return passOver(err)
	}
	source, err := os.Open(path)
	if err != nil {
		return passOver(err)
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return passOver(err)
	}
	f := component.NewFlowFile()
	describe(f, source, info)

	w := s.NewWriter()
	readErr, err := eachChunk(ctx, source, info.Size(), func(chunk []byte) error {
		_, err := w.Write(chunk)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("take in %s, of %d bytes: %w", path, info.Size(), err)
	} else if readErr != nil {
		return passOver(fmt.Errorf("%s: %w", path, readErr))
	}
	if now, err := source.Stat(); !g.keep && (err != nil || !unchanged(info, now)) {
		// It is still being written.
		return passOver(err)
	}
	if f.Content, err = w.Finish(); err != nil {
		return nil, err
	}
	subdirectory, _ := filepath.Split(name)
	if subdirectory == "" {
		subdirectory = "/"
	}
	f.Set("path", filepath.ToSlash(subdirectory))
	f.Set("absolute.path", filepath.Dir(path)+"/")
	f.Set("filename", filepath.Base(name))
	s.Transfer(f, "success")
	return info, nil
}

func (g *getFile) acknowledge(taken map[string]fs.FileInfo) {
	for name, info := range taken {
		if g.keep {
			g.release(name, nil)
		} else if err := g.removeUnchanged(name, info); err != nil {
			g.log.Error("cannot remove a file that is now in the flow; a restart before it is gone takes it again", "error", err)
			g.release(name, info)
		} else {
			g.release(name, nil)
		}
	}
}

// removeUnchanged removes a file unless it now holds data that was not read.
func (g *getFile) removeUnchanged(name string, read fs.FileInfo) error {
	path := filepath.Join(g.dir, name)
	now, err := os.Stat(path)
	if err == nil && unchanged(read, now) {
		err = g.remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func unchanged(before, after fs.FileInfo) bool {
	return os.SameFile(before, after) && before.Size() == after.Size() && before.ModTime().Equal(after.ModTime())
}
