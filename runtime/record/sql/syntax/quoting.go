package syntax

import (
	"iter"
	"strings"
)

// Quoting says what a database has beyond the strings, names and comments of standard SQL.
type Quoting struct {
	// Backslashes escape the next character of any string, and # starts a comment, as in MySQL.
	Backslashes bool
	// Dollars allows PostgreSQL's $tag$...$tag$ and E'...'.
	Dollars bool
	// Brackets quote a name, as in SQL Server.
	Brackets bool
}

// Code yields the offset of each byte of a statement that is in no string, quoted name or comment.
func (q Quoting) Code(statement string) iter.Seq[int] {
	return func(yield func(int) bool) {
		at := context{Quoting: q}
		for i := 0; i < len(statement); {
			outside := at.closer == "" && at.tag == ""
			n := at.step(statement, i)
			if outside && at.closer == "" && at.tag == "" && !yield(i) {
				return
			}
			i += n
		}
	}
}

var dollarTag = pattern(`^\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$`)

// A context is a place in a statement.
type context struct {
	Quoting
	// closer would close the string, name or comment that is open, if any is.
	closer string
	// escapes says that a backslash is special in the open string.
	escapes bool
	// tag would close the dollar quotes around all that. They mostly hold code.
	tag string
}

// step moves over what is at an offset of a statement, and returns its length.
func (c *context) step(statement string, at int) int {
	text, before := statement[at:], statement[:at]
	switch {
	case c.tag != "" && strings.HasPrefix(text, c.tag):
		n := len(c.tag)
		*c = context{Quoting: c.Quoting}
		return n
	case c.escapes && text[0] == '\\', len(c.closer) == 1 && c.closer != "\n" && strings.HasPrefix(text, c.closer+c.closer):
		return 2
	case c.closer != "":
		if n := len(c.closer); strings.HasPrefix(text, c.closer) {
			c.closer, c.escapes = "", false
			return n
		}
	case strings.HasPrefix(text, "--"), c.Backslashes && text[0] == '#':
		c.closer = "\n"
	case strings.HasPrefix(text, "/*"):
		c.closer = "*/"
		return 2
	case text[0] == '`':
		c.closer = "`"
	case text[0] == '\'', text[0] == '"':
		c.closer = text[:1]
		c.escapes = c.Backslashes || c.Dollars && text[0] == '\'' && at > 0 && before[at-1]|0x20 == 'e' && !endsInWord(before[:at-1])
	case c.Brackets && text[0] == '[':
		c.closer = "]"
	case c.Dollars && text[0] == '$' && c.tag == "" && !endsInWord(before):
		c.tag = dollarTag().FindString(text)
		return max(1, len(c.tag))
	}
	return 1
}

func endsInWord(text string) bool {
	if text == "" {
		return false
	}
	last := text[len(text)-1]
	return last == '_' || last >= 0x80 || '0' <= last && last <= '9' || 'a' <= last|0x20 && last|0x20 <= 'z'
}
