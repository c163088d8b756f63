package xlsx

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Format is a number format, such as #,##0.00 or d-mmm-yy. Under one with a
// fraction or a condition, a number is shown plainly.
type Format struct {
	// sections are for positive numbers, negative ones and zero.
	sections [][]token
	// calendar marks a format of times, which may show a day, a clock, or hours past 24.
	calendar, day, clock, elapsed bool
	plain, padded                 bool
}

// A token is literal text, or else a code in small letters.
type token struct{ literal, code string }

var formatToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|y+|m+|d+|h+|s+(\.0+)?|\.?[0#?][0#?,.]*(e[+-]0+)?|.`)
})

// ParseFormat reads a format's code.
func ParseFormat(code string) *Format {
	const longest = 255 // Excel's limit
	f := &Format{sections: [][]token{nil}, padded: strings.HasPrefix(code, "00") && strings.Trim(code, `0\- `) == ""}
	for _, text := range formatToken().FindAllString(code[:min(len(code), longest)], -1) {
		var t token
		switch lower := strings.ToLower(text); {
		case text == ";":
			f.sections = append(f.sections, nil)
			continue
		case text[0] == '"':
			t.literal = strings.Trim(text, `"`)
		case text[0] == '\\':
			t.literal = text[1:]
		case strings.HasPrefix(text, "[$"):
			t.literal, _, _ = strings.Cut(text[2:len(text)-1], "-")
		case text[0] == '[' && len(text) > 2 && strings.Trim(lower[1:len(text)-1], "hms") == "":
			t.code, f.calendar, f.elapsed = lower, true, true
		case text[0] == '[' || text[0] == '_' || text[0] == '*':
			f.plain = f.plain || text[0] == '[' && strings.ContainsAny(text, "<=>")
			continue
		case strings.ContainsAny(lower[:1], "ymdhs") || lower == "am/pm" || lower == "a/p":
			t.code, f.calendar = lower, true
			f.day = f.day || lower[0] == 'y' || lower[0] == 'd'
			f.clock = f.clock || lower[0] == 'h' || lower[0] == 's'
		case strings.ContainsAny(text, "0#?@%") || lower == "general":
			t.code = lower
		default:
			t.literal = text
			f.plain = f.plain || text == "/" && !f.calendar
		}
		last := &f.sections[len(f.sections)-1]
		*last = append(*last, t)
	}
	return f
}

func (f *Format) show(c Cell) string {
	switch {
	case c.isTime():
		return showTime(f.sections[0], c)
	case f.plain || f.calendar || math.IsInf(c.Number, 0) || math.IsNaN(c.Number):
		return c.Raw()
	case c.Number == 0 && len(f.sections) > 2:
		return showNumber(f.sections[2], 0)
	case c.Number < 0 && len(f.sections) > 1:
		return showNumber(f.sections[1], -c.Number)
	case c.Number < 0:
		return "-" + showNumber(f.sections[0], -c.Number)
	}
	return showNumber(f.sections[0], c.Number)
}

func showNumber(tokens []token, number float64) string {
	// Excel rounds the decimal that it shows, not the binary fraction that it holds.
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(number, 'e', 14, 64))
	parts := make([]string, len(tokens))
	var places []int
	for i, t := range tokens {
		switch parts[i] = t.literal; t.code {
		case "":
		case "%":
			parts[i] = "%"
			exact.Mul(exact, big.NewRat(100, 1))
		case "general", "@":
			parts[i] = Cell{Kind: Number, Number: number}.Raw()
		default:
			places = append(places, i)
		}
	}
	if len(places) > 0 {
		// Digits fill several groups from the right, as in 000-00-0000.
		var pattern string
		for _, i := range places {
			pattern += tokens[i].code
		}
		digits := showDigits(pattern, exact)
		for _, i := range slices.Backward(places[1:]) {
			cut := max(len(digits)-len(tokens[i].code), 0)
			digits, parts[i] = digits[:cut], digits[cut:]
		}
		parts[places[0]] = digits
	}
	return strings.TrimSpace(strings.Join(parts, ""))
}

func showDigits(pattern string, number *big.Rat) string {
	for ; strings.HasSuffix(pattern, ","); pattern = pattern[:len(pattern)-1] {
		number.Quo(number, big.NewRat(1000, 1))
	}
	pattern, _, scientific := strings.Cut(pattern, "e")
	before, after, _ := strings.Cut(pattern, ".")
	if scientific {
		approximate, _ := number.Float64()
		return strconv.FormatFloat(approximate, 'E', len(after), 64)
	}
	whole, fraction, _ := strings.Cut(number.FloatString(len(after)), ".")
	whole = strings.TrimLeft(whole, "0")
	whole = strings.Repeat("0", max(strings.Count(before, "0")-len(whole), 0)) + whole
	for i := len(whole) - 3; i > 0 && strings.Contains(before, ","); i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	fraction = fraction[:max(len(strings.TrimRight(fraction, "0")), strings.LastIndexByte(after, '0')+1)]
	return strings.TrimSuffix(whole+"."+fraction, ".")
}

func showTime(tokens []token, c Cell) string {
	t := c.time(time.UTC)
	var codes []string
	for _, token := range tokens {
		if token.code != "" {
			codes = append(codes, token.code)
		}
	}
	hour := t.Hour()
	if slices.Contains(codes, "am/pm") || slices.Contains(codes, "a/p") {
		hour = (hour+11)%12 + 1
	}
	var out []byte
	at := -1
	for _, token := range tokens {
		if out = append(out, token.literal...); token.code == "" {
			continue
		}
		at++
		code, fraction, _ := strings.Cut(token.code, ".")
		number := func(n int) { out = fmt.Appendf(out, "%0*d", min(len(strings.Trim(code, "[]")), 2), n) }
		layout := func(layouts ...string) { out = t.AppendFormat(out, layouts[min(len(code), len(layouts))-1]) }
		switch {
		case code == "":
		case code[0] == '[':
			seconds := [...]int{3600, 60, 1}[strings.IndexByte("hms", code[1])]
			number(int(math.Round(c.Number*86400)) / seconds)
		case code[0] == 'y':
			layout("06", "06", "2006")
		case code[0] == 'd':
			layout("2", "02", "Mon", "Monday")
		case code[0] == 'h':
			number(hour)
		case code[0] == 's':
			number(t.Second())
			layout([]string{"", ".0", ".00", ".000"}[min(len(fraction), 3)])
		case code[0] == 'a':
			layout("PM")
		case code[0] != 'm':
		// An m counts minutes after hours or before seconds, and months elsewhere.
		case len(code) <= 2 && (at > 0 && strings.Contains(codes[at-1], "h") || at+1 < len(codes) && codes[at+1][0] == 's'):
			number(t.Minute())
		default:
			layout("1", "01", "Jan", "January")
		}
	}
	return string(out)
}

// builtInFormat returns the code of a format that a workbook gives only by number.
func builtInFormat(id int) string {
	codes := [...]string{
		1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 5: "$#,##0;($#,##0)", 6: "$#,##0;($#,##0)",
		7: "$#,##0.00;($#,##0.00)", 8: "$#,##0.00;($#,##0.00)", 9: "0%", 10: "0.00%", 11: "0.00E+00",
		14: "m/d/yy", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM",
		20: "h:mm", 21: "h:mm:ss", 22: "m/d/yy h:mm", 32: "h:mm", 33: "h:mm:ss", 37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)",
		39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "0.0E+0",
	}
	switch {
	case id > 0 && id < len(codes) && codes[id] != "":
		return codes[id]
	case id >= 27 && id <= 36 || id >= 50 && id <= 58: // the dates of East Asian locales
		return "yyyy-mm-dd"
	}
	return "General"
}
