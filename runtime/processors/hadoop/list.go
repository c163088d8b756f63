package hadoop

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/processors/confine"
	"millrace.dev/millrace/runtime/processors/listing"
	"millrace.dev/millrace/runtime/processors/objectstore"
	"millrace.dev/millrace/runtime/record"
)

const (
	filterAllNames = "filter-mode-directories-and-files"
	filterFileName = "filter-mode-files-only"
	filterFullPath = "filter-mode-full-path"
)

func sourceProperties() []component.Property {
	return append([]component.Property{
		{Name: "Directory", Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonBlank,
			Description: "The directory to look in, as a path or a URI. Its expressions are evaluated anew for each listing."},
		component.RequiredFlag("Recurse Subdirectories", "true", "Also looks in subdirectories, at any depth."),
	}, listing.AgeProperties()...)
}

func (k flavor) list() *component.Definition {
	return k.define("List", "Directory", component.Definition{
		Summary: "Makes an empty FlowFile for each new or changed file of a directory in an object store or HDFS, oldest first.",
		Input:   component.InputForbidden, Serial: true, PrimaryOnly: true, Period: listing.Period,
		Properties: append(sourceProperties(), listing.WriterProperty(),
			component.Property{Name: "File Filter", Required: true, Default: `[^\.].*`, Validate: component.RegularExpression,
				Description: "A regular expression that must match whole."},
			component.Property{Name: "File Filter Mode", Aliases: []string{"file-filter-mode"}, Required: true, Default: filterAllNames,
				Description: "What File Filter has to match.",
				Choices: []component.Choice{
					component.Labelled(filterAllNames, "Directories and Files", "The file's name, and that of each subdirectory on the way."),
					component.Labelled(filterFileName, "Files Only", "The file's name."),
					component.Labelled(filterFullPath, "Full Path", "The file's path, or its URI."),
				}},
		),
		Ignored:       listing.Ignored(),
		Relationships: []component.Relationship{{Name: "success", Description: "One FlowFile for each file, or the records of a listing."}},
		Attributes: map[string]string{
			"filename":          "The file's name.",
			"path":              "Its directory in full, without the scheme and the bucket.",
			"hdfs.length":       "Its size in bytes.",
			"hdfs.lastModified": "When it was last modified, in Unix milliseconds.",
			"hdfs.owner":        "The user who owns it, where the store has owners.",
			"hdfs.group":        "The group that owns it, likewise.",
			"hdfs.permissions":  "Its permissions, such as rw-r--r--.",
			"hdfs.replication":  "The number of its replicas.",
		},
		NewProcessor: k.newList,
	})
}

type entry = listing.Entry[details]

// details is what an entry holds beyond its path, time, size and version.
type details struct {
	objectstore.File
	store objectstore.Store
	// below is the path within the listed directory.
	below string
}

// scanner returns the scan of [sourceProperties], for the files that wanted accepts.
func (cl client) scanner(c *component.Config, wanted func(at objectstore.Location, below string) (bool, error)) listing.Scan[details] {
	directory, recurse, limits := confine.Property(c, "Directory"), c.Bool("Recurse Subdirectories"), listing.Ages(c)
	return func(ctx context.Context, visit func(entry)) error {
		text, err := directory.Eval(nil)
		if err != nil {
			return err
		}
		store, dir, err := cl.Resolve(text)
		if err != nil {
			return err
		}
		err = store.List(ctx, dir.Path, recurse, func(f objectstore.File) error {
			if f.Dir || !limits.Admit(f.Modified, f.Size) {
				return nil
			}
			below := strings.TrimPrefix(strings.TrimPrefix(f.Path, dir.Path), "/")
			ok, err := wanted(dir.At(f.Path), below)
			if ok {
				visit(entry{Key: f.Path, Modified: f.Modified, Size: f.Size, Version: f.Version, Details: details{f, store, below}})
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("listing %s: %w", dir, err)
		}
		return nil
	}
}

// A source is a processor of package listing whose stores get closed.
type source struct {
	component.Processor
	client
}

func (k flavor) newList(c *component.Config) (component.Processor, error) {
	cl, err := k.newClient(c)
	if err != nil {
		return nil, err
	}
	flag := record.Of(record.Boolean)
	return source{listing.New(c, listing.Source[details]{
		Scan:     cl.scanner(c, filter(component.Parsed(c, "File Filter", component.ParseRegex), c.Text("File Filter Mode"))),
		Describe: cl.describe,
		Schema: listing.FileSchema(
			record.Field{Name: "replication", Type: record.Of(record.Int)},
			record.Field{Name: "symLink", Type: flag}, record.Field{Name: "encrypted", Type: flag}, record.Field{Name: "erasureCoded", Type: flag}),
		Row: func(_ context.Context, e entry) ([]record.Value, error) {
			no := record.BoolValue(false)
			return append(listing.FileRow(e, e.Key, e.Details.Mode, e.Details.Owner, e.Details.Group),
				record.IntValue(int32(e.Details.Replication)), no, no, no), nil
		},
	}, listing.Options{Location: cl.Base.String() + " " + c.Text("Directory"), Scope: component.Cluster}), cl}, nil
}

func filter(pattern *java.Regex, mode string) func(objectstore.Location, string) (bool, error) {
	return func(at objectstore.Location, below string) (bool, error) {
		switch mode {
		case filterFileName:
			return pattern.Matches(path.Base(below))
		case filterFullPath:
			byPath, pathErr := pattern.Matches(at.Path)
			byURI, uriErr := pattern.Matches(at.String())
			return byPath || byURI, cmp.Or(pathErr, uriErr)
		}
		for name := range strings.SplitSeq(below, "/") {
			if ok, err := pattern.Matches(name); !ok {
				return false, err
			}
		}
		return true, nil
	}
}

func (cl client) describe(_ context.Context, e entry, f *component.FlowFile) error {
	f.Set("filename", path.Base(e.Key))
	f.Set("path", path.Dir(e.Key))
	cl.set(f, "owner", e.Details.Owner)
	cl.set(f, "group", e.Details.Group)
	cl.set(f, "lastModified", strconv.FormatInt(e.Modified.UnixMilli(), 10))
	cl.set(f, "length", strconv.FormatInt(e.Size, 10))
	cl.set(f, "replication", strconv.Itoa(e.Details.Replication))
	cl.set(f, "permissions", listing.Permissions(e.Details.Mode))
	return nil
}
