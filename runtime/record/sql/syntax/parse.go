// Package syntax reads the SELECT statements of Apache Calcite's SQL, with the
// lexical rules that NiFi chooses: names keep their letter case and match in
// any, and double quotes enclose a name.
//
// The parser is participle's, built from the grammar in this package's struct
// tags. The well-kept Go parsers each read one database server's dialect: those of
// Vitess and ClickHouse refuse a third of the statements that are checked
// against Calcite, for such things as FILTER, NULLS FIRST and SIMILAR TO.
package syntax

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// The limits on a statement.
const (
	MaxLength = 1 << 20
	MaxDepth  = 200
)

// An UnsupportedError names something that Calcite has and Millrace does not.
type UnsupportedError struct{ Feature string }

func (e *UnsupportedError) Error() string { return e.Feature + " is not supported" }

// Unsupported returns an [*UnsupportedError].
func Unsupported(format string, args ...any) error {
	return &UnsupportedError{fmt.Sprintf(format, args...)}
}

// reserved are the words that cannot be a name without quotes. Calcite reserves
// many more, so a column called value or date needs quotes only there.
const reserved = ` ALL AND AS BETWEEN BY CASE CROSS DISTINCT ELSE END ESCAPE EXCEPT EXISTS FALSE FETCH FOR FROM FULL GROUP HAVING IN
	INNER INTERSECT IS JOIN LEFT LIKE LIMIT NATURAL NOT NULL OFFSET ON OR ORDER OUTER OVER RIGHT SELECT THEN TRUE UNION USING
	WHEN WHERE WINDOW WITH `

// absent are the words that start a part of Calcite's grammar which this one lacks.
const absent = `APPLY ASOF CUBE EXCLUDE GROUPING IGNORE LATERAL MATCH_RECOGNIZE MULTISET OVERLAPS PIVOT QUALIFY RECURSIVE RESPECT
	ROLLUP SOME ANY SYMMETRIC TABLESAMPLE UNNEST UNPIVOT VALUES WITHIN JSON_OBJECT JSON_ARRAY JSON_OBJECTAGG RETURNING ZONE`

var parser = sync.OnceValue(func() *participle.Parser[statement] {
	tokens := lexer.MustSimple([]lexer.SimpleRule{
		{Name: "space", Pattern: `[\s\p{Zs}\x{FEFF}]+|--[^\n]*|(?s:/\*.*?\*/)`},
		{Name: "Word", Pattern: `[\p{L}_$][\p{L}\p{M}\p{N}_$]*`},
		{Name: "Number", Pattern: `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`},
		{Name: "String", Pattern: `'(?:[^']|'')*'`},
		{Name: "Quoted", Pattern: "\"(?:[^\"]|\"\")*\"|`(?:[^`]|``)*`"},
		{Name: "Symbol", Pattern: `<>|!=|<=|>=|\|\||[-+*/%=<>(),.;\[\]]`},
		{Name: "Keyword", Pattern: `\x00`}, // Words become keywords below.
	})
	keyword, keywords := tokens.Symbols()["Keyword"], strings.Fields(reserved)
	return participle.MustBuild[statement](
		participle.Lexer(tokens), participle.CaseInsensitive("Word", "Keyword"), participle.UseLookahead(3),
		participle.Map(func(t lexer.Token) (lexer.Token, error) {
			if slices.Contains(keywords, strings.ToUpper(t.Value)) {
				t.Type = keyword
			}
			return t, nil
		}, "Word"))
})

// Parse reads one statement.
func Parse(text string) (*Query, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the statement is longer than %d bytes", MaxLength)
	}
	tokens, err := parser().Lex("", strings.NewReader(text))
	if err != nil {
		return nil, explain(err, nil)
	}
	if depth(tokens) > MaxDepth {
		return nil, fmt.Errorf("the statement nests more than %d deep", MaxDepth)
	}
	stream, err := lexer.Upgrade(&replay{tokens})
	if err != nil {
		return nil, err
	}
	parsed, err := parser().ParseFromLexer(stream)
	if err != nil {
		return nil, explain(err, tokens)
	}
	return parsed.Query, nil
}

// A replay is a lexer whose work is already done.
type replay struct{ tokens []lexer.Token }

func (r *replay) Next() (lexer.Token, error) {
	next := r.tokens[0]
	r.tokens = r.tokens[1:]
	return next, nil
}

func depth(tokens []lexer.Token) (deepest int) {
	open := 0
	for _, t := range tokens {
		switch strings.ToUpper(t.Value) {
		case "(", "[", "CASE":
			open++
		case ")", "]", "END":
			open--
		}
		deepest = max(deepest, open)
	}
	return deepest
}

// explain words the parser's error for the author of the statement.
func explain(err error, tokens []lexer.Token) error {
	var failure participle.Error
	if !errors.As(err, &failure) {
		return err
	}
	at := failure.Position()
	place := fmt.Sprintf("at line %d, column %d", at.Line, at.Column)
	i := slices.IndexFunc(tokens, func(t lexer.Token) bool { return t.Pos.Offset >= at.Offset })
	if i < 0 {
		return fmt.Errorf("a quote is not closed, or a character is out of place, %s", place)
	}
	for _, near := range tokens[max(i-2, 0):min(i+2, len(tokens))] {
		if word := strings.ToUpper(near.Value); slices.Contains(strings.Fields(absent), word) {
			return Unsupported("%s, %s,", word, place)
		}
	}
	switch word := strings.ToUpper(tokens[i].Value); {
	case tokens[i].EOF():
		return errors.New("the statement ends too soon")
	case slices.Contains(strings.Fields(reserved), word):
		return fmt.Errorf("%s is out of place %s; as a name it needs double quotes", word, place)
	}
	return fmt.Errorf("%.40q is out of place %s", tokens[i].Value, place)
}

// A Name is an identifier, without its quotes.
type Name string

// Capture is for the parser.
func (n *Name) Capture(tokens []string) error {
	*n = Name(unquote(tokens[0]))
	return nil
}

func unquote(token string) string {
	if quote := token[:1]; strings.Contains("'\"`", quote) {
		return strings.ReplaceAll(token[1:len(token)-1], quote+quote, quote)
	}
	return token
}

// A Word is one or more keywords, in upper case.
type Word string

// Capture is for the parser.
func (w *Word) Capture(tokens []string) error {
	*w = Word(strings.TrimSpace(string(*w) + " " + strings.ToUpper(strings.Join(tokens, " "))))
	return nil
}
