package window

import (
	"math/rand/v2"
	"testing"
)

func TestStopsAreFoundAsByLookingAtEachByte(t *testing.T) {
	const others, stopping = "abcdefghijklmnopqrstuvwxyz -#]\x7f\x80\xf1\xff", ",\"\xf0\x00\n\x1f"
	r, stops := rand.New(rand.NewPCG(1, 1)), StopAt(',', '"', 0xf0)
	for range 20_000 {
		text := make([]byte, r.IntN(30))
		from := r.IntN(len(text) + 1)
		want := len(text)
		for i := range text {
			if text[i] = others[r.IntN(len(others))]; r.IntN(20) == 0 {
				if text[i] = stopping[r.IntN(len(stopping))]; i >= from {
					want = min(want, i)
				}
			}
		}
		if got := stops.Next(string(text), from); got != want {
			t.Fatalf("%q from %d: got %d, want %d", text, from, got, want)
		}
	}
}
