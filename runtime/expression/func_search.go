package expression

import (
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

var (
	regexes         = cache[*java.Regex]{compile: func(s string) (*java.Regex, error) { return java.CompileRegex(s, 0) }}
	patternMappings = cache[[]patternMapping]{compile: parsePatternMappings}
)

func searchFunctions() map[string]*function {
	return map[string]*function{
		"startsWith":       testText(strings.HasPrefix),
		"endsWith":         testText(strings.HasSuffix),
		"contains":         testText(strings.Contains),
		"indexOf":          indexOf(strings.Index),
		"lastIndexOf":      indexOf(strings.LastIndex),
		"find":             testRegex((*java.Regex).Contains),
		"matches":          testRegex((*java.Regex).Matches),
		"replaceFirst":     replaceRegex((*java.Regex).ReplaceFirst),
		"replaceAll":       replaceRegex((*java.Regex).ReplaceAll),
		"replaceByPattern": {subject: String, params: []Type{String}, result: String, ifNull: &null, nullArgs: nullPasses, prepare: replaceByPattern},
	}
}

func indexOf(index func(s, part string) int) *function {
	absent := wholeValue(-1)
	return &function{
		subject: String, params: []Type{String}, result: WholeNumber, ifNull: &absent,
		apply: func(v value, args []value) (value, error) {
			if i := index(v.s, args[0].s); i >= 0 {
				return wholeValue(int64(java.Length(v.s[:i]))), nil
			}
			return absent, nil
		},
	}
}

func testRegex(test func(*java.Regex, string) (bool, error)) *function {
	return &function{
		subject: String, params: []Type{String}, result: Boolean, ifNull: &falseValue, nullArgs: nullAsSubject,
		prepare: func(args []operand) (applier, error) {
			regex, err := regexes.checked(args[0])
			return func(v value, args []value) (value, error) {
				re, err := regex(args[0].s)
				if err != nil {
					return null, err
				}
				ok, err := test(re, v.s)
				return boolValue(ok), err
			}, err
		},
	}
}

func replaceRegex(replace func(re *java.Regex, s, replacement string) (string, error)) *function {
	return &function{
		subject: String, params: []Type{String, String}, result: String, ifNull: &null, nullArgs: nullPasses,
		prepare: func(args []operand) (applier, error) {
			regex := regexes.lookup(args[0])
			return func(v value, args []value) (value, error) {
				if args[0].isNull() {
					return null, errNoValue(0)
				}
				re, err := regex(args[0].s)
				if err != nil {
					return null, err
				}
				if args[1].isNull() { // which matters only if there is something to replace
					if found, err := re.Contains(v.s); !found {
						return v, err
					}
					return null, errNoValue(1)
				}
				s, err := replace(re, v.s, args[1].s)
				return stringValue(s), err
			}, nil
		},
	}
}

type patternMapping struct {
	pattern     *java.Regex
	replacement string
}

// parsePatternMappings reads "regex:text, regex:text". As in NiFi, a pair with a blank half or a malformed
// regex is left out.
func parsePatternMappings(list string) ([]patternMapping, error) {
	if java.IsBlank(strings.TrimRight(list, ",")) {
		return nil, nil
	}
	var mappings []patternMapping
	for pair := range strings.SplitSeq(strings.TrimRight(list, ","), ",") {
		pattern, replacement, _ := strings.Cut(java.Trim(pair), ":")
		if strings.Trim(replacement, ":") == "" {
			return nil, fmt.Errorf("%s must be written as regex:replacement", java.Excerpt(pair))
		}
		if re, err := java.CompileRegex(pattern, 0); err == nil && !java.IsBlank(pattern) && !java.IsBlank(replacement) {
			mappings = append(mappings, patternMapping{re, replacement})
		}
	}
	return mappings, nil
}

func replaceByPattern(args []operand) (applier, error) {
	list, err := patternMappings.checked(args[0])
	return func(v value, args []value) (value, error) {
		mappings, err := list(args[0].s)
		for _, mapping := range mappings {
			if ok, err := mapping.pattern.Matches(v.s); ok || err != nil {
				return stringValue(mapping.replacement), err
			}
		}
		return v, err
	}, err
}
