package text

import (
	"bytes"
	"errors"
	"io"

	"millrace.dev/millrace/runtime/component"
)

const windowSize = 128 << 10

// A line is measured in bytes. Its size includes its ending.
type line struct{ size, ending int64 }

func (l line) blank() bool { return l.size == l.ending }

// lineScanner finds lines of any length through a window of fixed size.
type lineScanner struct {
	// text is the last line with its ending, cut to keep bytes.
	text []byte
	keep int
	// err is why the scan ended early, if it did.
	err error

	source io.Reader // nil once it is used up
	window []byte
	// at is the first unread byte of the window. lf and cr are the next of each
	// from there, or the window's end; one that lies before at is out of date.
	at, lf, cr int
}

func scanContent(content component.Content, keep int) *lineScanner {
	if content.Size() > windowSize {
		return scanReader(content.Reader(), windowSize, keep)
	}
	data, err := content.Bytes()
	return &lineScanner{window: data, err: err, keep: keep, lf: -1, cr: -1}
}

func scanReader(source io.Reader, window, keep int) *lineScanner {
	return &lineScanner{source: source, window: make([]byte, 0, window), keep: keep}
}

// next returns the next line, if there is one.
func (s *lineScanner) next() (line, bool) {
	var l line
	s.text = s.text[:0]
	for s.more() {
		end := min(s.find(&s.lf, '\n'), s.find(&s.cr, '\r'))
		if end == len(s.window) {
			l.size += s.take(end)
			continue
		}
		l = line{size: l.size + s.take(end+1), ending: 1}
		if end == s.cr && s.more() && s.window[s.at] == '\n' {
			l = line{size: l.size + s.take(s.at+1), ending: 2}
		}
		break
	}
	return l, l.size > 0 && s.err == nil
}

// more reports whether any byte is unread, and if so has one in the window.
func (s *lineScanner) more() bool {
	for s.at == len(s.window) && s.source != nil {
		n, err := s.source.Read(s.window[:cap(s.window)])
		s.window, s.at, s.lf, s.cr = s.window[:n], 0, -1, -1
		if err != nil {
			s.source = nil
			if !errors.Is(err, io.EOF) {
				s.err = err
			}
		}
	}
	return s.at < len(s.window)
}

func (s *lineScanner) find(next *int, c byte) int {
	if *next < s.at {
		*next = len(s.window)
		if i := bytes.IndexByte(s.window[s.at:], c); i >= 0 {
			*next = s.at + i
		}
	}
	return *next
}

func (s *lineScanner) take(end int) int64 {
	part := s.window[s.at:end]
	s.text = append(s.text, part[:min(len(part), s.keep-len(s.text))]...)
	s.at = end
	return int64(len(part))
}
