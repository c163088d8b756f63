package jolt

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

// A kind is a sort of element. From template on they are in the order in which
// they are tried on a key.
type kind uint8

const (
	literal    kind = iota // name
	self                   // @
	keyOf                  // $, $1, $(1,2)
	constant               // #text
	lookup                 // @name, @(1,a.b)
	counter                // #1, between brackets
	subscript              // [], [0], [&1], [#2], [@(1,a)]
	template               // a-&1
	manyStars              // a*b*c*
	twoStars               // a*b*
	oneStar                // a*
	everything             // *
)

// An element is one key of a specification, or one step of a path.
type element struct {
	kind kind
	// text is the element without its escapes; for a constant, its value.
	text string
	// canonical is the same for all the spellings of one element.
	canonical string

	ref     reference      // keyOf, lookup, counter
	path    path           // lookup
	index   *element       // subscript, unless it is []
	refs    []reference    // template
	parts   []string       // the text around the references or the stars
	pattern *regexp.Regexp // manyStars
}

// A reference names a key that was matched some levels up or, if group is not
// 0, what one of its stars stood for.
type reference struct{ up, group int }

func (r reference) String() string {
	return "(" + strconv.Itoa(r.up) + "," + strconv.Itoa(r.group) + ")"
}

// parseElement reads a key in which a backslash takes away the meaning of the next character.
func parseElement(written string) *element {
	var plain, unescaped []byte
	for i := 0; i < len(written); i++ {
		if written[i] != '\\' {
			plain, unescaped = append(plain, written[i]), append(unescaped, written[i])
		} else if i++; i < len(written) {
			plain = append(plain, written[i])
		}
	}
	text, signs := string(plain), string(unescaped)
	switch {
	case signs == "@" && text == "@":
		return &element{kind: self, text: text, canonical: text}
	case strings.HasPrefix(signs, "$"):
		ref := parseReference(text, "$")
		return &element{kind: keyOf, text: text, canonical: "$" + ref.String(), ref: ref}
	case strings.HasPrefix(signs, "#"):
		return parseConstant(text)
	case strings.HasPrefix(signs, "["):
		if strings.Count(signs, "[") != 1 || strings.Count(signs, "]") != 1 || text[0] != '[' || !strings.HasSuffix(text, "]") {
			failf("%q must be one pair of brackets; put a dot after them, or escape them with a backslash", written)
		}
		return parseSubscript(text)
	case strings.HasPrefix(signs, "@"):
		return parseLookup(written)
	case strings.Contains(signs, "@"):
		failf("%q has an @ that is not at its start; escape it with a backslash", written)
	case strings.Contains(signs, "&"):
		if strings.Contains(signs, "*") {
			failf("%q has both & and *", written)
		}
		return parseTemplate(text)
	case strings.Contains(signs, "*"):
		if stars := strings.Count(signs, "*"); signs == "*" && text != "*" || stars <= 2 && stars != strings.Count(text, "*") {
			failf("%q mixes a wildcard with escapes", written)
		}
		return parseWildcard(text)
	}
	return literalElement(text)
}

func literalElement(text string) *element {
	return &element{kind: literal, text: text, canonical: strings.ReplaceAll(text, ".", `\.`)}
}

// parseWildcard reads a key in which only * has a meaning.
func parseWildcard(text string) *element {
	e := &element{text: text, canonical: text, parts: strings.Split(text, "*")}
	switch {
	case len(e.parts) == 1:
		return literalElement(text)
	case text == "*":
		e.kind = everything
	case len(e.parts) == 2:
		e.kind = oneStar
	case len(e.parts) == 3:
		if strings.HasSuffix(text, "**") {
			failf("%q ends in two stars; use one", text)
		}
		e.kind = twoStars
	default:
		e.kind = manyStars
		e.pattern = regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, "(.+?)") + "$")
	}
	return e
}

func parseConstant(text string) *element {
	value, ok := strings.CutPrefix(text, "#")
	if !ok || value == "" {
		failf("%q needs a value after the #", text)
	}
	value = withoutParentheses(value)
	return &element{kind: constant, text: value, canonical: "#(" + value + ")"}
}

func withoutParentheses(text string) string {
	inner, opened := strings.CutPrefix(text, "(")
	if !opened {
		return text
	}
	inner, closed := strings.CutSuffix(inner, ")")
	if !closed {
		failf("%q lacks its closing parenthesis", text)
	}
	return inner
}

func parseReference(text, sign string) (ref reference) {
	numbers, ok := strings.CutPrefix(text, sign)
	if ok && numbers == "" {
		return ref
	}
	up, group := numbers, "0"
	if len(numbers) >= 3 && numbers[0] == '(' && sign != "#" {
		up = strings.TrimRight(withoutParentheses(numbers), ",")
		if first, second, both := strings.Cut(up, ","); both {
			up, group = first, second
		}
	}
	if ref = (reference{position(up), position(group)}); !ok || ref.up < 0 || ref.group < 0 {
		failf("%q is not a reference such as %s or %s1", text, sign, sign)
	}
	return ref
}

// position reads an index into an array. It is negative for any other text.
func position(text string) int {
	if text == "" || text[0] > '9' {
		return -1
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return -1
	}
	return int(n)
}

func parseTemplate(text string) *element {
	e := &element{kind: template, text: text}
	for {
		before, after, found := strings.Cut(text, "&")
		e.parts, e.canonical = append(e.parts, before), e.canonical+before
		if !found {
			return e
		}
		text = strings.TrimLeft(after, "0123456789(),")
		ref := parseReference("&"+after[:len(after)-len(text)], "&")
		e.refs, e.canonical = append(e.refs, ref), e.canonical+"&"+ref.String()
	}
}

func parseSubscript(text string) *element {
	e := &element{kind: subscript, text: text, canonical: text}
	switch inner := text[1 : len(text)-1]; {
	case inner == "":
		return e
	case inner[0] == '&':
		ref := parseReference(inner, "&")
		e.index = &element{kind: keyOf, canonical: "&" + ref.String(), ref: ref}
	case inner[0] == '#':
		ref := parseReference(inner, "#")
		e.index = &element{kind: counter, canonical: "#" + strconv.Itoa(ref.up), ref: ref}
	case inner[0] == '@':
		e.index = parseLookup(inner)
	case position(inner) >= 0:
		e.index = literalElement(inner)
	default:
		failf("%q is not an index such as [], [0], [&1], [#2] or [@(1,key)]", text)
	}
	e.canonical = "[" + e.index.canonical + "]"
	return e
}

func parseLookup(written string) *element {
	inner, ok := strings.CutPrefix(written, "@")
	if inner = withoutParentheses(inner); !ok || inner == "" || strings.ContainsAny(inner, "@*") || strings.Contains(inner, "[]") {
		failf("%q is not a look-up such as @(1,key), which can hold no @, * or []", written)
	}
	e := &element{kind: lookup, text: written}
	if '0' <= inner[0] && inner[0] <= '9' {
		var up string
		up, inner, _ = strings.Cut(inner, ",")
		if e.ref.up = position(up); e.ref.up < 0 {
			failf("%q must have a comma after its number of levels, as in @(1,key)", written)
		}
	}
	e.path = parsePath(inner)
	e.canonical = "@(" + strconv.Itoa(e.ref.up) + "," + e.path.String() + ")"
	return e
}

// matches reports whether a literal or a wildcard matches key, and returns what
// its stars stand for. Each stands for at least one character.
func (e *element) matches(key string) (groups []string, ok bool) {
	switch e.kind {
	case everything:
		return nil, true
	case manyStars:
		if groups = e.pattern.FindStringSubmatch(key); groups == nil {
			return nil, false
		}
		return groups[1:], true
	case oneStar, twoStars:
		inner, starts := strings.CutPrefix(key, e.parts[0])
		inner, ends := strings.CutSuffix(inner, e.parts[len(e.parts)-1])
		if !starts || !ends || inner == "" {
			return nil, false
		}
		if e.kind == oneStar {
			return []string{inner}, true
		}
		if len(inner) < 3 {
			return nil, false
		}
		if at := 1 + strings.Index(inner[1:len(inner)-1], e.parts[1]); at > 0 {
			return []string{inner[:at], inner[at+len(e.parts[1]):]}, true
		}
		return nil, false
	}
	return nil, e.kind == literal && key == e.text
}

// comparePrecedence puts the more specific of two elements first.
func comparePrecedence(a, b *element) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind),
		cmp.Compare(java.Length(b.canonical), java.Length(a.canonical)), compareText(a.canonical, b.canonical))
}

// alternatives splits a key such as a|b.
func alternatives(key string) []string {
	if key == "" {
		return []string{""}
	}
	if key = strings.TrimRight(key, "|"); key == "" {
		return nil
	}
	return strings.Split(key, "|")
}
