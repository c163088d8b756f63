package java

import (
	"math"
	"testing"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
)

func TestSubstringCountsUTF16(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(rapid.SampledFrom([]rune("aé€😀"))).Draw(t, "s")
		units := utf16.Encode([]rune(s))
		begin, end := rapid.IntRange(-1, len(units)+1).Draw(t, "begin"), rapid.IntRange(-1, len(units)+1).Draw(t, "end")
		want, inRange := "", 0 <= begin && begin <= end && end <= len(units)
		if inRange {
			want = string(utf16.Decode(units[begin:end]))
		}
		if got, ok := Substring(s, begin, end); got != want || ok != inRange || Length(s) != len(units) {
			t.Fatalf("got %q, %t, want %q", got, ok, want)
		}
	})
}

func TestDoublesRoundTrip(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := rapid.Float64().Draw(t, "f")
		if got, err := ParseDouble(FormatDouble(want)); math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s came back as %v, %v", FormatDouble(want), got, err)
		}
	})
}

func TestUnescape(t *testing.T) {
	for text, want := range map[string]string{
		`a\tb\\n`: "a\tb\\n", `\101\400\0`: "A 0\x00", `\uD83D\uDE00`: "😀", `\é\"\`: `é"`,
	} {
		if got, err := Unescape(text); got != want {
			t.Errorf("%s: got %q, %v, want %q", text, got, err, want)
		}
	}
	if got, err := Unescape(`\u12`); err == nil {
		t.Errorf("a short escape gave %q", got)
	}
}

func TestCharsetsDecode(t *testing.T) {
	if charset, _ := Charset("utf8"); charset != unicode.UTF8 {
		t.Errorf("utf8 is %v", charset)
	}
	for name, encoded := range map[string]string{
		"UTF-16": "\xff\xfe\xe9\x00", "UTF-32": "\x00\x00\xfe\xff\x00\x00\x00\xe9", "Cp1252": "\xe9", "IBM037": "\x51",
	} {
		charset, err := Charset(name)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := charset.NewDecoder().String(encoded); got != "é" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
