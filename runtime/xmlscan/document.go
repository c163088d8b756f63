package xmlscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A Document is a scanner for those who copy or query XML. It keeps prefixes, the declarations of namespaces,
// comments and instructions, and requires exactly one root element.
type Document struct {
	*Scanner
	allowDTD, rooted bool
}

// OpenDocument is [Open] for a Document. A DOCTYPE is passed over if it is allowed, and an error if not.
func OpenDocument(source io.Reader, allowDTD bool) (*Document, error) {
	s, err := Open(source)
	if err != nil {
		return nil, err
	}
	s.verbatim = true
	return &Document{Scanner: s, allowDTD: allowDTD}, nil
}

// Next is [Scanner.Next], and also gives each Comment and Instruction.
func (d *Document) Next() (Kind, error) {
	for {
		kind, err := d.Scanner.Next()
		switch {
		case errors.Is(err, io.EOF) && !d.rooted:
			return 0, errors.New("the content has no root element, and an XML document has one")
		case kind == Start && d.Depth() == 1 && d.rooted:
			return 0, fmt.Errorf("line %d: a second root element starts, and an XML document has one", d.Line())
		case kind == Start:
			d.rooted = true
		case kind == doctype && !d.allowDTD:
			return 0, errors.New("the document has a DOCTYPE, which is not allowed")
		case kind == doctype, kind == Instruction && string(d.Name) == "xml":
			continue
		}
		return kind, err
	}
}

// aside finishes a comment, an instruction or a DOCTYPE, given its token. Only a Document sees them.
func (s *Scanner) aside(kind Kind, token []byte) (_ Kind, err error) {
	switch {
	case !s.verbatim:
		return 0, nil
	case kind == Comment:
		s.Text, err = s.unescape(token[len("<!--"):len(token)-len("-->")], "\r")
	case kind == Instruction:
		end, _ := nameEnd(token, len("<?"))
		s.Name = token[len("<?"):end]
		s.Text, err = s.unescape(bytes.TrimSuffix(token[skipSpace(token, end):], []byte("?>")), "\r")
	}
	return kind, err
}

// IsDeclaration reports whether an attribute's whole name is that of a namespace's declaration.
func IsDeclaration[T string | []byte](name T) bool {
	return string(name) == "xmlns" || len(name) > len("xmlns:") && string(name[:len("xmlns:")]) == "xmlns:"
}
