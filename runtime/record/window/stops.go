package window

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Stops are three bytes at which [Stops.Next] stops, besides control characters.
type Stops [3]uint64

const ones, highs = 0x0101010101010101, 0x8080808080808080

// StopAt returns the stops for three bytes, which need not differ.
func StopAt(a, b, c byte) Stops { return Stops{ones * uint64(a), ones * uint64(b), ones * uint64(c)} }

// Next returns the position of the first stop in text from i on, or its length.
// It tests eight bytes at a time.
func (s *Stops) Next(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if found := s.within(wordAt(text, i)); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	if len(text) >= 8 && s.within(wordAt(text, len(text)-8)) == 0 {
		return len(text)
	}
	for i < len(text) && text[i] >= ' ' && text[i] != byte(s[0]) && text[i] != byte(s[1]) && text[i] != byte(s[2]) {
		i++
	}
	return i
}

// within marks the first byte of a word that is a stop, and perhaps later ones.
func (s *Stops) within(word uint64) uint64 {
	a, b, c := word^s[0], word^s[1], word^s[2]
	return ((a-ones)&^a | (b-ones)&^b | (c-ones)&^c | (word-ones*' ')&^word) & highs
}

func wordAt(text string, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), i))[:])
}
