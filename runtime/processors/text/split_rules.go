package text

import (
	"fmt"

	"millrace.dev/millrace/runtime/component"
)

// splitRules say where SplitText cuts.
//
// They have two of NiFi's habits, which flows have come to expect. The line that
// ends a marked header, or does not fit in a piece, starts the next piece before
// any limit is checked. And the ending that is trimmed is as long as that of the
// last line read, even if that line is left for the next piece. Unlike NiFi,
// they never trim anything but line endings.
type splitRules struct {
	lines       int // 0 for no limit
	maxSize     int64
	headerLines int
	marker      string
	trim        bool
}

// A piece is the content's first header bytes, and then a range of it.
type piece struct {
	header, offset, size int64
	lines                int
}

// A run is some consecutive lines.
type run struct {
	size  int64
	lines int
	// endings counts the bytes at its end that are CR or LF.
	endings int64
}

func (r *run) add(l line) {
	r.size += l.size
	r.lines++
	if !l.blank() {
		r.endings = 0
	}
	r.endings += l.ending
}

// cutter is one pass over some content.
type cutter struct {
	*splitRules
	scanner *lineScanner
	// These have been read already, unless their size is 0. carried starts the
	// next piece whatever the limits say, and unread is simply the next line.
	carried, unread line
}

// cut calls emit with each piece of content, in order.
func (r *splitRules) cut(content component.Content, emit func(piece) error) error {
	c := cutter{splitRules: r, scanner: scanContent(content, len(r.marker))}
	header, trimmedHeader, err := c.header()
	if err != nil {
		return err
	}
	offset := header
	for c.carried.size > 0 || c.unread.size > 0 || c.scanner.more() {
		size, trimmed, lines := c.body(r.maxSize - header)
		if c.scanner.err != nil {
			break
		}
		next := piece{header: header, offset: offset, size: size, lines: lines}
		if r.trim {
			next.size = trimmed
		}
		if next.size == 0 {
			next.header = trimmedHeader
		}
		if offset += size; next.size > 0 || header > 0 {
			if err := emit(next); err != nil {
				return err
			}
		}
	}
	if c.scanner.err == nil && header > 0 && offset == header {
		return emit(piece{header: trimmedHeader})
	}
	return component.Retry(c.scanner.err)
}

// header reads the header, and returns its size with and without its ending.
func (c *cutter) header() (size, trimmed int64, err error) {
	var header run
	var ending int64
	for header.lines < c.headerLines || c.marker != "" {
		l, ok := c.scanner.next()
		if !ok {
			break
		}
		ending = l.ending
		if string(c.scanner.text) != c.marker {
			c.carried = l
			break
		}
		if header.add(l); header.size > c.maxSize {
			return 0, 0, fmt.Errorf("the header alone is larger than the Maximum Fragment Size of %d bytes", c.maxSize)
		}
	}
	if header.lines > 0 && header.lines < c.headerLines && c.scanner.err == nil {
		return 0, 0, fmt.Errorf("the Header Line Count is %d, and the content ends after line %d", c.headerLines, header.lines)
	}
	if header.lines == 0 && c.carried.size > 0 {
		// With no header, the first line is one like any other.
		c.unread, c.carried = c.carried, line{}
	}
	return header.size, header.size - min(ending, header.endings), component.Retry(c.scanner.err)
}

func (c *cutter) next() (line, bool) {
	if l := c.unread; l.size > 0 {
		c.unread = line{}
		return l, true
	}
	return c.scanner.next()
}

// body reads one piece's lines. It returns their size with and without the
// endings at the end, and how many of them are not blank.
func (c *cutter) body(room int64) (size, trimmed int64, lines int) {
	var body run
	var blankLines int
	var blankBytes, ending int64
	if c.carried.size > 0 {
		body.add(c.carried)
		c.carried = line{}
	}
	for l, ok := c.next(); ok; l, ok = c.next() {
		ending = l.ending
		if body.size+l.size > room {
			if body.size == 0 {
				body.add(l)
			} else {
				c.carried = l
			}
			break
		}
		if l.blank() {
			blankBytes += l.size
			blankLines++
		} else {
			blankBytes = 0
		}
		if body.add(l); c.lines > 0 && body.lines >= c.lines {
			break
		}
	}
	if body.size-blankBytes >= ending {
		blankBytes += ending
	}
	return body.size, body.size - min(blankBytes, body.endings), body.lines - blankLines
}
