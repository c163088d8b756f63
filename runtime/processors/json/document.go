package json

import (
	"cmp"
	"errors"
	"fmt"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/jsonpath"
	"millrace.dev/millrace/runtime/record"
)

const (
	toAttribute = "flowfile-attribute"
	toContent   = "flowfile-content"
	nullAsWord  = "the string 'null'"
)

var (
	nullRepresentation = component.Property{
		Name: "Null Value Representation", Required: true, Default: "empty string",
		Choices:     component.OneOf("empty string", nullAsWord),
		Description: "The text that stands for a result which is JSON's null.",
	}
	maxStringLength = component.Property{
		Name: "Max String Length", Required: true, Default: "20 MB", Validate: component.DataSize,
		Description: "A document that holds a longer string goes to failure.",
	}
	validPath = component.Parses("a JSON path", jsonpath.Compile)
)

// A reading holds the settings that the processors with JSON paths share.
type reading struct {
	null      string
	maxString int64
}

func newReading(c *component.Config) reading {
	r := reading{maxString: c.Size(maxStringLength.Name)}
	if c.Text(nullRepresentation.Name) == nullAsWord {
		r.null = "null"
	}
	return r
}

// A document is content that has been read as JSON.
type document struct {
	root jsonpath.Value
	// source is the content to which the offsets of values refer.
	source component.Content
	// trailer is whatever follows root.
	trailer []byte
}

// load also sets the results of paths.
func (r reading) load(content component.Content, paths *jsonpath.Group, results []jsonpath.Value) (document, error) {
	data, err := content.Bytes()
	if err != nil {
		return document{}, err
	}
	root, err := paths.Parse(record.View(data), results)
	switch root.Kind() {
	case jsonpath.Missing:
		return document{}, err
	case jsonpath.Null:
		return document{}, errors.New("the content is only null, which has no paths")
	}
	at, _ := root.Offset()
	return document{root, content, data[at+len(root.Raw()):]}, cmp.Or(r.checkStrings(root), component.Retry(err))
}

func (r reading) checkStrings(v jsonpath.Value) error {
	if int64(len(v.Raw())) > r.maxString {
		if n := v.LongestString(); int64(n) > r.maxString {
			return fmt.Errorf("the JSON holds a string of %d bytes; raise %q to read it", n, maxStringLength.Name)
		}
	}
	return nil
}

// text returns a result as NiFi writes it. It may share the document's memory.
func (r reading) text(v jsonpath.Value) string {
	if v.Kind() == jsonpath.Null {
		return r.null
	}
	return v.Text()
}

// content returns a result's text, as a range of source if it stands there.
func (r reading) content(v jsonpath.Value, source component.Content) component.Content {
	text, written := r.text(v), v.Raw()
	at, inSource := v.Offset()
	if v.Kind() == jsonpath.String {
		at, written = at+1, written[1:len(written)-1]
	}
	if inSource && text == written {
		return source.Slice(int64(at), int64(len(text)))
	}
	return component.ContentOf([]byte(text))
}
