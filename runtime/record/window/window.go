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
	"math/bits"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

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
	// divideAbove is the size from which a second goroutine pays.
	divideAbove = 4 << 20
	mark        = "\ufeff"
)

// A Window is the part of some content that is in memory.
type Window struct {
	Text string
	// Last reports that Text reaches the end of the content.
	Last bool
	// Transient lets Slide overwrite the text, for a pass that keeps none of it.
	Transient bool
	// Recoded reports that Text is not the content's own bytes.
	Recoded bool
	// Offset is where Text starts in the content, unless it is Recoded.
	Offset int64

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
		w.Offset, content = int64(len(mark)), content.Slice(int64(len(mark)), content.Size()-int64(len(mark)))
	} else if charset != unicode.UTF8 || bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff}) {
		w.Recoded, w.source = true, transform.NewReader(content.Reader(), unicode.BOMOverride(charset.NewDecoder()))
	}
	if blob, _ := content.Stored(); blob == nil && !w.Recoded {
		data, _ := content.Bytes()
		w.Text, w.Last = record.View(data), true
		return w, w.check()
	}
	if w.size = content.Size(); !w.Recoded {
		w.source = content.Reader()
	}
	return w, w.Slide(0)
}

// Slide drops the text before from, and reads more after the rest.
func (w *Window) Slide(from int) error {
	w.lines, w.Offset = w.Line(from)-1, w.Offset+int64(from)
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
			return fmt.Errorf("line %d: the byte 0x%02X is not UTF-8; the content is in another character set, or is not text", w.Line(i), w.Text[i])
		}
	}
	return nil
}

// Line returns the number of the line that holds Text[at].
func (w *Window) Line(at int) int { return w.lines + strings.Count(w.Text[:at], "\n") + 1 }

// Stops are three bytes at which [Stops.Next] stops, besides control characters.
type Stops [3]uint64

const ones, highs = 0x0101010101010101, 0x8080808080808080

// StopAt returns the stops for three bytes, which need not differ.
func StopAt(a, b, c byte) Stops { return Stops{ones * uint64(a), ones * uint64(b), ones * uint64(c)} }

// Next returns the position of the first stop in text from i on, or its length.
// It tests eight bytes at a time.
func (s *Stops) Next(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		p := (*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), i))
		word := uint64(p[0]) | uint64(p[1])<<8 | uint64(p[2])<<16 | uint64(p[3])<<24 |
			uint64(p[4])<<32 | uint64(p[5])<<40 | uint64(p[6])<<48 | uint64(p[7])<<56
		a, b, c := word^s[0], word^s[1], word^s[2]
		if found := ((a-ones)&^a | (b-ones)&^b | (c-ones)&^c | (word-ones*' ')&^word) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != byte(s[0]) && text[i] != byte(s[1]) && text[i] != byte(s[2]) {
		i++
	}
	return i
}

// A Part is a piece of content that starts where a record probably does.
type Part struct {
	component.Content
	First, Last bool
}

// Infer scans large content in parts, at the same time, and merges what they
// show. boundary returns where a record probably starts in some text, or -1.
// That is only a guess, which the part before proves by ending cleanly: scan must
// fail if it does not. Infer returns nil if the caller has to scan the whole.
func Infer(content component.Content, boundary func(text string) int, scan func(Part, *record.Shape) error) *record.Shape {
	const maxParts, probe = 8, 64 << 10
	count := min(int64(runtime.GOMAXPROCS(0)), maxParts, 2*content.Size()/divideAbove)
	if count < 2 {
		return nil
	}
	cuts := []int64{0}
	for i := range count - 1 {
		near := content.Size() / count * (i + 1)
		text, err := content.Slice(near, probe).Bytes()
		at := boundary(record.View(text))
		if err != nil || at < 0 {
			return nil
		}
		cuts = append(cuts, near+int64(at))
	}
	cuts = append(cuts, content.Size())
	shapes, errs := make([]*record.Shape, count), make([]error, count)
	var scans sync.WaitGroup
	for i := range count {
		scans.Go(func() {
			shapes[i] = &record.Shape{}
			errs[i] = scan(Part{content.Slice(cuts[i], cuts[i+1]-cuts[i]), i == 0, i == count-1}, shapes[i])
		})
	}
	if scans.Wait(); errors.Join(errs...) != nil {
		return nil
	}
	for _, shape := range shapes[1:] {
		shapes[0].Merge(shape)
	}
	return shapes[0]
}
