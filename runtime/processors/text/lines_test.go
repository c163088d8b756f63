package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
	"millrace.dev/millrace/runtime/component"
)

var anyText = rapid.StringOf(rapid.SampledFrom([]rune("ab#\r\n\n")))

func TestLinesDoNotDependOnTheWindow(t *testing.T) {
	oneLine := regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)
	seeded.Check(t, func(t *rapid.T) {
		text := anyText.Draw(t, "text")
		scanner := scanReader(strings.NewReader(text), rapid.IntRange(1, 9).Draw(t, "window"), len(text))
		var got []string
		for l, ok := scanner.next(); ok; l, ok = scanner.next() {
			found := string(scanner.text)
			if want := (line{int64(len(found)), int64(len(found) - len(strings.TrimRight(found, "\r\n")))}); l != want {
				t.Fatalf("%q measures %v", found, l)
			}
			got = append(got, found)
		}
		if want := oneLine.FindAllString(text, -1); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestSplittingLosesNothingButLineEndings(t *testing.T) {
	withoutEndings := strings.NewReplacer("\r", "", "\n", "").Replace
	seeded.Check(t, func(t *rapid.T) {
		text := anyText.Draw(t, "text")
		rules := splitRules{
			lines:   rapid.IntRange(0, 3).Draw(t, "lines"),
			maxSize: rapid.Int64Range(0, 30).Draw(t, "maxSize"),
			marker:  rapid.SampledFrom([]string{"", "#"}).Draw(t, "marker"),
			trim:    rapid.Bool().Draw(t, "trim"),
		}
		var header, bodies string
		err := rules.cut(component.ContentOf([]byte(text)), func(p piece) error {
			header, bodies = text[:p.header], bodies+text[p.offset:][:p.size]
			return nil
		})
		switch got := header + bodies; {
		case err != nil && !strings.Contains(err.Error(), "header alone"):
			t.Fatal(err)
		case err != nil:
		case withoutEndings(got) != withoutEndings(text), !rules.trim && rules.marker == "" && got != text:
			t.Fatalf("the pieces make %q", got)
		}
	})
}
