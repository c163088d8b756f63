package tail

import (
	"bytes"
	"io"

	"millrace.dev/millrace/runtime/java"
)

const (
	// maxChunk is the most that one FlowFile takes. A longer line is cut.
	maxChunk = 64 << 20
	block    = 64 << 10
)

// A cutter decides where the data that is ready to be taken ends.
type cutter struct {
	stopAtNUL    bool
	messageStart *java.Regex
	maxMessage   int64
}

func (c cutter) cut(r io.ReaderAt, start, size int64, finished bool) (end int64, err error) {
	limit := min(size, start+maxChunk)
	if limit <= start {
		return start, nil
	}
	if c.stopAtNUL {
		if limit, err = firstNUL(r, start, limit); err != nil {
			return start, err
		}
	}
	if finished && limit == size {
		return size, nil
	}
	if end, err = lastLineEnd(r, start, limit); err == nil && end == start && limit == start+maxChunk {
		return limit, nil
	}
	if err != nil || c.messageStart == nil {
		return end, err
	}
	return c.lastMessageStart(r, start, end)
}

func firstNUL(r io.ReaderAt, start, limit int64) (int64, error) {
	buffer := make([]byte, min(block, limit-start))
	for ; start < limit; start += block {
		data := buffer[:min(block, limit-start)]
		if _, err := r.ReadAt(data, start); err != nil {
			return 0, err
		}
		if i := bytes.IndexByte(data, 0); i >= 0 {
			return start + int64(i), nil
		}
	}
	return limit, nil
}

func lastLineEnd(r io.ReaderAt, start, limit int64) (int64, error) {
	buffer := make([]byte, min(block, limit-start))
	for end := limit; end > start; end -= block {
		from := max(start, end-block)
		data := buffer[:end-from]
		if _, err := r.ReadAt(data, from); err != nil {
			return start, err
		}
		if end == limit {
			// Its line feed may be about to come.
			data = bytes.TrimRight(data, "\r")
		}
		if i := bytes.LastIndexAny(data, "\r\n"); i >= 0 {
			return from + int64(i) + 1, nil
		}
	}
	return start, nil
}

// lastMessageStart holds back the last message, unless it has grown too long.
func (c cutter) lastMessageStart(r io.ReaderAt, start, end int64) (int64, error) {
	from := max(start, end-c.maxMessage)
	data := make([]byte, end-from)
	if _, err := r.ReadAt(data, from); err != nil {
		return start, err
	}
	cut, offset := end, from
	if from == start {
		cut = start
	}
	for line := range bytes.Lines(data) {
		starts, err := c.messageStart.Contains(string(line))
		if err != nil {
			return start, err
		}
		// The first line may be only the end of one.
		if starts && offset > from {
			cut = offset
		}
		offset += int64(len(line))
	}
	return cut, nil
}
