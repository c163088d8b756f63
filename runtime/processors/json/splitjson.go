package json

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/jsonpath"
)

// SplitJSON makes a FlowFile of each element of a JSON array.
var SplitJSON = &component.Definition{
	Type: "org.apache.nifi.processors.standard.SplitJson",
	Summary: "Makes a FlowFile of each element of the array that a JSON path gives. " +
		"Content of any size streams if the path is only single keys, single indexes and wildcards.",
	Properties: []component.Property{
		{
			Name: "JsonPath Expression", Required: true, Validate: validPath,
			Description: "A JSON path that names an array, such as $.orders, or that has many matches, such as $.orders[*].id.",
		},
		nullRepresentation,
		maxStringLength,
	},
	Relationships: []component.Relationship{
		{Name: "split", Description: "The elements. A string loses its quotes."},
		{Name: "original", Description: "FlowFiles that were split."},
		{Name: "failure", Description: "FlowFiles that are not one JSON document, or in which the path gives no array."},
	},
	Attributes: map[string]string{
		"fragment.identifier":       "The same for all the elements of one FlowFile, and for the original.",
		"fragment.index":            "The element's position, from 0.",
		"fragment.count":            "The number of elements, also on the original.",
		"segment.original.filename": "The original's filename.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &splitter{newReading(c), component.Parsed(c, "JsonPath Expression", jsonpath.Compile), c.Host}, nil
	},
}

// streamAbove is the size past which content is streamed rather than loaded.
const streamAbove = 4 << 20

type splitter struct {
	reading
	path *jsonpath.Path
	host *component.Host
}

// An array visits the elements that are to be split out, each time it is called.
type array func(visit func(jsonpath.Value) error) error

func (p *splitter) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	each, source, err := p.open(f.Content)
	if err != nil {
		return err
	}
	// Counting also finds every fault in the content, before any piece is let go.
	count := 0
	if err := each(func(v jsonpath.Value) error { count++; return p.checkStrings(v) }); err != nil {
		return fmt.Errorf("splitting at %s: %w", p.path, err)
	}
	shared := p.host.Fragment(f, count)
	index := 0
	err = each(func(v jsonpath.Value) error {
		piece := shared.Child()
		piece.Content = p.content(v, source)
		piece.Set("fragment.index", strconv.Itoa(index))
		index++
		s.Transfer(piece, "split")
		return s.Publish()
	})
	if err != nil {
		return component.Retry(err)
	}
	s.Transfer(f, "original")
	return nil
}

// open returns the content's array, and the content to which its offsets refer.
func (p *splitter) open(content component.Content) (array, component.Content, error) {
	if content.Size() > streamAbove && p.path.Streams() {
		return func(visit func(jsonpath.Value) error) error { return p.path.Stream(content.Reader(), visit) }, content, nil
	}
	d, err := p.load(content, &jsonpath.Group{}, nil)
	if next := bytes.TrimSpace(d.trailer); len(next) > 0 && (next[0] == '[' || next[0] == '{') {
		err = jsonpath.ErrSeveralDocuments
	}
	return func(visit func(jsonpath.Value) error) error {
		err := p.path.Each(d.root, visit)
		if errors.Is(err, jsonpath.ErrNotFound) || errors.Is(err, jsonpath.ErrNotArray) {
			return err
		}
		return component.Retry(err)
	}, d.source, err
}
