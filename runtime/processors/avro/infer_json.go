package avro

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"millrace.dev/millrace/runtime/jsonpath"
)

// maxFields bounds a record's fields, which keys that are really data would multiply.
const maxFields = 100_000

// inferJSON returns the shape of the first values of a stream. An array is one
// value, and is read to its end, an element at a time.
func inferJSON(source io.Reader, values int) (*shape, error) {
	var root shape
	decoder := jsontext.NewDecoder(source, jsontext.AllowDuplicateNames(true))
	for n := 1; n <= max(values, 1); n++ {
		var err error
		if decoder.PeekKind() == '[' {
			items := &root.branch("array").items
			for _, err = decoder.ReadToken(); err == nil && decoder.PeekKind() != ']'; {
				err = items.observeNext(decoder)
			}
			if err == nil {
				_, err = decoder.ReadToken()
			}
		} else if err = root.observeNext(decoder); errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("JSON value %d: %w", n, err)
		}
		if kinds := root.widened(); len(kinds) > 1 {
			return nil, fmt.Errorf("JSON value %d is of type %s, and those before it of type %s", n, kinds[1].kind, kinds[0].kind)
		}
	}
	if len(root.branches) == 0 {
		return nil, errors.New("the content is empty")
	}
	return &root, nil
}

func (s *shape) observeNext(decoder *jsontext.Decoder) error {
	text, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	value, err := jsonpath.ParseBytes(text)
	if err != nil {
		return err
	}
	return s.observe(value)
}

func (s *shape) observe(v jsonpath.Value) error {
	switch v.Kind() {
	case jsonpath.Object:
		return s.branch("record").observeRecord(v)
	case jsonpath.Array:
		items := &s.branch("array").items
		for _, item := range v.Children() {
			if err := items.observe(item); err != nil {
				return err
			}
		}
	case jsonpath.Number:
		return s.observeNumber(v.Raw())
	case jsonpath.String:
		s.branch("string")
	case jsonpath.Boolean:
		s.branch("boolean")
	default:
		s.branch("null")
	}
	return nil
}

func (s *shape) observeNumber(text string) error {
	if strings.ContainsAny(text, ".eE") {
		s.branch("double")
		return nil
	}
	switch n, err := strconv.ParseInt(text, 10, 64); {
	case err != nil:
		return fmt.Errorf("%.40s is too large for Avro's long; put it in quotes", text)
	case n < math.MinInt32 || n > math.MaxInt32:
		long := s.branch("long")
		long.exact = long.exact || roundsAsDouble(n)
	default:
		s.branch("int")
	}
	return nil
}

func roundsAsDouble(n int64) bool { return n > 1<<53 || n < -1<<53 }

func (b *branch) observeRecord(v jsonpath.Value) error {
	if b.seen++; b.byName == nil {
		b.byName = map[string]*field{}
	}
	for key, value := range v.Children() {
		f := b.byName[key]
		if f == nil {
			if !validName(key) {
				return fmt.Errorf("the key %.80q cannot name a field: %s", key, namingRule)
			}
			if len(b.fields) == maxFields {
				return fmt.Errorf("objects have more than %d different keys", maxFields)
			}
			f = &field{name: strings.Clone(key), example: string(value.AppendJSON(nil))}
			b.fields, b.byName[f.name] = append(b.fields, f), f
		}
		if f.last != b.seen {
			f.seen, f.last = f.seen+1, b.seen
		}
		if err := f.observe(value); err != nil {
			return fmt.Errorf("in %s: %w", key, err)
		}
	}
	return nil
}
