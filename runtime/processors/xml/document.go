// Package xml holds the processors that work on XML documents. None of them
// expands an entity that a document declares, or opens anything that it names.
package xml

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/xmlscan"
)

const (
	declaration = `<?xml version="1.0" encoding="UTF-8"?>`
	// maxDocument is the most that is made into a tree, which takes ten times as much.
	maxDocument = 64 << 20
)

func newDecoder(content component.Content) *xml.Decoder {
	d := xml.NewDecoder(transform.NewReader(content.Reader(), unicode.BOMOverride(transform.Nop)))
	d.CharsetReader = func(name string, r io.Reader) (io.Reader, error) {
		// A declaration that could be read is no longer in UTF-16, whatever it says.
		if strings.HasPrefix(strings.ToLower(name), "utf") {
			return r, nil
		}
		charset, err := java.Charset(name)
		if err != nil {
			return nil, err
		}
		return charset.NewDecoder().Reader(r), nil
	}
	return d
}

// verify checks that content is one document, and counts its elements at a
// depth, where the root is at 0.
func verify(content component.Content, at int, allowDTD bool) (count int, err error) {
	depth, roots := 0, 0
	for d := newDecoder(content); ; {
		token, err := d.Token()
		switch token.(type) {
		case xml.StartElement:
			if depth == 0 {
				roots++
			}
			if depth == at {
				count++
			}
			depth++
		case xml.EndElement:
			depth--
		case xml.Directive:
			if !allowDTD {
				return 0, errors.New("the document has a DOCTYPE, which is not allowed")
			}
		}
		switch {
		case depth > xmlscan.MaxDepth:
			return 0, fmt.Errorf("the document nests more than %d levels deep", xmlscan.MaxDepth)
		case errors.Is(err, io.EOF) && roots != 1:
			return 0, fmt.Errorf("the content has %d root elements, and an XML document has one", roots)
		case errors.Is(err, io.EOF):
			return count, nil
		case err != nil:
			return 0, err
		}
	}
}
