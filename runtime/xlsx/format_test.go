package xlsx

import "testing"

func TestNumbersAreShownAsInExcel(t *testing.T) {
	for _, test := range []struct {
		code   string
		number float64
		want   string
	}{
		{"General", 1234567.89, "1234567.89"},
		{"00000", 1234, "01234"},
		{"000-00-0000", 12345678, "012-34-5678"},
		{"0.00", 1.005, "1.01"},
		{"#.##", 0.5, ".5"},
		{"0.0%", 0.1234, "12.3%"},
		{`"$"#,##0.00_);[Red]\("$"#,##0.00\)`, -1234567.5, "($1,234,567.50)"},
		{`#,##0\ [$€-407]`, -1234, "-1,234 €"},
		{`0.0,,"M"`, 1250000, "1.3M"},
		{"0.00E+00", 12345, "1.23E+04"},
		{"# ?/?", 1.5, "1.5"},
		{"m/d/yy h:mm", 45418.5, "5/6/24 12:00"},
		{"[$-409]dddd, mmmm dd, yyyy;@", 45418, "Monday, May 06, 2024"},
		{"h:mm:ss.00 AM/PM", 0.75, "6:00:00.00 PM"},
		{"[h]:mm", 1.5, "36:00"},
		{"yyyy-mm-dd", 59, "1900-02-28"},
		{"yyyy-mm-dd", 61, "1900-03-01"},
	} {
		if got := (Cell{Kind: Number, Number: test.number, Format: ParseFormat(test.code)}).Shown(); got != test.want {
			t.Errorf("%v as %s = %q, want %q", test.number, test.code, got, test.want)
		}
	}
}

func FuzzFormat(f *testing.F) {
	f.Add(`"$"#,##0.00_);[Red]\(0%\)`, -1.5)
	f.Add("[h]:mm:ss.0 d/m/y", 4.5)
	f.Fuzz(func(t *testing.T, code string, number float64) {
		if shown := (Cell{Kind: Number, Number: number, Format: ParseFormat(code)}).Shown(); len(shown) > 1<<17 {
			t.Errorf("%d bytes are shown", len(shown))
		}
	})
}
