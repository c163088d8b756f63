package content

import (
	"context"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/component"
)

const base64Only = "org.apache.nifi.processors.standard.Base64EncodeContent"

// EncodeContent converts content to and from text.
var EncodeContent = &component.Definition{
	Type:        "org.apache.nifi.processors.standard.EncodeContent",
	FormerTypes: []string{base64Only},
	Summary:     "Converts the content to or from Base64, Base32 or hexadecimal.",
	Properties: []component.Property{
		{
			Name: "Mode", Required: true, Default: "Encode", Choices: component.OneOf("Encode", "Decode"),
			Description: "Which way to convert. Decoding allows white space, missing padding and the URL-safe alphabet.",
		},
		{
			Name: "Encoding", Required: true, Default: "base64", Description: "The kind of text.",
			Choices: []component.Choice{{Value: "base64"}, {Value: "base32"}, {Value: "hex", Aliases: []string{"Hexadecimal"}}},
		},
		{
			Name: "Line Output Mode", Required: true, Default: "SINGLE_LINE",
			Choices: []component.Choice{
				{Value: "SINGLE_LINE", Aliases: []string{"Single Line"}}, {Value: "MULTIPLE_LINES", Aliases: []string{"Multiple Lines"}},
			},
			DependsOn:   append(component.When("Mode", "Encode"), component.When("Encoding", "base64", "base32")...),
			Description: "Whether the text is broken into lines.",
		},
		{
			Name: "Encoded Line Length", Required: true, Default: "76", Expressions: component.FlowFileAttributes,
			Validate: component.PositiveInteger, DependsOn: component.When("Line Output Mode", "MULTIPLE_LINES"),
			Description: "The length of a line, rounded down to whole groups: of 4 characters for Base64, and 8 for Base32.",
		},
	},
	Migrate: func(writtenAs string, p component.Properties) {
		if _, set := p["Line Output Mode"]; !set && writtenAs == base64Only {
			p.Set("Line Output Mode", "MULTIPLE_LINES")
		}
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "The converted FlowFiles."},
		{Name: "failure", Description: "FlowFiles that are not text of that kind."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := &encoder{encoding: c.Text("Encoding"), decode: c.Text("Mode") == "Decode"}
		if c.Active("Encoded Line Length") {
			p.width = component.PerFlowFile(c, "Encoded Line Length", component.ParseInt)
		}
		return p, nil
	},
}

type encoder struct {
	encoding string
	decode   bool
	width    func(*component.FlowFile) (int, error)
}

func (p *encoder) Transform(_ context.Context, s component.Session, f *component.FlowFile) (err error) {
	f.Content, err = component.Write(s, func(w io.Writer) error {
		if !p.decode {
			return p.encode(w, f)
		}
		if err := allowanceFor(f.Content).copy(w, p.decoder(f.Content)); err != nil {
			return fmt.Errorf("reading the content as %s: %w", p.encoding, err)
		}
		return nil
	})
	s.Transfer(f, "success")
	return err
}

func (p *encoder) encode(w io.Writer, f *component.FlowFile) (err error) {
	lines, group := &lineBreaker{Writer: w}, 4
	text := base64.NewEncoder(base64.StdEncoding, lines)
	switch p.encoding {
	case "hex":
		_, err = f.Content.WriteTo(upperHex{w})
		return err
	case "base32":
		text, group = base32.NewEncoder(base32.StdEncoding, lines), 8
	}
	if p.width != nil {
		if lines.width, err = p.width(f); err != nil {
			return err
		}
		lines.width -= lines.width % group
	}
	_, err = f.Content.WriteTo(text)
	return errors.Join(err, text.Close(), lines.endLine())
}

func (p *encoder) decoder(content component.Content) io.Reader {
	const mark = "\ufeff"
	// An error in reading comes again below.
	if head, _ := content.Slice(0, min(content.Size(), int64(len(mark)))).Bytes(); string(head) == mark {
		content = content.Slice(int64(len(mark)), content.Size()-int64(len(mark)))
	}
	text := tidied{content.Reader(), spellings()[p.encoding]}
	switch p.encoding {
	case "hex":
		return hex.NewDecoder(text)
	case "base32":
		return base32.NewDecoder(base32.StdEncoding, &padded{text: text, group: 8})
	}
	return base64.NewDecoder(base64.StdEncoding, &padded{text: text, group: 4})
}

// spellings give, for each encoding, the byte that its decoder knows for each byte of a text.
var spellings = sync.OnceValue(func() map[string]*[256]byte {
	var same [256]byte
	for c := range same {
		same[c] = byte(c)
	}
	for _, c := range "\t\n\v\f\r" {
		same[c] = ' '
	}
	upper, standard := same, same
	copy(upper['a':], same['A':'Z'+1])
	standard['-'], standard['_'] = '+', '/'
	return map[string]*[256]byte{"hex": &same, "base32": &upper, "base64": &standard}
})

// tidied respells a text, and drops its white space.
type tidied struct {
	text     io.Reader
	spelling *[256]byte
}

func (r tidied) Read(p []byte) (kept int, err error) {
	for kept == 0 && err == nil && len(p) > 0 {
		var n int
		n, err = r.text.Read(p)
		for _, c := range p[:n] {
			if c = r.spelling[c]; c != ' ' {
				p[kept] = c
				kept++
			}
		}
	}
	return kept, err
}

// padded fills up the last group of a text. Without padding, the decoders cannot
// tell where a value ends, and Base32's takes the end of each read for it.
type padded struct {
	text        io.Reader
	group, read int
}

func (r *padded) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	if r.read += n; errors.Is(err, io.EOF) && r.read%r.group != 0 {
		r.text, err = strings.NewReader(strings.Repeat("=", r.group-r.read%r.group)), nil
	}
	return n, err
}

// upperHex writes hexadecimal in capitals, which encoding/hex does not.
type upperHex struct{ io.Writer }

func (w upperHex) Write(p []byte) (written int, err error) {
	const digits, chunk = "0123456789ABCDEF", 16 << 10
	text := make([]byte, 2*min(len(p), chunk))
	for part := range slices.Chunk(p, chunk) {
		for i, b := range part {
			text[2*i], text[2*i+1] = digits[b>>4], digits[b&0xf]
		}
		if _, err := w.Writer.Write(text[:2*len(part)]); err != nil {
			return written, err
		}
		written += len(part)
	}
	return written, nil
}

// A lineBreaker ends a line after every width bytes, unless width is 0.
type lineBreaker struct {
	io.Writer
	width, column int
}

func (w *lineBreaker) Write(p []byte) (written int, err error) {
	if w.width <= 0 {
		return w.Writer.Write(p)
	}
	for written < len(p) && err == nil {
		var n int
		n, err = w.Writer.Write(p[written:min(len(p), written+w.width-w.column)])
		if written, w.column = written+n, w.column+n; w.column == w.width && err == nil {
			err = w.endLine()
		}
	}
	return written, err
}

func (w *lineBreaker) endLine() (err error) {
	if w.column > 0 {
		w.column = 0
		_, err = io.WriteString(w.Writer, "\n")
	}
	return err
}
