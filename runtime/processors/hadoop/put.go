package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/processors/confine"
	"millrace.dev/millrace/runtime/processors/listing"
	"millrace.dev/millrace/runtime/processors/objectstore"
)

func (k flavor) put() *component.Definition {
	return k.define("Put", "Directory", component.Definition{
		Summary: "Writes each FlowFile to an object store or HDFS, under its filename attribute. The file appears whole, and is confirmed before the FlowFile moves on.",
		Properties: []component.Property{
			{Name: "Directory", Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
				Description: `The directory to write to, as a path or a URI. An attribute in it cannot climb with "..".`},
			{Name: "Conflict Resolution Strategy", Required: true, Default: "fail", Description: "What to do when the file already exists.",
				Choices: []component.Choice{
					{Value: "replace", Description: "Puts the new file in its place."},
					{Value: "ignore", Description: "Keeps the old file, and routes to success."},
					{Value: "fail", Description: "Keeps the old file, and routes to failure."},
					{Value: "append", Description: "Adds to the old file. Only hdfs:// and file:// can."},
				}},
			{Name: "Append Mode", Default: "DEFAULT", DependsOn: component.When("Conflict Resolution Strategy", "append"),
				Unsupported: "merge the records with MergeRecord, and write whole files", Description: "How content is added to a file."},
			codecProperty("How to compress the file, which then gets the codec's extension."),
			{Name: "Block Size", Validate: component.DataSize, Description: "In HDFS, the size of the file's blocks."},
			{Name: "Replication", Validate: component.Between(1, 1<<15-1), Description: "In HDFS, the number of replicas."},
			{Name: "Permissions Umask", Aliases: []string{"Permissions umask"}, Validate: component.Parses("an octal umask", parseUmask),
				Description: "In HDFS and on local disks, the permissions to withhold. Without it, fs.permissions.umask-mode or 022."},
			{Name: "Remote Owner", Expressions: component.FlowFileAttributes, Description: "In HDFS, the user to own the file."},
			{Name: "Remote Group", Expressions: component.FlowFileAttributes, Description: "In HDFS, the group to own the file."},
			objectstore.TransferSourceProperty(),
		},
		Ignored: []string{"Writing Strategy", "writing-strategy", "Ignore Locality", "File Resource Service"},
		Relationships: []component.Relationship{
			{Name: "success", Description: "FlowFiles that are stored, or were ignored."},
			{Name: "failure", Description: "FlowFiles that cannot be written under their name. A store that is down, missing or forbidden keeps them queued instead."},
		},
		Attributes: map[string]string{
			"filename":           "The file's name, with a codec's extension.",
			"absolute.hdfs.path": "The directory that it was written to.",
			"hadoop.file.url":    "The file's URI.",
			"target.dir.created": "Whether its directory had to be made. It is false where a store has no directories.",
		},
		NewTransformer: k.newPut,
	})
}

func parseUmask(text string) (fs.FileMode, error) {
	mask, err := strconv.ParseUint(text, 8, 9)
	if err != nil {
		return 0, errors.New("write it as in 022")
	}
	return fs.FileMode(mask), nil
}

type put struct {
	client
	*listing.Replays
	directory    confine.Path
	conflict     string
	codec        codec
	options      objectstore.PutOptions
	owner, group *expression.Template
}

func (k flavor) newPut(c *component.Config) (component.Transformer, error) {
	cl, err := k.newClient(c)
	if err != nil {
		return nil, err
	}
	umask, err := parseUmask(cmp.Or(c.Text("Permissions Umask"), cl.Site.Get("fs.permissions.umask-mode"), "022"))
	if err != nil {
		return nil, fmt.Errorf("fs.permissions.umask-mode: %w", err)
	}
	p := &put{
		client: cl, Replays: listing.NewReplays(), directory: confine.Property(c, "Directory"),
		conflict: c.Text("Conflict Resolution Strategy"), codec: codec(c.Text("Compression Codec")),
		owner: cmp.Or(c.Expression("Remote Owner"), expression.Literal("")), group: cmp.Or(c.Expression("Remote Group"), expression.Literal("")),
	}
	p.options = objectstore.PutOptions{
		Replace: p.conflict == "replace", Mode: 0o666 &^ umask, Replication: c.Int("Replication"), BlockSize: c.Size("Block Size"),
	}
	return p, nil
}

func (p *put) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	options := p.options
	directory, directoryErr := p.directory.Eval(f)
	name, nameErr := confine.Filename(f)
	var ownerErr, groupErr error
	options.Owner, ownerErr = p.owner.Eval(f)
	options.Group, groupErr = p.group.Eval(f)
	if err := cmp.Or(directoryErr, nameErr, ownerErr, groupErr); err != nil {
		return err
	}
	store, at, err := p.resolve(directory)
	if err != nil {
		return err
	}
	at.Path = path.Join(at.Path, name+extensions[p.codec])
	content, err := p.codec.pack(s, f.Content)
	if err != nil {
		return component.Retry(err)
	}

	created := false
	if _, hasDirectories := store.(objectstore.Appender); hasDirectories {
		_, err := store.Stat(ctx, path.Dir(at.Path))
		created = errors.Is(err, fs.ErrNotExist)
	}
	suspect := p.Suspect(f)
	if err = store.Put(ctx, at.Path, content, options); errors.Is(err, fs.ErrExist) && !options.Replace {
		err = p.resolveConflict(ctx, store, at.Path, content, suspect)
	}
	if err != nil {
		// A missing bucket or permission is no fault of the FlowFile's, and failure often discards.
		if err = fmt.Errorf("writing %s: %w", at, err); objectstore.Transient(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			p.Unanswered(f)
			return retry(s, err)
		}
		return &component.Failure{Err: err, Penalize: true}
	}

	parent := at.At(path.Dir(at.Path))
	if f.Set("absolute.hdfs.path", parent.Path); objectstore.ParseLocation(directory).Scheme != "" {
		f.Set("absolute.hdfs.path", parent.String())
	}
	f.Set("filename", path.Base(at.Path))
	f.Set("hadoop.file.url", at.String())
	f.Set("target.dir.created", strconv.FormatBool(created))
	s.Transfer(f, "success")
	return nil
}

func (p *put) resolveConflict(ctx context.Context, store objectstore.Store, name string, content component.Content, suspect bool) error {
	appender, appends := store.(objectstore.Appender)
	switch {
	case p.conflict == "ignore":
		return nil
	case p.conflict == "append" && appends:
		return appender.Append(ctx, name, content)
	case suspect:
		existing, err := store.Open(ctx, name)
		if err != nil {
			return err
		}
		defer existing.Close()
		if same, err := listing.Holds(existing, content); same || err != nil {
			return err
		}
	}
	if p.conflict == "append" {
		return fmt.Errorf("%w, and this kind of store cannot append", fs.ErrExist)
	}
	return fmt.Errorf(`%w, and Conflict Resolution Strategy is "fail"`, fs.ErrExist)
}
