package java

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
)

func mustRegex(t testing.TB, pattern string, flags Flags) *Regex {
	t.Helper()
	re, err := CompileRegex(pattern, flags)
	if err != nil {
		t.Fatal(err)
	}
	return re
}

func TestRegexFlags(t *testing.T) {
	for _, c := range []struct {
		pattern string
		flags   Flags
		text    string
		want    string
	}{
		{`é|k`, CaseInsensitive, "ÉKé", "É<K><é>"},
		{`é`, CaseInsensitive | UnicodeCase, "Éé", "<É><é>"},
		{`^\w$`, Multiline, "a\r\nb\n", "<a>\r\n<b>\n"},
		{`^\w$`, Multiline | UnixLines, "a\r\nb\n", "a\r\n<b>\n"},
		{`a.`, DotAll, "a\n", "<a\n>"},
		{"a b # comment\n[c d]", Comments, "abc ab ", "<abc> ab "},
		{`a.\E(`, Literal | CaseInsensitive, `A.\e( ab\E(`, `<A.\e(> ab\E(`},
		{`\w+`, UnicodeCharacterClass, "año 1", "<año> <1>"},
		{`(?<=😀)\p{InGreek}`, 0, "α😀β", "α😀<β>"},
		{`x{1500}`, 0, strings.Repeat("x", 1501), "<" + strings.Repeat("x", 1500) + ">x"},
	} {
		if got, err := mustRegex(t, c.pattern, c.flags).ReplaceAll(c.text, "<$0>"); got != c.want || err != nil {
			t.Errorf("%q with flags %#x: got %q, %v, want %q", c.pattern, c.flags, got, err, c.want)
		}
	}
}

func TestRegexGroups(t *testing.T) {
	re := mustRegex(t, `(?<key>\w+?)(=)?(?<value>\d*)`, 0)
	if got := re.GroupNames(); !slices.Equal(got, []string{"", "key", "", "value"}) || re.NumGroups() != 3 {
		t.Errorf("names are %q", got)
	}
	if got, _ := re.Find("é ab1"); !slices.Equal(got, []int{3, 4, 3, 4, -1, -1, 4, 4}) {
		t.Errorf("Find gave %v", got)
	}
	if got, _ := re.FindWhole("ab1"); !slices.Equal(got, []int{0, 3, 0, 2, -1, -1, 2, 3}) {
		t.Errorf("FindWhole gave %v", got)
	}
	if _, err := re.ParseReplacement("$4"); err == nil || !strings.Contains(err.Error(), "no group 4") {
		t.Errorf("a missing group gave %v", err)
	}
}

func TestRegexErrorsSayWhatToDo(t *testing.T) {
	for pattern, want := range map[string]string{
		`*.csv`:                          `write \* for a literal one`,
		`{"a":1}`:                        `write \{ for a literal one`,
		`C:\in`:                          `\i is not a known escape`,
		`(?P<name>x)`:                    `(?<name>...)`,
		strings.Repeat("(", 1000):        "nests deeper than 200",
		strings.Repeat(`\p{L}`, 100_000): "too large",
	} {
		if _, err := CompileRegex(pattern, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", pattern, err, want)
		}
	}
}

func TestRunawayRegex(t *testing.T) {
	text := strings.Repeat("a", 60) + "!"
	if ok, err := mustRegex(t, `(a|aa)+`, 0).Matches(text); ok || err != nil {
		t.Errorf("a pattern that needs no backtracking gave %t, %v", ok, err)
	}
	re := mustRegex(t, `(a|aa)+\1b?c*$`, 0)
	backtracking, _ := re.backtracking()
	backtracking.MatchTimeout = time.Millisecond
	if _, err := re.Find(text); !errors.Is(err, ErrRunaway) || strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want ErrRunaway without the text", err)
	}
}

func TestQuotingKeepsText(t *testing.T) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune(`\EQ$1.[é `)), 1, 8, -1)
	seeded.Check(t, func(rt *rapid.T) {
		old, replacement := text.Draw(rt, "old"), text.Draw(rt, "replacement")
		got, err := mustRegex(t, QuoteRegex(old), Comments).ReplaceFirst("<"+old+">", QuoteReplacement(replacement))
		if got != "<"+replacement+">" || err != nil {
			rt.Fatalf("got %q, %v", got, err)
		}
	})
}

// FuzzRegex checks that whichever engine is chosen finds what the backtracking one does.
func FuzzRegex(f *testing.F) {
	f.Add(`(?m)^(\w+)\b.*?$`, "one two\r\nthree\n")
	f.Add(`(?i)[^a-c&&\p{L}]*|\Qa.\E{2,}`, "Abé a..")
	f.Add(`(?<n>a|b)\k<n>(?<!x)\R?+`, "aa\r\n")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		re, err := CompileRegex(pattern, 0)
		if err != nil || len(text) > 16 || len(pattern) > 40 {
			return
		}
		var got, want [][]int
		err = re.each(text, func(m []int) bool { got = append(got, slices.Clone(m)); return true })
		if errors.Join(err, re.eachBacktracking(re.backtracking, text, func(m []int) bool { want = append(want, m); return true })) != nil {
			return
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %v, but backtracking gives %v", got, want)
		}
	})
}

func BenchmarkRegex(b *testing.B) {
	const line = `203.0.113.9 - ann [09/Aug/2022:17:04:05 +0200] "GET /orders/1138?full=1 HTTP/1.1" 200 5120`
	for _, c := range []struct{ name, pattern, text string }{
		{"fields", `^(\S+) \S+ (\S+) \[([^\]]+)\] "(\w+) (\S+)[^"]*" (\d+) (\d+)$`, line},
		{"digits", `\d+`, line},
		{"word", `(?i)\b(error|orders)\b`, line},
		{"everything", `(?s)(^.*$)`, strings.Repeat(line, 1000)},
		{"sparse", `id=(\d+)`, strings.Repeat(line, 1000)},
		{"dense", `\s+`, strings.Repeat(line, 1000)},
	} {
		re := mustRegex(b, c.pattern, 0)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				_ = re.each(c.text, func([]int) bool { return true })
			}
		})
	}
}
