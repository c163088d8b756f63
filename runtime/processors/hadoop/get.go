package hadoop

import (
	"context"
	"path"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/listing"
	"millrace.dev/millrace/runtime/processors/objectstore"
)

func (k flavor) get() *component.Definition {
	return k.define("Get", "Directory", component.Definition{
		Summary: "Turns each file of a directory in HDFS or an object store into a FlowFile, and deletes the file once its content is safely stored.",
		Input:   component.InputForbidden, Serial: true,
		Properties: append(sourceProperties(), []component.Property{
			component.RequiredFlag("Keep Source File", "false", "Leaves each file where it is, so that every listing takes it again."),
			{Name: "File Filter Regex", Validate: component.RegularExpression, Description: "A regular expression that must match whole."},
			component.RequiredFlag("Filter Match Name Only", "true", "Matches the file's name, and not its path within the directory."),
			component.RequiredFlag("Ignore Dotted Files", "true", "Leaves files whose names start with a dot."),
			{Name: "Polling Interval", Required: true, Default: "0 sec", Validate: component.TimePeriod,
				Description: "The least time between two listings."},
			{Name: "Batch Size", Required: true, Default: "100", Validate: component.PositiveInteger,
				Description: "The most files to take in one run."},
			codecProperty("How to unpack each file."),
		}...),
		Relationships: []component.Relationship{
			{Name: "success", Description: "One FlowFile for each file."},
			{Name: "passthrough", Optional: true, Description: "Nothing. The oldest flows still name it."},
		},
		Attributes:   map[string]string{"filename": "The file's name, without a codec's extension.", "path": "Its directory within Directory, or a dot."},
		Repeats:      func(c *component.Config) bool { return c.Bool("Keep Source File") },
		NewProcessor: k.newGet,
	})
}

func (k flavor) newGet(c *component.Config) (component.Processor, error) {
	cl, err := k.newClient(c)
	if err != nil {
		return nil, err
	}
	pattern, packed := component.Parsed(c, "File Filter Regex", component.ParseRegex), codec(c.Text("Compression Codec"))
	nameOnly, skipDotted := c.Bool("Filter Match Name Only"), c.Bool("Ignore Dotted Files")
	taker := &listing.Taker[details]{
		Batch: c.Int("Batch Size"), Interval: c.Duration("Polling Interval"), Log: c.Log,
		Scan: cl.scanner(c, func(_ objectstore.Location, below string) (bool, error) {
			switch name := path.Base(below); {
			case skipDotted && strings.HasPrefix(name, "."):
				return false, nil
			case pattern == nil:
				return true, nil
			case nameOnly:
				return pattern.Matches(name)
			}
			return pattern.Matches(below)
		}),
		Read: func(ctx context.Context, s component.Session, e entry, f *component.FlowFile) error {
			f.Set("path", path.Dir(e.Details.below))
			err := read(ctx, s, e.Details.store, e.Key, packed, f)
			if objectstore.Transient(err) {
				return component.Retry(err)
			}
			return err
		},
	}
	if !c.Bool("Keep Source File") {
		taker.Remove = removeUnchanged
	}
	return source{taker, cl}, nil
}

// removeUnchanged leaves a file that may now hold data that was not read.
func removeUnchanged(ctx context.Context, e entry) error {
	now, err := e.Details.store.Stat(ctx, e.Key)
	// S3 gives a listing's times in milliseconds, and an object's in seconds.
	if err != nil || now.Dir || now.Size != e.Size || now.Version != e.Version || e.Version == "" && !now.Modified.Equal(e.Modified) {
		return err
	}
	return e.Details.store.Remove(ctx, now)
}
