package java

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func allMatches(re *Regex, text string) (all [][]int) {
	for m := range re.All(text) {
		all = append(all, slices.Clone(m))
	}
	return all
}

func TestDirectSearchAgreesWithTheEngines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var pattern func(depth int) string
	pattern = func(depth int) (p string) {
		for range 1 + random.IntN(3) {
			switch kind := random.IntN(8); {
			case kind == 0:
				p += pick("^", "$", `\b`, `\B`, `\z`, `\Z`, "|", "|", `(?<=a|é,)`, `(?<!\w{1,2})`, "ab")
				continue
			case kind <= 2 && depth > 0:
				p += pick("(", "(", "(", "(?:", "(?=", "(?!", "(?>") + pattern(depth-1) + ")"
			default:
				p += pick("a", "b", ",", "é", "😀", ".", ".", "[^,]", `\w`, `\s`, `\p{L}`, "[^é]", `\n`, `\R`, `\x{fffd}`)
			}
			p += pick("", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?", "{2,}", "++")
		}
		return p
	}
	compared := 0
	for range 3000 {
		re := mustRegex(t, pick("", "", "(?s)", "(?m)", "(?md)", "(?iU)")+pattern(2), 0)
		engines := *re
		engines.direct = nil
		for i := 0; i < 6 && re.direct != nil; i++ {
			text := ""
			for range random.IntN(9) {
				text += pick("a", "a", "b", "A", ",", " ", "é", "日", "😀", "\n", "\r\n", "\r", "\u2028", "\u0085", "\xff", "\xe6\x97", "\xa9")
			}
			compared++
			got := allMatches(re, text)
			if want := allMatches(&engines, text); !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("%s in %q: got %v, want %v", re, text, got, want)
			}
			whole, _ := re.FindWhole(text)
			if want, _ := engines.FindWhole(text); !slices.Equal(whole, want) {
				t.Fatalf("%s on all of %q: got %v, want %v", re, text, whole, want)
			}
		}
	}
	if compared < 9000 {
		t.Errorf("only %d searches were direct", compared)
	}
}

func TestAnEngineGoesOnWhereTheDirectSearchGaveUp(t *testing.T) {
	for pattern, middle := range map[string]string{`(?:a|aa)+b`: strings.Repeat("a", 80), `(?:a|c)+b`: strings.Repeat("ac", maxLoopDepth)} {
		re, text := mustRegex(t, pattern, 0), "ab ab "+middle+" ab"
		if re.direct.each(text, false, func([]int) bool { return true }) {
			t.Errorf("%s did not give up", pattern)
		}
		if got, err := re.ReplaceAll(text, "x"); got != "x x "+middle+" x" || err != nil {
			t.Errorf("%s gives %.40q, %v", pattern, got, err)
		}
	}
}
