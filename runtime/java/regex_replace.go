package java

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Replacement is a parsed replacement text, in which $1 and ${name} stand for groups and a backslash makes
// the next character literal. It belongs to the Regex that parsed it.
type Replacement struct {
	parts []replacementPart
	// err is raised at the first match, because Java does not look at the replacement before then.
	err error
}

// replacementPart is some text and then a group, or no group if that is negative.
type replacementPart struct {
	text  string
	group int
}

// ParseReplacement parses a replacement for use with [Regex.Replace] or [Replacement.Append].
func (r *Regex) ParseReplacement(replacement string) (*Replacement, error) {
	parsed := r.parseReplacement(replacement)
	if parsed.err != nil {
		return nil, parsed.err
	}
	return parsed, nil
}

func (r *Regex) parseReplacement(replacement string) *Replacement {
	parsed := &Replacement{}
	text := ""
	for rest := replacement; ; {
		i := strings.IndexAny(rest, `\$`)
		if i < 0 {
			parsed.parts = append(parsed.parts, replacementPart{text + rest, -1})
			return parsed
		}
		text += rest[:i]
		var err error
		switch special, after := rest[i], rest[i+1:]; {
		case special == '$':
			var group int
			group, rest, err = r.groupReference(after)
			parsed.parts = append(parsed.parts, replacementPart{text, group})
		case after == "":
			err = errors.New(`it ends with a backslash; write \\ for a literal one`)
		default:
			parsed.parts = append(parsed.parts, replacementPart{text, -1}, replacementPart{after[:1], -1})
			rest = after[1:]
		}
		if err != nil {
			return &Replacement{err: fmt.Errorf("replacement %s: %w", Excerpt(replacement), err)}
		}
		text = ""
	}
}

// groupReference reads what follows a $. A number takes as many digits as still name a group.
func (r *Regex) groupReference(s string) (group int, rest string, err error) {
	if after, ok := strings.CutPrefix(s, "{"); ok {
		name, rest, closed := strings.Cut(after, "}")
		group := slices.Index(r.groupNames, name)
		if !closed || group < 1 {
			return 0, "", fmt.Errorf("the regular expression has no group named %s", Excerpt(name))
		}
		return group, rest, nil
	}
	if s == "" || !isDigit(s[0]) {
		return 0, "", errors.New(`$ must be followed by a group; write \$ for a dollar sign`)
	}
	group, rest = int(s[0]-'0'), s[1:]
	for rest != "" && isDigit(rest[0]) && group*10+int(rest[0]-'0') <= r.NumGroups() {
		group, rest = group*10+int(rest[0]-'0'), rest[1:]
	}
	if group > r.NumGroups() {
		return 0, "", fmt.Errorf("the regular expression has no group %d", group)
	}
	return group, rest, nil
}

// Append appends the replacement for one match in s to dst.
func (p *Replacement) Append(dst []byte, s string, match []int) []byte {
	for _, part := range p.parts {
		dst = append(dst, part.text...)
		if part.group >= 0 && match[2*part.group] >= 0 {
			dst = append(dst, s[match[2*part.group]:match[2*part.group+1]]...)
		}
	}
	return dst
}

// Replace replaces the first n matches in s, or all of them if n is negative.
func (r *Regex) Replace(s string, replacement *Replacement, n int) (string, error) {
	var out []byte
	copied, count := 0, 0
	err := r.each(s, func(m []int) bool {
		if count == n {
			return false
		}
		if count++; count == 1 {
			out = make([]byte, 0, len(s)+len(s)/8+16)
		}
		out = replacement.Append(append(out, s[copied:m[0]]...), s, m)
		copied = m[1]
		return count != n && replacement.err == nil
	})
	switch {
	case err != nil:
		return "", err
	case count == 0:
		return s, nil
	case replacement.err != nil:
		return "", replacement.err
	}
	return string(append(out, s[copied:]...)), nil
}

// ReplaceAll is Matcher.replaceAll. As in Java, a malformed replacement is an error only if s matches.
func (r *Regex) ReplaceAll(s, replacement string) (string, error) {
	return r.Replace(s, r.parseReplacement(replacement), -1)
}

// ReplaceFirst is Matcher.replaceFirst.
func (r *Regex) ReplaceFirst(s, replacement string) (string, error) {
	return r.Replace(s, r.parseReplacement(replacement), 1)
}

// QuoteReplacement returns a replacement that stands for s itself.
func QuoteReplacement(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, `\`, `\\`), `$`, `\$`)
}
