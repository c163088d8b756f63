package xmlscan

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

func (s *Scanner) startTag(data []byte) (Kind, int, error) {
	at, colon := s.nameAt(data, 1)
	name := data[1:at]
	if len(name) == 0 {
		return 0, 0, errors.New("a < starts no tag; in text, write it as &lt;")
	}
	s.Name, s.Attributes = data[colon:at], s.Attributes[:0]
	for {
		switch at = skipSpace(data, at); {
		case at == len(data) || data[at] == '/' && at+1 == len(data):
			return 0, 0, errShort
		case data[at] == '/' && data[at+1] == '>':
			s.empty = true
			return Start, at + 2, s.push(name)
		case data[at] == '>':
			return Start, at + 1, s.push(name)
		}
		var err error
		if at, err = s.attribute(data, at); err != nil {
			return 0, 0, err
		}
	}
}

// attribute reads the attribute at start, and returns where it ends.
func (s *Scanner) attribute(data []byte, start int) (int, error) {
	end, colon := s.nameAt(data, start)
	equals := skipSpace(data, end)
	quote := skipSpace(data, equals+1)
	switch {
	case quote >= len(data):
		return 0, errShort
	case end == start || data[equals] != '=' || data[quote] != '"' && data[quote] != '\'':
		return 0, fmt.Errorf(`an attribute of <%.40s> is not written as name="value"`, s.Name)
	}
	size := bytes.IndexByte(data[quote+1:], data[quote])
	if size < 0 {
		return 0, errShort
	}
	value, err := s.unescape(data[quote+1:][:size], "&\r\n\t")
	if s.verbatim || !IsDeclaration(data[start:end]) {
		s.Attributes = append(s.Attributes, Attribute{data[colon:end], value})
	}
	return quote + size + 2, err
}

func (s *Scanner) endTag(data []byte) (Kind, int, error) {
	end, colon := s.nameAt(data, 2)
	last := skipSpace(data, end)
	switch {
	case last == len(data):
		return 0, 0, errShort
	case s.Depth() == 0:
		return 0, 0, fmt.Errorf("</%.40s> closes nothing", data[2:end])
	case data[last] != '>' || !bytes.Equal(data[2:end], s.innermost()):
		return 0, 0, fmt.Errorf("<%.40s> is closed by </%.40s>", s.innermost(), data[2:end])
	}
	s.Name = data[colon:end]
	s.pop()
	return End, last + 1, nil
}

func (s *Scanner) innermost() []byte { return s.open[s.starts[len(s.starts)-1]:] }

func (s *Scanner) push(name []byte) error {
	if s.Depth() == MaxDepth {
		return fmt.Errorf("elements nest more than %d deep", MaxDepth)
	}
	s.starts, s.open = append(s.starts, len(s.open)), append(s.open, name...)
	return nil
}

func (s *Scanner) pop() {
	last := len(s.starts) - 1
	s.open, s.starts = s.open[:s.starts[last]], s.starts[:last]
}

// nameAt returns where the name at start ends, and where the part of it that the scanner gives starts.
func (s *Scanner) nameAt(data []byte, start int) (end, given int) {
	if end, given = nameEnd(data, start); s.verbatim {
		given = start
	}
	return end, given
}

// nameEnd returns where the name at start ends, and where it starts without its prefix.
func nameEnd(data []byte, start int) (end, local int) {
	for end, local = start, start; end < len(data); end++ {
		switch c := data[end]; {
		case 'a' <= c|0x20 && c|0x20 <= 'z', c >= utf8.RuneSelf, c == '_', '0' <= c && c <= '9', c == '-', c == '.':
		case c == ':':
			local = end + 1
		default:
			return end, local
		}
	}
	return end, local
}

func skipSpace(data []byte, at int) int {
	for at < len(data) && (data[at] == ' ' || data[at] == '\n' || data[at] == '\t' || data[at] == '\r') {
		at++
	}
	return at
}

// unescape resolves those of &, CR, LF and tab that special lists. Line ends
// become LF, or a space where LF itself is special, as in an attribute.
func (s *Scanner) unescape(text []byte, special string) ([]byte, error) {
	plain := true
	for _, c := range text {
		if c == '&' || c < ' ' || c >= utf8.RuneSelf {
			plain = false
			break
		}
	}
	if plain {
		return text, nil
	}
	if !utf8.Valid(text) {
		return nil, errors.New(`the text is not UTF-8; name its encoding, as in <?xml version="1.0" encoding="ISO-8859-1"?>`)
	}
	if s.verbatim && slices.ContainsFunc(text, isControl) {
		return nil, errors.New("the text has a control character, which XML does not allow")
	}
	start := len(s.unescaped)
	for at := bytes.IndexAny(text, special); at >= 0; at = bytes.IndexAny(text, special) {
		c, size := '\n', 1
		if text[at] == '&' {
			var err error
			if c, size, err = entity(text[at:]); err != nil {
				return nil, err
			}
		} else if special[len(special)-1] == '\t' {
			c = ' '
		}
		if bytes.HasPrefix(text[at:], []byte("\r\n")) {
			size = 2
		}
		s.unescaped, text = utf8.AppendRune(append(s.unescaped, text[:at]...), c), text[at+size:]
	}
	s.unescaped = append(s.unescaped, text...)
	return s.unescaped[start:], nil
}

func isControl(c byte) bool { return c < ' ' && c != '\n' && c != '\r' && c != '\t' }

func entity(text []byte) (c rune, size int, err error) {
	end := bytes.IndexAny(text, "; ")
	if end < 2 || text[end] != ';' {
		return 0, 0, errors.New("an & starts no entity; write it as &amp;")
	}
	switch name := text[1:end]; string(name) {
	case "amp":
		c = '&'
	case "lt":
		c = '<'
	case "gt":
		c = '>'
	case "quot":
		c = '"'
	case "apos":
		c = '\''
	default:
		var code int64
		if digits, ok := bytes.CutPrefix(name, []byte("#x")); ok {
			code, err = strconv.ParseInt(string(digits), 16, 32)
		} else if name[0] == '#' {
			code, err = strconv.ParseInt(string(name[1:]), 10, 32)
		}
		if c = rune(code); err != nil || c == 0 || !utf8.ValidRune(c) {
			return 0, 0, fmt.Errorf("the entity &%.40s; is not one of XML's own, and those of a DTD are never expanded", name)
		}
	}
	return c, end + 1, nil
}
