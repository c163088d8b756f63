package merge

import (
	"context"
	"fmt"
	"io"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/packaging"
)

// A format is a way to write a bin.
type format struct {
	// write returns the FlowFiles that it had to leave out.
	write func(w io.Writer, files []*component.FlowFile) (omitted []*component.FlowFile, err error)
	// mediaType is empty if the result is of its FlowFiles' own type.
	mediaType string
	extension string
	// namedByID gives the result its uuid for a filename.
	namedByID bool
}

func formatOf(c *component.Config) (format, error) {
	switch c.Text("Merge Format") {
	case tarFormat:
		return format{write: newArchiver(c).writeTar, mediaType: "application/tar", extension: ".tar"}, nil
	case zipFormat:
		return format{write: newArchiver(c).writeZip, mediaType: "application/zip", extension: ".zip"}, nil
	case streamV3Format:
		return packaged(packaging.V3), nil
	case streamV2Format:
		return packaged(packaging.V2), nil
	case tarV1Format:
		return packaged(packaging.V1), nil
	case avroFormat:
		return format{write: avroMerger{c.Text("Metadata Strategy"), c.Log}.write, mediaType: "application/avro-binary", namedByID: true}, nil
	}
	return concatenated(c)
}

func (f format) mimeType(files []*component.FlowFile) string {
	const unknown = "application/octet-stream"
	if f.mediaType != "" {
		return f.mediaType
	}
	shared, _ := files[0].Attribute("mime.type")
	for _, file := range files {
		if own, ok := file.Attribute("mime.type"); !ok || own != shared {
			return unknown
		}
	}
	return shared
}

func packaged(version packaging.Format) format {
	write := func(w io.Writer, files []*component.FlowFile) ([]*component.FlowFile, error) {
		for _, f := range files {
			if err := version.Write(w, f); err != nil {
				return nil, err
			}
		}
		return nil, nil
	}
	return format{write: write, mediaType: version.MediaType(), extension: ".pkg"}
}

func concatenated(c *component.Config) (format, error) {
	var delimiters [3]func(*component.FlowFile) ([]byte, error)
	for i, name := range []string{"Header", "Demarcator", "Footer"} {
		delimiters[i] = delimiter(c, name)
		if c.Known(name) { // a file that is not mounted is found out at the start
			if _, err := delimiters[i](nil); err != nil {
				return format{}, err
			}
		}
	}
	return format{write: func(w io.Writer, files []*component.FlowFile) (_ []*component.FlowFile, err error) {
		var texts [3][]byte
		for i, delimiter := range delimiters {
			if texts[i], err = delimiter(files[0]); err != nil {
				return nil, err
			}
		}
		return nil, concatenate(w, files, texts[0], texts[1], texts[2])
	}}, nil
}

func concatenate(w io.Writer, files []*component.FlowFile, header, demarcator, footer []byte) error {
	before := header
	for _, f := range files {
		if _, err := w.Write(before); err != nil {
			return err
		}
		if err := copyContent(w, f); err != nil {
			return err
		}
		before = demarcator
	}
	_, err := w.Write(footer)
	return err
}

// delimiter reads a file anew for each bin, so that a change to it takes effect.
func delimiter(c *component.Config, name string) func(*component.FlowFile) ([]byte, error) {
	template, isPath := c.Expression(name), c.Text("Delimiter Strategy") == "Filename"
	return func(f *component.FlowFile) ([]byte, error) {
		if template == nil {
			return nil, nil
		}
		text, err := template.Eval(f)
		data := []byte(text)
		if err == nil && isPath {
			data, err = component.Resource{Kind: component.File, Value: text}.Read(context.Background())
		}
		if err != nil {
			return nil, fmt.Errorf("property %q: %w", name, err)
		}
		return data, nil
	}
}
