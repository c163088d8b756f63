package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

const (
	// maxDepth bounds the records of a recursive schema.
	maxDepth = 1000
	// maxEmpty bounds the values that take no bytes, such as an array's nulls.
	maxEmpty = 1 << 20
)

var errShort = errors.New("the data ends within it")

// An input is encoded data. After an error, everything that is read is zero.
type input struct {
	// data never changes, so text is a view of it.
	data []byte
	// items is how many more values the record may hold.
	items, depth int
	err          error
}

func (in *input) fail(err error) {
	if in.data = nil; in.err == nil {
		in.err = err
	}
}

func (in *input) long() int64 {
	if len(in.data) > 0 && in.data[0] < 0x80 {
		n := int64(in.data[0])
		in.data = in.data[1:]
		return n>>1 ^ -(n & 1)
	}
	n, size := binary.Varint(in.data)
	switch {
	case size > 0:
		in.data = in.data[size:]
	case size == 0:
		in.fail(errShort)
	default:
		in.fail(errors.New("a number is too long"))
	}
	return n
}

func (in *input) take(size int64) []byte {
	switch {
	case size < 0:
		in.fail(errors.New("a length is negative"))
	case size > int64(len(in.data)):
		in.fail(errShort)
	default:
		taken := in.data[:size]
		in.data = in.data[size:]
		return taken
	}
	return nil
}

// bytes reads a string, bytes or a fixed.
func (in *input) bytes(n *node) []byte {
	if n.wire == wireFixed {
		return in.take(int64(n.size))
	}
	return in.take(in.long())
}

// integer reads an int or a long.
func (in *input) integer(n *node) int64 {
	number := in.long()
	if n.wire == wireInt && number != int64(int32(number)) {
		in.fail(fmt.Errorf("%d is too large for an int", number))
	}
	return number
}

func (in *input) boolean() bool {
	data := in.take(1)
	if data != nil && data[0] > 1 {
		in.fail(errors.New("a boolean is neither 0 nor 1"))
	}
	return data != nil && data[0] == 1
}

func (in *input) float(n *node) float64 {
	if n.wire == wireFloat {
		if data := in.take(4); data != nil {
			return float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
		}
	} else if data := in.take(8); data != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(data))
	}
	return 0
}

// choice reads which of a union's branches, or of an enum's symbols, comes next.
func (in *input) choice(among int) (int, bool) {
	i := in.long()
	if i < 0 || i >= int64(among) {
		in.fail(fmt.Errorf("it takes alternative %d of %d", i, among))
	}
	return int(i), in.err == nil
}

// count reads how many items the next run of an array or a map has.
func (in *input) count() int {
	count := in.long()
	if count < 0 {
		count = -count
		in.long() // their size
	}
	return in.spend(count)
}

// spend returns count, or 0 if the data cannot hold so many more values.
func (in *input) spend(count int64) int {
	if count < 0 || count > int64(in.items) {
		in.fail(errShort)
	}
	if in.err != nil {
		return 0
	}
	in.items -= int(count)
	return int(count)
}

// enter goes into a record, and reports whether it may be read.
func (in *input) enter(n *node) bool {
	if in.depth++; in.depth > maxDepth {
		in.fail(fmt.Errorf("records nest more than %d deep", maxDepth))
	}
	in.spend(int64(len(n.parts)) / 8)
	in.spend(1)
	return in.err == nil
}
