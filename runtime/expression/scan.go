package expression

import "strings"

// This file tells expressions from the text around them. NiFi's rules for $$ are irregular, and flows
// depend on what they print, so they are kept as they are.

type span struct{ start, end int }

// findExpressions returns where each ${...} lies. One that is never closed is plain text.
func findExpressions(text string) []span { return findBraces(text, false) }

// findEscapes returns where each $${...} lies, with all of its leading dollar signs.
func findEscapes(text string) []span { return findBraces(text, true) }

func findBraces(text string, escaped bool) []span {
	if !strings.Contains(text, "${") {
		return nil
	}
	var spans []span
	var previous byte
	start, depth, dollars, backslashes := 0, 0, 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case depth > 0 && (c == '\'' || c == '"') && (previous != '\\' || backslashes%2 == 0):
			if i = closingQuote(text, i); i < 0 {
				return spans
			}
			continue
		case c == '{' && depth > 0:
			depth++
		case c == '{':
			if previous == '$' && (dollars%2 == 0) == escaped {
				if start, depth = i-1, 1; escaped {
					start = len(strings.TrimRight(text[:i], "$"))
				}
			}
		case c == '}' && depth == 0:
			continue
		case c == '}':
			if depth--; depth == 0 {
				spans = append(spans, span{start, i + 1})
			}
		case c == '$':
			dollars++
		case c == '\\':
			backslashes++
		default:
			dollars = 0
		}
		previous = text[i]
	}
	return spans
}

// closingQuote returns the index of the quote that closes the one at open, or -1. Like NiFi, it judges
// an escaped quote by all the backslashes in the string so far, and not only by those in front of it.
func closingQuote(text string, open int) int {
	backslashes := 0
	for i := open + 1; i < len(text); i++ {
		if text[i] == '\\' {
			backslashes++
		} else if text[i] == text[open] && (text[i-1] != '\\' || backslashes%2 == 0) {
			return i
		}
	}
	return -1
}

// unescapeText gives the value of text that holds no expression. $$ is left alone unless the text has
// an escaped expression somewhere.
func unescapeText(text string) string {
	escapes := findEscapes(text)
	if len(escapes) == 0 {
		return text
	}
	var b strings.Builder
	end := 0
	for _, escape := range escapes {
		b.WriteString(halveLeadingDollars(text[end:escape.start]))
		b.WriteString(halveLeadingDollars(text[escape.start:escape.end]))
		end = escape.end
	}
	return b.String() + halveLeadingDollars(text[end:])
}

// halveLeadingDollars turns $$ into $ up to the first brace.
func halveLeadingDollars(text string) string {
	before, _, _ := strings.Cut(text, "{")
	return strings.ReplaceAll(before, "$$", "$") + text[len(before):]
}

func halveTrailingDollars(text string) string {
	dollars := len(text) - len(strings.TrimRight(text, "$"))
	return text[:len(text)-dollars/2]
}
