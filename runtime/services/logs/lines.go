// Package logs has the record readers for lines of logs: Grok and syslog. Each
// makes records of text in a schema of its own, which a given schema then converts.
package logs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// maxMessage bounds a line, and the lines of one record.
const maxMessage = 64 << 20

const rawField = "_raw"

// lines is what the readers have in common.
type lines struct {
	schema  *record.Schema
	scanner *bufio.Scanner
	number  int
	arena   record.Arena
	record  record.Record
}

func newLines(schema *record.Schema, content component.Content, charset encoding.Encoding) lines {
	decoder := unicode.BOMOverride(charset.NewDecoder())
	// A stream's buffers cost more than the reading of a message or two.
	const small = 1024
	var text io.Reader
	if content.Size() <= small {
		data, err := content.Bytes()
		if decoded, _, decodeErr := transform.Bytes(decoder, data); err == nil && decodeErr == nil {
			text = bytes.NewReader(decoded)
		}
	}
	if text == nil {
		text = transform.NewReader(content.Reader(), decoder)
	}
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, 0, min(content.Size()+1, 4*small)), maxMessage)
	return lines{schema: schema, scanner: scanner}
}

func (l *lines) Schema() *record.Schema { return l.schema }
func (l *lines) Close()                 {}

// next returns a line without its end, or [io.EOF].
func (l *lines) next() (string, error) {
	l.number++
	switch more, err := l.scanner.Scan(), l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return "", fmt.Errorf("line %d is longer than %d MB", l.number, maxMessage>>20)
	case err != nil:
		return "", err
	case !more:
		return "", io.EOF
	}
	return l.arena.Text(l.scanner.Bytes()), nil
}

// textOrNull reads empty text as a null.
func textOrNull(text string) record.Value {
	if text == "" {
		return record.NullValue()
	}
	return record.StringValue(text)
}
