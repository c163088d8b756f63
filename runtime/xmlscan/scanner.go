// Package xmlscan pulls tags and text from XML without allocating for them,
// which makes it several times as fast as encoding/xml on data. It checks that
// tags balance, drops comments, instructions and the prefixes of names, and
// knows only XML's own five entities. It never reads or expands a DTD, so a
// document cannot make it open a file or grow without bound. A [Document]
// keeps what the plain scanner drops.
package xmlscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// MaxDepth is how deep elements may nest.
	MaxDepth = 1000
	// MaxToken is the longest tag, comment or run of text.
	MaxToken = 64 << 20
)

// Kind says what the scanner has found.
type Kind uint8

// An empty element gives a Start and an End. One run of text may give several Texts.
const (
	Start Kind = iota + 1
	End
	Text
	// Only a [Document] gives a Comment, in Text, or an Instruction, in Name and Text.
	Comment
	Instruction
	doctype
)

// An Attribute has a name without its prefix, and a value without escapes.
type Attribute struct{ Name, Value []byte }

// A Scanner reads UTF-8. Its fields last until the next call of Next.
type Scanner struct {
	// Name is that of a Start or an End, without its prefix.
	Name []byte
	// Attributes are those of a Start, without the declarations of namespaces.
	Attributes []Attribute
	// Text is that of a Text.
	Text []byte

	source io.Reader
	// verbatim keeps what a [Document] needs.
	verbatim bool
	// rest is the part of buffer that has been read and not yet scanned.
	buffer, rest []byte
	ended        bool
	// lines counts those before buffer.
	lines int
	// open holds the names of the open elements, which start at starts.
	open      []byte
	starts    []int
	empty     bool
	unescaped []byte
}

var errShort = errors.New("the document ends too soon")

// New returns a scanner of source.
func New(source io.Reader) *Scanner { return &Scanner{source: source} }

// Depth returns the number of open elements.
func (s *Scanner) Depth() int { return len(s.starts) }

// Line returns the line that has been reached. It is meant for messages.
func (s *Scanner) Line() int {
	return 1 + s.lines + bytes.Count(s.buffer[:len(s.buffer)-len(s.rest)], []byte{'\n'})
}

// Next finds the next token. It returns [io.EOF] at the end of a whole document.
func (s *Scanner) Next() (Kind, error) {
	if s.empty {
		s.empty = false
		s.pop()
		return End, nil
	}
	for {
		s.unescaped = s.unescaped[:0]
		kind, size, err := s.scan(s.rest)
		switch {
		case err == nil:
			if s.rest = s.rest[size:]; kind != 0 {
				return kind, nil
			}
		case errors.Is(err, errShort) && !s.ended:
			if err := s.fill(); err != nil {
				return 0, err
			}
		case len(s.rest) == 0 && s.Depth() == 0:
			return 0, io.EOF
		default:
			return 0, fmt.Errorf("line %d: %w", s.Line(), err)
		}
	}
}

func (s *Scanner) fill() error {
	if len(s.rest) > MaxToken {
		return fmt.Errorf("line %d: a tag or a text is longer than %d MB", s.Line(), MaxToken>>20)
	}
	s.lines = s.Line() - 1
	kept := copy(s.buffer, s.rest)
	// The buffer starts small, for small documents, and doubles for a long token.
	s.buffer = slices.Grow(s.buffer[:kept], max(kept, min(4*cap(s.buffer), 32<<10), 2<<10))
	var err error
	for len(s.buffer) < cap(s.buffer) && err == nil {
		var n int
		n, err = s.source.Read(s.buffer[len(s.buffer):cap(s.buffer)])
		s.buffer = s.buffer[:len(s.buffer)+n]
	}
	if s.rest, s.ended = s.buffer, errors.Is(err, io.EOF); s.ended {
		return nil
	}
	return err
}

// scan reads one token from the start of data. Its kind is 0 if it is dropped.
func (s *Scanner) scan(data []byte) (kind Kind, size int, err error) {
	switch {
	case len(data) == 0 || len(data) < len("<![CDATA[") && !s.ended:
		return 0, 0, errShort
	case data[0] != '<':
		return s.text(data)
	case len(data) == 1:
		return 0, 0, errShort
	case data[1] == '/':
		return s.endTag(data)
	case data[1] == '?':
		kind = Instruction
		size, err = through(data, "?>")
	case data[1] != '!':
		return s.startTag(data)
	case bytes.HasPrefix(data, []byte("<!--")):
		size, err = through(data[4:], "-->")
		kind, size = Comment, size+4
	case bytes.HasPrefix(data, []byte("<![CDATA[")) && s.Depth() > 0:
		if size, err = through(data, "]]>"); err == nil {
			s.Text, err = s.unescape(data[9:size-3], "\r")
		}
		kind = Text
	case s.Depth() > 0:
		err = errors.New("a <! starts neither a comment nor CDATA")
	case bytes.HasPrefix(data, []byte("<!DOCTYPE")):
		kind = doctype
		size, err = declaration(data)
	default:
		err = fmt.Errorf("the text %.40q is outside every element", data)
	}
	if kind > Text && err == nil {
		kind, err = s.aside(kind, data[:size])
	}
	return kind, size, err
}

func through(data []byte, end string) (int, error) {
	if at := bytes.Index(data, []byte(end)); at >= 0 {
		return at + len(end), nil
	}
	return 0, errShort
}

// declaration returns the size of a DOCTYPE, with all that it holds.
func declaration(data []byte) (int, error) {
	depth := 0
	for i := 0; i < len(data); i++ {
		end := ""
		switch c := data[i]; {
		case c == '"' || c == '\'':
			end = string(c)
		case bytes.HasPrefix(data[i:], []byte("<!--")):
			end = "-->"
		case c == '<':
			depth++
		case c == '>':
			if depth--; depth == 0 {
				return i + 1, nil
			}
		}
		size, err := through(data[i+1:], end)
		if err != nil {
			return 0, err
		}
		i += size
	}
	return 0, errShort
}

func (s *Scanner) text(data []byte) (kind Kind, size int, err error) {
	if size = bytes.IndexByte(data, '<'); size < 0 {
		if size = len(data); !s.ended {
			return 0, 0, errShort
		}
	}
	if s.Depth() > 0 {
		s.Text, err = s.unescape(data[:size], "&\r")
		return Text, size, err
	}
	if stray := bytes.Trim(data[:size], "\uFEFF \t\r\n"); len(stray) > 0 {
		return 0, 0, fmt.Errorf("the text %.40q is outside every element", stray)
	}
	return 0, size, nil
}
