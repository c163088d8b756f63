package logs

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

// A grokReader is always one line ahead, since a record ends where the next starts.
type grokReader struct {
	lines
	service *grokReaders

	line     string
	matched  bool
	captured []record.Value
	err      error
}

func (r *grokReader) advance() {
	clear(r.captured)
	if r.line, r.err = r.next(); r.err != nil {
		r.matched = false
		return
	}
	for i, expression := range r.service.expressions {
		var err error
		r.matched, err = expression.Find(r.line, func(capture int, text string) {
			switch v := &r.captured[r.service.positions[i][capture]]; v.Kind() {
			case record.Null:
				*v = record.StringValue(text)
			case record.String:
				*v = record.ArrayValue([]record.Value{*v, record.StringValue(text)})
			default:
				*v = record.ArrayValue(append(v.Elements(), record.StringValue(text)))
			}
		})
		if err != nil {
			r.err = fmt.Errorf("line %d: %w", r.number, err)
		}
		if r.matched || err != nil {
			return
		}
	}
}

func (r *grokReader) Read() (*record.Record, error) {
	before, _ := r.unmatched(false)
	if errors.Is(r.err, io.EOF) && !java.IsBlank(before) {
		return nil, errors.New("no line matches the Grok expression; correct it, or choose another No Match Behavior")
	}
	if r.err != nil {
		return nil, r.err
	}
	values := r.record.Reset(r.schema)
	copy(values, r.captured)
	raw := r.line
	if before != "" {
		raw = before[1:] + "\n" + raw
	}
	r.advance()
	after, trace := r.unmatched(true)
	values[len(values)-2], values[len(values)-1] = textOrNull(strings.TrimPrefix(trace, "\n")), record.StringValue(raw+after+trace)
	for i := len(values) - 3; i >= 0 && after != ""; i-- {
		if values[i].Kind() == record.String && r.service.outer.Index(r.schema.Fields[i].Name) >= 0 {
			values[i], after = record.StringValue(values[i].Text()+after), ""
		}
	}
	return &r.record, nil
}

// unmatched goes on to the next line that starts a record. It returns the lines
// on the way that are to be kept, each after a line break.
func (r *grokReader) unmatched(findTrace bool) (plain, trace string) {
	var kept, traced strings.Builder
	for inTrace := false; r.err == nil && r.service.noMatch != rawLine; r.advance() {
		inTrace = inTrace && traceLine().MatchString(r.line) || findTrace && !r.matched && startsTrace(r.line)
		switch {
		case inTrace:
			traced.WriteString("\n" + r.line)
		case r.matched:
			return kept.String(), traced.String()
		case r.service.noMatch == appendLine:
			kept.WriteString("\n" + r.line)
		}
		if kept.Len()+traced.Len() > maxMessage {
			r.err = fmt.Errorf("line %d: more than %d MB of lines match no Grok expression", r.number, maxMessage>>20)
			break
		}
	}
	return kept.String(), traced.String()
}

// startsTrace reports whether a line's first word names a Java exception.
func startsTrace(line string) bool {
	word, _, more := strings.Cut(line, " ")
	return more && (strings.HasSuffix(word, "Exception:") || strings.HasSuffix(word, "Error:"))
}

var traceLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s+(at |\[CIRCULAR REFERENCE:|\.\.\. \d+ )|^\s*(Caused by|Suppressed): `)
})
