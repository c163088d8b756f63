// Package xml has the record reader and writer for XML.
//
// The reader holds one record's elements at a time. An element's attributes,
// children and own text are its fields, and children of one name are an array.
package xml

import (
	"errors"
	"fmt"
	"io"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/xmlscan"
)

// maxRecord bounds the memory of one record: its text, and elementSize for each element.
const maxRecord, elementSize = 256 << 20, 64

// An element, or an attribute, is part of a tree that is laid out in document order.
type element struct {
	name, text string
	// size counts the element and all within it, so its next sibling is that far on.
	size int
	// attribute is an attribute's name without the Attribute Prefix.
	attribute string
}

// A tree is an element followed by all that is within it.
type tree []element

// children yields the attributes and the elements directly within the root.
func (t tree) children(yield func(tree) bool) {
	for at := 1; at < len(t) && yield(t[at:at+t[at].size]); {
		at += t[at].size
	}
}

// A document streams the elements that are records.
type document struct {
	settings
	scanner  *xmlscan.Scanner
	elements tree
	// text holds what has been read of the open elements.
	text    []byte
	arena   record.Arena
	size    int
	started bool
	// records counts those that have been read, and again has the latest come once more.
	records int
	again   bool
}

// settings are the reader's properties, as they are for one FlowFile.
type settings struct {
	array, attributes bool
	prefix, content   string
	formats           *record.Formats
}

func openDocument(content component.Content, s settings) (*document, error) {
	scanner, err := xmlscan.Open(content.Reader())
	if err != nil {
		return nil, err
	}
	return &document{settings: s, scanner: scanner}, nil
}

// next returns the next record, which lasts until the next call, or [io.EOF].
func (d *document) next() (tree, error) {
	if d.again {
		d.again = false
		return d.elements, nil
	}
	for {
		switch kind, err := d.scanner.Next(); {
		case errors.Is(err, io.EOF) && !d.started:
			return nil, errors.New("the content holds no XML element")
		case err != nil:
			return nil, err
		case kind == xmlscan.Start && (!d.array || d.scanner.Depth() > 1):
			d.elements, d.size, d.started, d.records = d.elements[:0], 0, true, d.records+1
			err := d.read()
			return d.elements, err
		case kind == xmlscan.Start:
			d.started = true
		case kind == xmlscan.Text && java.Trim(record.View(d.scanner.Text)) != "":
			return nil, fmt.Errorf("line %d: the text %s is in no record; if the root is the record, set Expect Records as Array to false",
				d.scanner.Line(), java.Excerpt(java.Trim(string(d.scanner.Text))))
		}
	}
}

// read adds the element that has just started.
func (d *document) read() error {
	s, at, textStart := d.scanner, len(d.elements), len(d.text)
	d.elements = append(d.elements, element{name: d.keep(s.Name)})
	for i := 0; d.attributes && i < len(s.Attributes); i++ {
		name := d.keep(s.Attributes[i].Name)
		d.elements = append(d.elements, element{d.prefix + name, d.keep(s.Attributes[i].Value), 1, name})
	}
	for {
		kind, err := s.Next()
		switch {
		case err != nil:
		case d.size+len(d.text) > maxRecord:
			err = fmt.Errorf("line %d: one record takes more than %d MB; if the root holds many, set Expect Records as Array", s.Line(), maxRecord>>20)
		case kind == xmlscan.Start:
			err = d.read()
		case kind == xmlscan.Text:
			d.text = append(d.text, s.Text...)
		default:
			if text := d.text[textStart:]; java.Trim(record.View(text)) != "" {
				d.elements[at].text = d.keep(text)
			}
			d.elements[at].size, d.text = len(d.elements)-at, d.text[:textStart]
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (d *document) keep(text []byte) string {
	d.size += len(text) + elementSize/2
	return d.arena.Text(text)
}
