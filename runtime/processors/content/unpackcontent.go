package content

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/packaging"
)

// maxEntries is the most files in one archive.
const maxEntries = 1_000_000

// UnpackContent makes a FlowFile of each file in an archive.
var UnpackContent = &component.Definition{
	Type: "org.apache.nifi.processors.standard.UnpackContent",
	Summary: "Makes a FlowFile of each file in an archive. One with more than a million files, or that would expand to " +
		"more than 200 times its size and more than 512 MB, goes to failure.",
	Properties: []component.Property{
		{
			Name: "Packaging Format", Required: true, Default: byMediaType,
			Choices:     component.OneOf(byMediaType, "tar", "zip", "flowfile-stream-v3", "flowfile-stream-v2", "flowfile-tar-v1"),
			Description: "The format. Going by mime.type, a FlowFile of any other type goes to success unchanged.",
		},
		{
			Name: "Filename Character Set", Required: true, Default: "UTF-8", Validate: component.CharacterSet,
			Description: "The encoding of the names in a ZIP file that does not say that they are UTF-8. A name that does not fit it is read as CP437.",
		},
		{
			Name: "File Filter", Required: true, Default: ".*", Validate: component.RegularExpression,
			Description: "Only the files of a TAR or ZIP archive whose paths contain a match are taken.",
		},
		{Name: "Password", Sensitive: true, Unsupported: "decrypt the archive first", Description: "The password of an encrypted ZIP file."},
	},
	Ignored: []string{"Allow Stored Entries With Data Descriptor", "allow-stored-entries-wdd"},
	Relationships: []component.Relationship{
		{Name: "success", Description: "The files."},
		{Name: "original", Description: "Archives that were unpacked."},
		{Name: "failure", Description: "Archives that are damaged, too large, or have no file that matches."},
	},
	Attributes: map[string]string{
		"filename, path":            "The file's name and folder in the archive.",
		"file.*":                    "Its size, permissions, owner, group and times, as far as the format has them.",
		"fragment.*":                "The identifier of the set, the file's index from 1, and their count.",
		"segment.original.filename": "The archive's filename, without .tar, .zip or .pkg.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &unpacker{
			c.Host, c.Text("Packaging Format"),
			component.Parsed(c, "File Filter", component.ParseRegex), component.Parsed(c, "Filename Character Set", java.Charset),
		}, nil
	},
}

type unpacker struct {
	host   *component.Host
	format string
	filter *java.Regex
	names  encoding.Encoding
}

// A walker visits each file of an archive.
type walker func(component.Content, visitor) error

type visitor func(attributes func() map[string]string, body io.Reader) error

func (p *unpacker) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	mediaType, typed := f.Attribute("mime.type")
	if p.format == byMediaType && !typed {
		return errNoMediaType
	}
	walk, packaged := p.walker(strings.ToLower(mediaType), f.Content)
	if walk == nil {
		s.Transfer(f, "success")
		return nil
	}
	count, err := verify(walk, f.Content)
	if err != nil {
		return fmt.Errorf("reading the archive: %w", err)
	}

	// A package's FlowFiles have fragment attributes of their own.
	shared := f.Child()
	if packaged {
		f.Set("fragment.count", strconv.Itoa(count))
	} else {
		shared = p.host.Fragment(f, count)
		name, _ := f.Attribute("filename")
		if n := len(name) - len(".tar"); n >= 0 && slices.Contains([]string{".tar", ".zip", ".pkg"}, name[n:]) {
			shared.Set("segment.original.filename", name[:n])
		}
	}
	shared.Set("mime.type", "application/octet-stream")
	s.Transfer(f, "original")
	index := 0
	return component.Retry(walk(f.Content, func(describe func() map[string]string, body io.Reader) (err error) {
		file, attributes := shared.Child(), describe()
		if index++; !packaged {
			file.Set("fragment.index", strconv.Itoa(index))
		}
		for _, key := range slices.Sorted(maps.Keys(attributes)) {
			file.Set(key, attributes[key])
		}
		if file.Content, err = component.Write(s, func(w io.Writer) error { return allowanceFor(f.Content).copy(w, body) }); err != nil {
			return err
		}
		s.Transfer(file, "success")
		return s.Publish()
	}))
}

// verify reads the whole archive and counts its files, so that none is let go from one that is bad.
func verify(walk walker, content component.Content) (count int, err error) {
	room := allowanceFor(content)
	err = walk(content, func(_ func() map[string]string, body io.Reader) error {
		if count++; count > maxEntries {
			return fmt.Errorf("it has more than %d files", maxEntries)
		}
		return room.copy(io.Discard, body)
	})
	if err == nil && count == 0 {
		err = errors.New("it has no file, or none that matches File Filter")
	}
	return count, err
}

// walker returns nil for a type that is no archive.
func (p *unpacker) walker(mediaType string, content component.Content) (walk walker, packaged bool) {
	if p.format != byMediaType {
		mediaType = map[string]string{
			"tar": "application/x-tar", "zip": "application/zip", "flowfile-tar-v1": packaging.V1.MediaType(),
			"flowfile-stream-v2": packaging.V2.MediaType(), "flowfile-stream-v3": packaging.V3.MediaType(),
		}[p.format]
	}
	switch format, ok := packaging.ForMediaType(mediaType); {
	case ok:
		return walkPackages(format), true
	case mediaType == "application/zip":
		return p.walkZip, false
	case strings.Contains(mediaType, "tar"):
		targets := linkTargets(content)
		return func(content component.Content, visit visitor) error { return p.walkTar(content, targets, visit) }, false
	}
	return nil, false
}
