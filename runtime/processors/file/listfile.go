package file

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/listing"
	"millrace.dev/millrace/runtime/record"
)

// ListFile makes an empty FlowFile for each new file of a directory.
var ListFile = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ListFile",
	Summary: "Makes an empty FlowFile for each new or changed file of a directory, oldest first, for FetchFile to fill.",
	Input:   component.InputForbidden, Serial: true, Period: listing.Period, Repeats: listing.Untracked,
	Properties: slices.Concat([]component.Property{
		{Name: "Input Directory", Required: true, Expressions: component.Environment, Validate: component.NonBlank,
			Description: "The directory to list."},
		{Name: "Input Directory Location", Required: true, Default: "Local", Choices: ScopeChoices,
			Description: "Who sees the directory, which decides where the state is kept."},
		{Name: "Path Filter", Validate: component.RegularExpression,
			Description: "When recursing, a regular expression that a file's subdirectory must match. The top directory counts as empty text."},
		{Name: "Include File Attributes", Required: true, Default: "true", Choices: component.OneOf("true", "false"),
			Description: "Also sets the owner, group, permissions, and times of creation and access."},
		listing.WriterProperty(),
	}, selectionProperties(), listing.StrategyProperties()),
	Ignored: listing.Ignored(
		"Track Performance", "track-performance", "Maximum Number of Files to Track", "max-performance-metrics",
		"Max Disk Operation Time", "max-operation-time", "Max Directory Listing Time", "max-listing-time"),
	Relationships: []component.Relationship{{Name: "success", Description: "One FlowFile for each file, or the records of a listing."}},
	Attributes: map[string]string{
		"filename":              "The file's name.",
		"path":                  "Its directory, relative to the input directory, followed by a slash.",
		"absolute.path":         "Its directory in full, followed by a slash.",
		"file.size":             "Its size in bytes.",
		"file.lastModifiedTime": "When it was last modified.",
		"file.creationTime":     "When it was created or, where that is not recorded, last modified.",
		"file.lastAccessTime":   "When it was last read.",
		"file.owner":            "The user who owns it.",
		"file.group":            "The group that owns it.",
		"file.permissions":      "Its permissions, such as rw-r--r--.",
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		selected, err := newSelection(c, true)
		selected.filterTop = true
		l := &listFile{selection: selected, detailed: c.Bool("Include File Attributes")}
		options := listing.Options{Location: l.dir, Scope: Scope(c, "Input Directory Location")}
		return listing.New(c, listing.Source[struct{}]{Scan: l.scan, Describe: l.describe, Row: l.row, Schema: listing.FileSchema()}, options.Strategy(c)), err
	},
}

// ScopeChoices are those of a property that says who sees some files.
var ScopeChoices = []component.Choice{
	{Value: "Local", Description: "Each worker has its own files, and its own state."},
	{Value: "Remote", Description: "The workers see the same files, and share the state. Run it on the primary only."},
}

// Scope returns where a property of [ScopeChoices] keeps the state.
func Scope(c *component.Config, property string) component.Scope {
	if c.Text(property) == "Remote" {
		return component.Cluster
	}
	return component.Local
}

type listFile struct {
	selection
	detailed bool
}

type listed = listing.Entry[struct{}]

func (l *listFile) scan(_ context.Context, visit func(listed)) error {
	return l.each(func(name string) {
		if info, err := os.Stat(filepath.Join(l.dir, name)); err == nil && l.admits(info) {
			visit(listed{Key: name, Modified: info.ModTime(), Size: info.Size()})
		}
	})
}

func (l *listFile) describe(_ context.Context, e listed, f *component.FlowFile) error {
	path := filepath.Join(l.dir, e.Key)
	// As in NiFi, a file is listed only once it can be read.
	source, info, err := OpenRegular(path)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			l.skipped.Warn("cannot read a file; leaving it for the next listing", "error", err)
		}
		return listing.ErrSkip
	}
	defer source.Close()
	if l.detailed {
		describe(f, source, info)
	} else {
		f.Set("file.lastModifiedTime", e.Modified.Format(TimeLayout))
	}
	f.Set("file.size", strconv.FormatInt(e.Size, 10))
	f.Set("path", filepath.ToSlash(filepath.Dir(e.Key))+"/")
	f.Set("absolute.path", filepath.Dir(path)+"/")
	f.Set("filename", filepath.Base(path))
	return nil
}

func (l *listFile) row(_ context.Context, e listed) ([]record.Value, error) {
	return listing.BareFileRow(e, filepath.ToSlash(filepath.Join(l.dir, e.Key))), nil
}
