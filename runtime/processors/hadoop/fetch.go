package hadoop

import (
	"context"
	"fmt"
	"path"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/confine"
	"millrace.dev/millrace/runtime/processors/objectstore"
)

func (k flavor) fetch() *component.Definition {
	name, aliases := "HDFS Filename", []string(nil)
	if k == cdp {
		name, aliases = "Filename", []string{"filename", name}
	}
	return k.define("Fetch", name, component.Definition{
		Summary: "Replaces a FlowFile's content with that of a file in an object store or HDFS.",
		Properties: []component.Property{
			{Name: name, Aliases: aliases, Required: true, Default: "${path}/${filename}", Expressions: component.FlowFileAttributes,
				Description: `The file, as a path or a URI. An attribute in it cannot climb with "..".`},
			codecProperty("How to unpack the file."),
		},
		Relationships: []component.Relationship{
			{Name: "success", Description: "FlowFiles with their file's content."},
			{Name: "failure", Description: "FlowFiles whose file is missing, forbidden or cannot be unpacked."},
			{Name: "comms.failure", Description: "FlowFiles for which the store could not be reached. If it leads nowhere, they stay queued."},
		},
		Attributes: map[string]string{
			"filename":            "The file's name, without a codec's extension.",
			"hadoop.file.url":     "The file's URI.",
			"hdfs.failure.reason": "On failure, what went wrong.",
		},
		NewTransformer: func(c *component.Config) (component.Transformer, error) {
			cl, err := k.newClient(c)
			return &fetch{cl, confine.Property(c, name), codec(c.Text("Compression Codec"))}, err
		},
	})
}

type fetch struct {
	client
	path  confine.Path
	codec codec
}

func (p *fetch) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	text, err := p.path.Eval(f)
	if err != nil {
		return p.failure("failure.reason", err)
	}
	store, at, err := p.resolve(text)
	if err != nil {
		return p.failure("failure.reason", err)
	}
	if err := read(ctx, s, store, at.Path, p.codec, f); err != nil {
		switch err = fmt.Errorf("fetching %s: %w", at, err); {
		case !objectstore.Transient(err):
			return p.failure("failure.reason", err)
		case s.Connected("comms.failure"):
			s.Yield()
			return &component.Failure{Err: err, Relationship: "comms.failure", Penalize: true}
		}
		return retry(s, err)
	}
	f.Set("hadoop.file.url", at.String())
	s.Transfer(f, "success")
	return nil
}

// failure routes a FlowFile to failure with err in an attribute, unless err is marked for retry.
func (cl client) failure(attribute string, err error) error {
	attributes := map[string]string{}
	for _, prefix := range cl.prefixes {
		attributes[prefix+attribute] = err.Error()
	}
	return &component.Failure{Err: err, Penalize: true, Attributes: attributes}
}

// read gives f the content and the name of a file.
func read(ctx context.Context, s component.Session, store objectstore.Store, name string, packed codec, f *component.FlowFile) error {
	packed, err := packed.of(name)
	if err != nil {
		return err
	}
	body, err := store.Open(ctx, name)
	if err != nil {
		return err
	}
	defer body.Close()
	f.Set("filename", strings.TrimSuffix(path.Base(name), extensions[packed]))
	f.Content, err = packed.unpack(s, body)
	return err
}
