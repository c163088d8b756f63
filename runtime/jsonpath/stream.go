package jsonpath

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrSeveralDocuments means that another array or object follows the document.
var ErrSeveralDocuments = errors.New("the content holds more than one JSON document; " +
	"if it has one on each line, split it into lines first")

// Streams reports whether [Path.Stream] can follow the path: it is single keys
// and indexes, and then nothing or a wildcard with no filter or function after it.
func (p *Path) Streams() bool {
	_, rest := p.plainPrefix()
	return len(rest) == 0 || rest[0].kind == wildcard &&
		!slices.ContainsFunc(rest, func(s step) bool { return s.kind == byFilter || s.kind == call })
}

// plainPrefix cuts the steps before the first that is not one key or index.
func (p *Path) plainPrefix() (plain, rest []step) {
	n := 0
	for n < len(p.steps) && p.steps[n].isPlain() {
		n++
	}
	return p.steps[:n], p.steps[n:]
}

// Stream is [Path.Each] for a document too large to hold, and a path for which
// [Path.Streams] holds. It keeps one element in memory, and a value is valid
// only until visit returns. A fault in the document is found when it is reached.
func (p *Path) Stream(r io.Reader, visit func(Value) error) error {
	const bufferSize = 256 << 10
	buffered := bufio.NewReaderSize(r, bufferSize)
	s := stream{walk: walk{scope: &scope{}, emit: visit}}
	if start, _ := buffered.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		return errByteOrderMark
	}
	s.Decoder = jsontext.NewDecoder(buffered, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := s.descend(p.plainPrefix())
	if syntax := (*jsontext.SyntacticError)(nil); errors.As(err, &syntax) {
		return fmt.Errorf("not valid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	if err != nil {
		return err
	}
	if next := s.PeekKind(); next == '[' || next == '{' {
		return ErrSeveralDocuments
	}
	return nil
}

type stream struct {
	*jsontext.Decoder
	walk
}

// descend reads the next value, following the plain steps into it.
func (s *stream) descend(plain, rest []step) error {
	token, err := s.ReadToken()
	if err != nil {
		return err
	}
	kind := Value{raw: string(rune(token.Kind()))}.Kind()
	switch {
	case len(plain) == 0 && len(rest) == 0 && kind != Array:
		return notArray(kind)
	case len(plain) == 0 && kind < Array:
		return nil
	case len(plain) == 0:
		return s.eachChild(kind, func(string, int) error { return s.element(rest[min(1, len(rest)):]) })
	case kind < Array:
		return ErrNotFound
	}
	wanted, found := newBranch(plain[0]), false
	err = s.eachChild(kind, func(key string, index int) error {
		if key != wanted.key || index != wanted.index {
			return s.SkipValue()
		}
		if found {
			return fmt.Errorf("the key %q occurs twice, so the path is ambiguous", key)
		}
		found = true
		return s.descend(plain[1:], rest)
	})
	// As in a walk, an index past the end only leaves a wildcard with no matches.
	if err == nil && !found && (kind == Object || wanted.index < 0 || len(rest) == 0) {
		return ErrNotFound
	}
	return err
}

// eachChild reads the rest of a container. read has to consume one value, whose
// index is -1 in an object.
func (s *stream) eachChild(kind Kind, read func(key string, index int) error) error {
	for index := -1; s.PeekKind() != ']' && s.PeekKind() != '}'; {
		key := ""
		if kind == Array {
			index++
		} else if name, err := s.ReadToken(); err == nil {
			key = name.String()
		} else {
			return err
		}
		if err := read(key, index); err != nil {
			return err
		}
	}
	_, err := s.ReadToken()
	return err
}

// element reads one whole value, and applies steps to it.
func (s *stream) element(steps []step) error {
	raw, err := s.ReadValue()
	if err != nil {
		return err
	}
	v := Value{view(raw), int(s.InputOffset()) - len(raw)}
	if len(raw) > MaxDepth {
		if _, err := Parse(v.raw); err != nil {
			return err
		}
	}
	return s.follow(steps, v)
}
