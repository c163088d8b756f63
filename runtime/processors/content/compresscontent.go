package content

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

const byMediaType = "use mime.type attribute"

// smallestStream is the size in bytes of an empty deflate stream, the smallest
// among the formats that end after one stream.
const smallestStream = 8

var errNoMediaType = errors.New("the FlowFile has no mime.type attribute; set one, or name the format")

// CompressContent compresses or decompresses content.
var CompressContent = &component.Definition{
	Type: "org.apache.nifi.processors.standard.CompressContent",
	Summary: "Compresses or decompresses the content. Content that would expand to more than 200 times its size, " +
		"and more than 512 MB, goes to failure.",
	Properties: []component.Property{
		{Name: "Mode", Required: true, Default: "compress", Choices: component.OneOf("compress", "decompress"), Description: "Which way to convert."},
		{
			Name: "Compression Format", Required: true, Default: byMediaType,
			Choices: append(
				component.OneOf(byMediaType, "gzip", "deflate", "bzip2", "xz-lzma2", "lzma", "snappy", "snappy framed", "lz4-framed", "zstd", "brotli"),
				component.Choice{Value: "snappy-hadoop", Unsupported: "use snappy framed or zstd"}),
			Description: "The format. Going by mime.type, a FlowFile of any other type goes to success unchanged.",
		},
		{
			Name: "Compression Level", Required: true, Default: "1", Validate: component.Between(0, 9), DependsOn: component.When("Mode", "compress"),
			Description: "From 0, the fastest, to 9, the smallest. It applies to gzip, deflate, zstd and brotli.",
		},
		{
			Name: "Update Filename", Required: true, Default: "false", Validate: component.Boolean,
			Description: "Whether the format's extension is added to the filename, or taken from it.",
		},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "The converted FlowFiles."},
		{Name: "failure", Description: "FlowFiles that are not in that format, or expand too far."},
	},
	Attributes: map[string]string{"mime.type": "The format's type after compressing. Decompressing removes it."},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &compressor{c.Text("Compression Format"), c.Int("Compression Level"), c.Text("Mode") == "compress", c.Bool("Update Filename"), make([]spares, len(codecs))}, nil
	},
}

type compressor struct {
	format           string
	level            int
	compress, rename bool
	spares           []spares // for each codec
}

func (p *compressor) Transform(_ context.Context, s component.Session, f *component.FlowFile) (err error) {
	mediaType, typed := f.Attribute("mime.type")
	if p.format == byMediaType && !typed {
		return errNoMediaType
	}
	at := slices.IndexFunc(codecs, func(c codec) bool {
		return c.name == p.format || p.format == byMediaType && slices.Contains(c.mediaTypes, mediaType)
	})
	switch {
	case at >= 0 && p.compress:
		err = p.shrink(s, f, &codecs[at], &p.spares[at])
	case at >= 0:
		err = p.expand(s, f, &codecs[at], &p.spares[at])
	case mediaType == "application/x-snappy-hadoop":
		err = errors.New("the snappy-hadoop format is not supported")
	}
	s.Transfer(f, "success")
	return err
}

func (p *compressor) shrink(s component.Session, f *component.FlowFile, c *codec, spares *spares) (err error) {
	f.Content, err = component.Write(s, func(w io.Writer) error {
		return spares.compress(c, w, p.level, f.Content)
	})
	f.Set("mime.type", c.mediaTypes[0])
	if filename, _ := f.Attribute("filename"); p.rename {
		f.Set("filename", filename+c.extension)
	}
	return err
}

func (p *compressor) expand(s component.Session, f *component.FlowFile, c *codec, spares *spares) (err error) {
	f.Content, err = component.Write(s, func(w io.Writer) error {
		if f.Content.Size() == 0 {
			return errors.New("it is empty, and even an empty stream has a header")
		}
		packed := bufio.NewReader(f.Content.Reader())
		if err := spares.decompress(c, packed, func(plain io.Reader) error { return allowanceFor(f.Content).copy(w, plain) }); err != nil {
			return err
		}
		if _, err := packed.Peek(smallestStream); err == nil {
			return errors.New("more follows the end of the stream, and would be lost")
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("reading the content as %s: %w", c.name, err)
	}
	f.Delete("mime.type")
	if filename, _ := f.Attribute("filename"); p.rename && strings.EqualFold(filename[max(0, len(filename)-len(c.extension)):], c.extension) {
		f.Set("filename", filename[:len(filename)-len(c.extension)])
	}
	return nil
}
