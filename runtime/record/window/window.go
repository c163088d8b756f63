// Package window lets the parser of a text format work on a plain string, however
// large the content is.
//
// The parser takes whole records from [Window.Text]. When one runs off the end,
// it calls [Window.Slide] and parses that record again. The text is always valid
// UTF-8, without a byte-order mark.
package window

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

const (
	block = 128 << 10
	// MaxRecord is the size of the largest record.
	MaxRecord = component.MaxInMemory
	// maxPart is as far as a part is searched for its end.
	maxPart = 4 << 20
	mark    = "\ufeff"
)

// ErrCharset is wrapped by the error for a byte that is no part of a character.
var ErrCharset = errors.New("is not UTF-8; the content is in another character set, or is not text")

// partBlock is about the size of a part. Smaller ones spend more on taking turns.
var partBlock int64 = 512 << 10

// A Window is the part of some content that is in memory.
type Window struct {
	Text string
	// Last reports that Text reaches the end of the content.
	Last bool
	// Transient lets Slide overwrite the text, for a pass that keeps none of it.
	Transient bool

	source io.Reader
	size   int64
	buffer []byte
	lines  int
}

// Open returns a window on the start of content. A byte-order mark overrides charset.
func Open(content component.Content, charset encoding.Encoding) (*Window, error) {
	start, err := content.Slice(0, min(content.Size(), int64(len(mark)))).Bytes()
	if err != nil {
		return nil, err
	}
	w := &Window{}
	if string(start) == mark {
		content = content.Slice(int64(len(mark)), content.Size()-int64(len(mark)))
	} else if charset != unicode.UTF8 || bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff}) {
		w.source = transform.NewReader(content.Reader(), unicode.BOMOverride(charset.NewDecoder()))
	}
	if blob, _ := content.Stored(); blob == nil && w.source == nil {
		data, _ := content.Bytes()
		w.Text, w.Last = record.View(data), true
		return w, w.check()
	}
	if w.size = content.Size(); w.source == nil {
		w.source = content.Reader()
	}
	return w, w.Slide(0)
}

// Slide drops the text before from, and reads more after the rest.
func (w *Window) Slide(from int) error {
	w.lines = w.Line(from) - 1
	return w.slide(from, block)
}

// slide does not count lines, which parts have no use for.
func (w *Window) slide(from int, block int64) error {
	kept := w.buffer[from:]
	if len(kept) >= MaxRecord {
		return fmt.Errorf("line %d: the record is over %d MB; look there for a quote or a bracket that is not closed", w.lines+1, MaxRecord>>20)
	}
	// Reading whole blocks keeps in step with the store's, so none is read twice.
	size := len(kept) + max(len(kept), int(min(block, w.size+utf8.UTFMax)))
	if !w.Transient || cap(w.buffer) < size {
		w.buffer = slices.Grow([]byte(nil), size)
	}
	w.buffer = w.buffer[:size]
	n, err := io.ReadFull(w.source, w.buffer[copy(w.buffer, kept):])
	if w.Last = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !w.Last {
		return err
	}
	w.buffer = w.buffer[:len(kept)+n]
	if w.Text = record.View(w.buffer); !w.Last {
		// The last character may be cut short, so it waits for the next slide.
		end := len(w.Text) - 1
		for end > max(0, len(w.Text)-utf8.UTFMax) && !utf8.RuneStart(w.Text[end]) {
			end--
		}
		w.Text = w.Text[:end]
	}
	return w.check()
}

func (w *Window) check() error {
	if utf8.ValidString(w.Text) {
		return nil
	}
	for i, r := range w.Text {
		if r == utf8.RuneError && !strings.HasPrefix(w.Text[i:], "\ufffd") {
			return fmt.Errorf("line %d: the byte 0x%02X %w", w.Line(i), w.Text[i], ErrCharset)
		}
	}
	return nil
}

// Line returns the number of the line that holds Text[at].
func (w *Window) Line(at int) int { return w.lines + strings.Count(w.Text[:at], "\n") + 1 }

// Parts cuts the text, from a position on, into pieces, and has part make a part of
// each. boundary returns the last place in some text, which starts with a record,
// where one probably ends, or 0. The parts use the window up.
func (w *Window) Parts(from int, boundary func(text string) int, part func(text string, last bool) record.Part) record.Parts {
	ended, size := false, partBlock
	if runtime.GOMAXPROCS(0) > 4 {
		size /= 2 // more are in memory at once
	}
	return func() (record.Part, error) {
		for !ended {
			if ended = w.Last; ended {
				return part(w.Text[from:], true), nil
			}
			if len(w.Text)-from > maxPart {
				return nil, record.ErrWhole
			}
			if err := w.slide(from, size); err != nil {
				return nil, err
			}
			if from = 0; !w.Last {
				from = boundary(w.Text)
			}
			if from > 0 {
				return part(w.Text[:from], false), nil
			}
		}
		return nil, io.EOF
	}
}
