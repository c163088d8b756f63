package java

import (
	"testing"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func TestShortcutsAgreeWithFullCaseMapping(t *testing.T) {
	upper, lower := cases.Upper(language.Und), cases.Lower(language.Und)
	for c := range rune(0x20000) {
		if s := "é" + string(c); ToUpper(s) != upper.String(s) || ToLower(s) != lower.String(s) {
			t.Errorf("%U: got %q and %q", c, ToUpper(s), ToLower(s))
		}
	}
}
