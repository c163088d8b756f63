// Package tail holds TailFile.
//
// A place in a file is remembered by its offset and a checksum of the bytes at
// the start of the file and just before the offset. So it is found again under
// any name, whether the file was rotated by renaming or by copying, and whether
// or not the worker was running. Places commit with the lines that were read.
package tail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/processors/file"
)

const (
	single, multiple            = "Single file", "Multiple files"
	fromTime, fromFile, fromNow = "Beginning of Time", "Beginning of File", "Current Time"
)

// File is TailFile.
var File = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.TailFile",
	Summary: "Makes FlowFiles of the whole lines that are added to files, and follows the files through rotation.",
	Input:   component.InputForbidden, Serial: true, Period: 30 * time.Second,
	Properties: []component.Property{
		{Name: "Tailing Mode", Aliases: []string{"tail-mode", "Tailing mode"}, Required: true, Default: single, Choices: component.OneOf(single, multiple),
			Description: "Whether Files to Tail is a path or a regular expression."},
		{Name: "Files to Tail", Aliases: []string{"File to Tail", "File(s) to Tail"}, Required: true, Expressions: component.Environment, Validate: component.NonBlank,
			Description: "The file's path, or a regular expression for paths within Base Directory."},
		{Name: "Base Directory", Aliases: []string{"tail-base-directory", "Base directory"}, Required: true, Expressions: component.Environment,
			DependsOn: component.When("Tailing Mode", multiple), Description: "The directory to look in."},
		component.Flag("Recursive Lookup", "false", "Also looks in subdirectories.", "tailfile-recursive-lookup", "Recursive lookup"),
		{Name: "Lookup Frequency", Aliases: []string{"tailfile-lookup-frequency", "Lookup frequency"}, Default: "10 minutes", Validate: component.TimePeriod,
			Description: "How often to look for more files."},
		{Name: "Maximum Age", Aliases: []string{"tailfile-maximum-age", "Maximum age"}, Default: "24 hours", Validate: component.TimePeriod,
			Description: "Passes over files that were modified longer ago than this, when looking for files."},
		{Name: "Rolling Filename Pattern", Validate: component.Parses("a file name pattern", func(text string) (bool, error) { return filepath.Match(text, "") }),
			Description: "The names of rotated files, with * and ?. ${filename} stands for the tailed file's name without its extension. " +
				"Without it, the rest of a rotated file is still found, but not files that came and went unseen.",
			Expressions: component.FlowFileAttributes},
		{Name: "Post-Rollover Tail Period", Default: "0 sec", Validate: component.TimePeriod,
			Description: "How long a rotated file must lie unchanged before its unfinished last line is taken."},
		{Name: "Initial Start Position", Required: true, Default: fromFile, Description: "Where to start, the first time.",
			Choices: []component.Choice{
				{Value: fromTime, Description: "With the oldest rotated file."},
				{Value: fromFile, Description: "With the first line of the file."},
				{Value: fromNow, Description: "With what is written next."},
			}},
		{Name: "State Location", Aliases: []string{"File Location"}, Required: true, Default: "Local", Choices: file.ScopeChoices,
			Description: "Who sees the files, which decides where the state is kept."},
		component.Flag("Reread on NUL Encountered", "false", "Waits at a NUL byte, which NFS may show in place of data that has yet to arrive.", "reread-on-nul", "Reread when NUL encountered"),
		{Name: "Line Start Pattern", Validate: component.RegularExpression, DependsOn: component.When("Tailing Mode", single),
			Description: "Matches the start of a message's first line. A message is then held back until the next one starts."},
		{Name: "Max Buffer Size", Required: true, Default: "64 KB", Validate: component.DataSize, DependsOn: component.When("Line Start Pattern"),
			Description: "The most of a message to hold back."},
	},
	Ignored:       []string{"Preallocated Buffer Size", "pre-allocated-buffer-size", "Pre-Allocated Buffer Size", "tailfile-rolling-strategy"},
	Relationships: []component.Relationship{{Name: "success", Description: "The new lines of one file."}},
	Attributes: map[string]string{
		"filename":               "The file's name, with the range of bytes before its extension, except for the end of a rotated file.",
		"mime.type":              "text/plain.",
		"tailfile.original.path": "The path of the tailed file.",
	},
	Check: func(c *component.Config) {
		if c.Text("Tailing Mode") == multiple {
			component.Parsed(c, "Files to Tail", component.ParseRegex)
		}
	},
	NewProcessor: newTailer,
}

type tailer struct {
	cutter
	// target is the one file, or else the directory in which names are looked for.
	target            string
	names             *java.Regex
	recurse           bool
	frequency, maxAge time.Duration
	rolling, start    string
	settle            time.Duration
	scope             component.Scope
	log               *slog.Logger

	paths    []string
	lookedUp time.Time
	// seen tells a new file from an old one with the same bytes, while the worker runs.
	seen map[string]fs.FileInfo
}

func newTailer(c *component.Config) (component.Processor, error) {
	t := &tailer{
		cutter: cutter{stopAtNUL: c.Bool("Reread on NUL Encountered"), maxMessage: min(c.Size("Max Buffer Size"), maxChunk/2)},
		target: c.Text("Files to Tail"), recurse: c.Bool("Recursive Lookup"), frequency: c.Duration("Lookup Frequency"), maxAge: c.Duration("Maximum Age"),
		rolling: c.Text("Rolling Filename Pattern"), start: c.Text("Initial Start Position"), settle: c.Duration("Post-Rollover Tail Period"),
		scope: file.Scope(c, "State Location"), log: c.Log, seen: map[string]fs.FileInfo{},
	}
	t.messageStart = component.Parsed(c, "Line Start Pattern", func(text string) (*java.Regex, error) { return component.ParseRegex("^(?:" + text + ")") })
	if t.paths = []string{t.target}; c.Text("Tailing Mode") == multiple {
		t.target, t.names = c.Text("Base Directory"), component.Parsed(c, "Files to Tail", component.ParseRegex)
	}
	return t, nil
}

const (
	// versionKey is set by the first run. Every other key is filePrefix and a path.
	versionKey, version = "version", "1"
	filePrefix          = "file:"
)

func (t *tailer) Trigger(_ context.Context, s component.Session) error {
	state := s.State(t.scope)
	stored, started := state.Get(versionKey)
	if !started {
		if err := t.inherit(state); err != nil {
			return err
		}
		state.Set(versionKey, version)
	} else if stored != version {
		return errors.New("the state is from a newer Millrace; clear it to start again")
	}
	if t.names != nil && time.Since(t.lookedUp) >= t.frequency {
		if err := t.lookUp(state); err != nil {
			return component.Retry(err)
		}
	}
	seen := maps.Clone(t.seen)
	s.AfterRollback(func() { t.seen = seen })
	for _, path := range t.paths {
		var p progress
		before, known := state.Get(filePrefix + path)
		var err error
		switch {
		case known:
			err = json.Unmarshal([]byte(before), &p)
		case started:
			// A file that has appeared since is new from its first line.
			p, err = t.begin(path, fromFile)
		default:
			p, err = t.begin(path, t.start)
		}
		if err == nil {
			err = t.follow(s, path, &p)
		}
		if t.names != nil && errors.Is(err, fs.ErrPermission) {
			t.log.Warn("cannot read a file", "error", err)
		} else if err != nil {
			return component.Retry(fmt.Errorf("tailing %s: %w", path, err))
		}
		after, _ := json.Marshal(p) // It holds only numbers.
		if string(after) != before {
			state.Set(filePrefix+path, string(after))
		}
	}
	return nil
}

// lookUp finds the files to tail, and forgets those that were gone last time too.
func (t *tailer) lookUp(state component.State) error {
	var paths []string
	// The separator makes a base that is a symbolic link count as its directory.
	base := filepath.Clean(t.target) + string(filepath.Separator)
	err := filepath.WalkDir(base, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == base:
			return err
		case entry.IsDir() && (!t.recurse || err != nil):
			return fs.SkipDir
		}
		relative, _ := filepath.Rel(base, path) // It is below base.
		matches, err := t.names.Matches(filepath.ToSlash(relative))
		if info, statErr := os.Stat(path); matches && statErr == nil && info.Mode().IsRegular() && time.Since(info.ModTime()) < t.maxAge {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		return err
	}
	for key := range state.All() {
		path, ok := strings.CutPrefix(key, filePrefix)
		if _, err := os.Stat(path); !ok || !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// It may be in the middle of a rotation.
		if t.lookedUp.IsZero() || t.seen[path] != nil {
			paths = append(paths, path)
		} else {
			state.Delete(key)
		}
		delete(t.seen, path)
	}
	slices.Sort(paths)
	t.paths, t.lookedUp = paths, time.Now()
	return nil
}
