package sftp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkg/sftp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/processors/file"
	"millrace.dev/millrace/runtime/processors/listing"
	"millrace.dev/millrace/runtime/record"
)

func walkProperties(more ...component.Property) []component.Property {
	return append([]component.Property{
		{Name: "Remote Path", Default: ".", Expressions: component.Environment, Description: "The directory to look in."},
		component.Flag("Search Recursively", "false", "Also looks in subdirectories."),
		component.Flag("Follow Symbolic Links", "false", "Takes links for what they lead to, rather than leaving them out.", "follow-symlink", "Follow symlink"),
		component.Flag("Ignore Dotted Files", "true", "Leaves files and directories whose names start with a dot."),
		{Name: "File Filter Regex", Validate: component.RegularExpression, Description: "A regular expression that a file's whole name must match."},
		{Name: "Path Filter Regex", Validate: component.RegularExpression,
			Description: "When recursing, a regular expression that a file's subdirectory must match. The top directory always counts."},
	}, more...)
}

func withFileAttributes(own map[string]string) map[string]string {
	own["filename"] = "The file's name."
	own["path"] = "Its directory, starting with Remote Path."
	own["file.lastModifiedTime"] = "When it was last modified."
	own["file.permissions"] = "Its permissions, such as rw-r--r--."
	own["file.owner"] = "The number of the user who owns it."
	own["file.group"] = "The number of the group that owns it."
	return own
}

// List is ListSFTP.
var List = define("ListSFTP", component.Definition{
	Summary: "Makes an empty FlowFile for each new or changed file on an SFTP server, oldest first, for FetchSFTP to fill.",
	Input:   component.InputForbidden, Serial: true, PrimaryOnly: true, Period: listing.Period, Repeats: listing.Untracked,
	Properties:    slices.Concat(walkProperties(listing.WriterProperty()), listing.AgeProperties(), listing.SizeProperties(), listing.StrategyProperties()),
	Ignored:       listing.Ignored("Remote Poll Batch Size"),
	Relationships: []component.Relationship{{Name: "success", Description: "One FlowFile for each file, or the records of a listing."}},
	Attributes: withFileAttributes(map[string]string{
		"file.size":         "Its size in bytes.",
		"sftp.remote.host":  "The server.",
		"sftp.remote.port":  "Its port.",
		"sftp.listing.user": "The user who listed the file.",
	}),
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		w, err := newWalker(c)
		w.admit = listing.Ages(c).Sizes(c).Admit
		return source{listing.New(c, listing.Source[details]{
			Scan: w.scan, Schema: listing.FileSchema(),
			Describe: func(_ context.Context, e entry, f *component.FlowFile) error {
				describe(e, f)
				f.Set("path", directory(e.Key))
				f.Set("file.size", strconv.FormatInt(e.Size, 10))
				f.Set("sftp.remote.host", w.server.host)
				f.Set("sftp.remote.port", w.server.port)
				f.Set("sftp.listing.user", w.server.user)
				return nil
			},
			Row: func(_ context.Context, e entry) ([]record.Value, error) {
				return listing.FileRow(e, e.Key, e.Details.mode, fmt.Sprint(e.Details.owner), fmt.Sprint(e.Details.group)), nil
			},
		}, listing.Options{Location: w.server.host + ":" + w.root, Scope: component.Cluster}.Strategy(c)), w.pool}, err
	},
})

// Get is GetSFTP.
var Get = define("GetSFTP", component.Definition{
	Summary: "Turns each file on an SFTP server into a FlowFile, oldest first, and deletes the file once its content is safely stored.",
	Input:   component.InputForbidden, Serial: true,
	Properties: walkProperties(
		component.Flag("Delete Original", "true", "Deletes each file. Otherwise every listing takes it again."),
		component.Property{Name: "Polling Interval", Required: true, Default: "60 sec", Validate: component.TimePeriod, Description: "The least time between two listings."},
		component.Property{Name: "Max Selects", Required: true, Default: "100", Validate: component.PositiveInteger, Description: "The most files to take in one run."},
	),
	Ignored:       []string{"Remote Poll Batch Size", "Use Natural Ordering"},
	Relationships: []component.Relationship{{Name: "success", Description: "One FlowFile for each file."}},
	Attributes:    withFileAttributes(map[string]string{"absolute.path": "The same as path.", "getsftp.remote.source": "The server."}),
	Repeats:       func(c *component.Config) bool { return !c.Bool("Delete Original") },
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		w, err := newWalker(c)
		taker := &listing.Taker[details]{Scan: w.scan, Read: w.read, Batch: c.Int("Max Selects"), Interval: c.Duration("Polling Interval"), Log: c.Log}
		if c.Bool("Delete Original") {
			taker.Remove = func(ctx context.Context, e entry) error {
				return w.with(ctx, w.server, func(client *sftp.Client) error {
					if same, err := unchanged(client, e.Key, e.Size, e.Modified); !same {
						return err
					}
					return client.Remove(e.Key)
				})
			}
		}
		return source{taker, w.pool}, err
	},
})

// A source is a processor of package listing whose connections get closed.
type source struct {
	component.Processor
	*pool
}

type details struct {
	mode         fs.FileMode
	owner, group uint32
}

type entry = listing.Entry[details]

type walker struct {
	*pool
	server                      login
	root                        string
	recurse, follow, skipDotted bool
	names, paths                *java.Regex
	admit                       func(modified time.Time, size int64) bool
	log                         *slog.Logger
}

func newWalker(c *component.Config) (w *walker, err error) {
	w = &walker{
		pool: newPool(c), root: c.Text("Remote Path"), log: c.Log, admit: func(time.Time, int64) bool { return true },
		recurse: c.Bool("Search Recursively"), follow: c.Bool("Follow Symbolic Links"), skipDotted: c.Bool("Ignore Dotted Files"),
		names: component.Parsed(c, "File Filter Regex", component.ParseRegex), paths: component.Parsed(c, "Path Filter Regex", component.ParseRegex),
	}
	if w.root == "" {
		w.root = "."
	}
	w.server, err = w.login(nil)
	return w, err
}

func (w *walker) scan(ctx context.Context, visit func(entry)) error {
	return w.with(ctx, w.server, func(client *sftp.Client) error {
		if err := w.walk(client, w.root, "", map[string]bool{}, visit); err != nil {
			return fmt.Errorf("listing %s: %w", w.root, err)
		}
		return nil
	})
}

// walk lists dir, which is at below within the root. walked keeps links from leading round in circles.
func (w *walker) walk(client *sftp.Client, dir, below string, walked map[string]bool, visit func(entry)) error {
	if w.follow && w.recurse {
		resolved, err := client.RealPath(dir)
		if err != nil || walked[resolved] {
			return err
		}
		walked[resolved] = true
		defer delete(walked, resolved)
	}
	infos, err := client.ReadDir(dir)
	if err != nil {
		return err
	}
	wanted, err := matches(w.paths, below)
	if err != nil {
		return err
	}
	for _, info := range infos {
		name := info.Name()
		full := strings.TrimSuffix(dir, "/") + "/" + name
		if w.skipDotted && strings.HasPrefix(name, ".") {
			continue
		}
		var err error
		if w.follow && info.Mode()&fs.ModeSymlink != 0 {
			info, err = client.Stat(full)
		}
		switch {
		case err != nil:
		case info.IsDir() && w.recurse:
			err = w.walk(client, full, path.Join(below, name), walked, visit)
		case info.Mode().IsRegular() && (wanted || below == "") && w.admit(info.ModTime(), info.Size()):
			var ok bool
			if ok, err = matches(w.names, name); ok {
				stat := info.Sys().(*sftp.FileStat)
				visit(entry{Key: full, Modified: info.ModTime(), Size: info.Size(), Details: details{info.Mode(), stat.UID, stat.GID}})
			}
		}
		if errors.Is(err, fs.ErrPermission) {
			w.log.Warn("leaving part of the remote directory out", "path", full, "error", err)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func matches(pattern *java.Regex, text string) (bool, error) {
	if pattern == nil {
		return true, nil
	}
	return pattern.Matches(text)
}

// directory returns a path's directory as it was written, since the server may resolve it in its own way.
func directory(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

func describe(e entry, f *component.FlowFile) {
	f.Set("filename", path.Base(e.Key))
	f.Set("file.lastModifiedTime", e.Modified.Format(file.TimeLayout))
	f.Set("file.permissions", listing.Permissions(e.Details.mode))
	f.Set("file.owner", fmt.Sprint(e.Details.owner))
	f.Set("file.group", fmt.Sprint(e.Details.group))
}

func (w *walker) read(ctx context.Context, s component.Session, e entry, f *component.FlowFile) error {
	describe(e, f)
	f.Set("path", directory(e.Key)+"/")
	f.Set("absolute.path", directory(e.Key)+"/")
	f.Set("getsftp.remote.source", w.server.host)
	return w.with(ctx, w.server, func(client *sftp.Client) error {
		info, err := download(s, client, e.Key, f)
		if err == nil && (f.Content.Size() != e.Size || !info.ModTime().Equal(e.Modified)) {
			return fmt.Errorf("%w: it is still being written", fs.ErrInvalid)
		}
		return err
	})
}
