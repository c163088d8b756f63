package avro

import (
	"math"
	"strconv"
	"strings"
)

// A column gathers what the cells of one CSV column have in common.
type column struct {
	name string
	// kind is the narrowest Avro type that holds every value so far, or "".
	kind    string
	example string
	// exact: a double would round one of its whole numbers.
	exact        bool
	empty, short bool
}

func (c *column) observe(cell string) {
	if c.kind == "string" {
		return
	}
	if cell = strings.TrimSpace(cell); cell == "" {
		c.empty = true
		return
	}
	kind, exact := kindOf(cell)
	c.exact = c.exact || exact
	switch {
	case c.kind == "":
		c.kind, c.example = kind, example(cell)
	case c.kind == kind:
	case kind == "string" || kind == "boolean" || c.kind == "boolean" || c.exact:
		c.kind = "string"
	default:
		c.kind = "double"
	}
}

// field returns the column as a field of a record that has been seen once.
func (c *column) field() *field {
	f := &field{name: c.name, example: c.example, seen: 1}
	if c.short || c.empty && c.kind != "string" {
		f.seen = 0
	}
	if c.kind == "" {
		c.kind, f.example = "string", "null"
	}
	f.branch(c.kind)
	return f
}

// kindOf returns the narrowest type that holds a cell with nothing lost, so a
// number with a leading zero or with too many digits is a string.
func kindOf(cell string) (kind string, exact bool) {
	if strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") {
		return "boolean", false
	}
	unsigned := strings.TrimPrefix(cell, "-")
	if unsigned == "" || unsigned[0] != '.' && !isDigit(unsigned[0]) || len(unsigned) > 1 && unsigned[0] == '0' && isDigit(unsigned[1]) {
		return "string", false
	}
	if !strings.ContainsAny(cell, ".eE") {
		if n, err := strconv.ParseInt(cell, 10, 64); err == nil {
			return "long", roundsAsDouble(n)
		}
		return "string", false
	}
	kind, bits := "double", 64
	if last := cell[len(cell)-1] | 0x20; (last == 'f' || last == 'd') && strings.Contains(cell, ".") {
		if cell = cell[:len(cell)-1]; last == 'f' {
			kind, bits = "float", 32
		}
	}
	number, err := strconv.ParseFloat(cell, bits)
	if err != nil || strings.ContainsAny(cell, "xX_") {
		return "string", false
	}
	// A double keeps any 15 digits.
	if bits == 64 && len(cell) <= 15 && math.Abs(number) > 1e-300 {
		return kind, false
	}
	if written := digits(cell); written != digits(strconv.FormatFloat(number, 'e', max(len(written)-1, 0), bits)) || len(written) > 17 {
		return "string", false
	}
	return kind, false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// digits returns the significant digits of a number.
func digits(number string) string {
	number, _, _ = strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(number, ".", "", 1), "-0")
}

// example returns the start of a cell in printable ASCII, for a field's doc.
func example(cell string) string {
	var shown []byte
	for _, c := range cell {
		if c < ' ' || c > '~' {
			c = '.'
		}
		if shown = append(shown, byte(c)); len(shown) == 50 {
			break
		}
	}
	return string(shown)
}
