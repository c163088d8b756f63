package mongodb

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.mongodb.org/mongo-driver/v2/bson"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// parseDocument reads one document in Extended JSON, or in the shell's looser form of it.
func parseDocument(data []byte) (document bson.D, err error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if !json.Valid(data) {
		data = []byte(strict(string(data)))
		if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
			return nil, fmt.Errorf("it is not one JSON document: %w", err)
		}
	}
	if data[0] != '{' {
		return nil, errors.New("it is not a JSON object; split an array first, or use PutMongoRecord")
	}
	document = bson.D{}
	return document, bson.UnmarshalExtJSON(data, false, &document)
}

const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

var (
	shellToken = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(quoted + `|(?:new )?(ObjectId|ISODate|Date|NumberLong|NumberInt|NumberDecimal)\(\s*["']?([\w.:+-]*)["']?\s*\)|([\pL_$][\pL\d_$.]*)\s*:`)
	})
	// A slot is the number of an expression's value, between two NULs.
	slot        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x00\d+\x00`) })
	slotContext = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:` + quoted + `)(?:\s*:)?|\x00\d+\x00`) })
)

// strict rewrites bare keys, single quotes and the likes of ObjectId("...") as Extended JSON.
func strict(text string) string {
	return shellToken().ReplaceAllStringFunc(text, func(token string) string {
		switch token[0] {
		case '"':
			return token
		case '\'':
			return `"` + strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`).Replace(token[1:len(token)-1]) + `"`
		}
		parts := shellToken().FindStringSubmatch(token)
		if parts[3] != "" {
			return `"` + parts[3] + `":`
		}
		key := map[string]string{"ObjectId": "oid", "ISODate": "date", "Date": "date", "NumberLong": "numberLong", "NumberInt": "numberInt", "NumberDecimal": "numberDecimal"}[parts[1]]
		if _, err := strconv.ParseInt(parts[2], 10, 64); err == nil && key == "date" {
			return `{"$date":{"$numberLong":"` + parts[2] + `"}}`
		}
		return `{"$` + key + `":"` + parts[2] + `"}`
	})
}

// documentProperty returns a property as a document for each FlowFile, or as nil if it is unset.
// One that is a single expression is the whole document. In any other, the text
// around the expressions decides the structure, and their values are data.
func documentProperty(c *component.Config, name string) func(*component.FlowFile) (bson.D, error) {
	parse := func(text string) (bson.D, error) { return parseDocument([]byte(text)) }
	if !c.Has(name) || c.Known(name) || !strings.HasPrefix(strings.TrimSpace(c.Text(name)), "{") {
		return component.PerFlowFile(c, name, parse)
	}
	template := c.Expression(name)
	return func(f *component.FlowFile) (document bson.D, err error) {
		var values []string
		text, err := template.EvalScope(expression.Scope{Attributes: f, Decorate: func(value string) string {
			values = append(values, value)
			return "\x00" + strconv.Itoa(len(values)-1) + "\x00"
		}})
		if err == nil {
			text, err = fill(text, values)
		}
		if err == nil {
			document, err = parse(text)
		}
		if err != nil {
			return nil, fmt.Errorf("property %q: %w", name, err)
		}
		return document, nil
	}
}

// fill puts values in their slots, so that none adds a member or an operator.
func fill(text string, values []string) (filled string, failed error) {
	value := func(slot string) string {
		if i, err := strconv.Atoi(strings.Trim(slot, "\x00")); err == nil && i < len(values) {
			return values[i]
		}
		return slot
	}
	filled = slotContext().ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == 0 {
			var holder bson.D
			if v := value(token); json.Valid([]byte(v)) && bson.UnmarshalExtJSON([]byte(`{"v":`+v+`}`), false, &holder) == nil && isData(holder) {
				return v
			}
			failed = fmt.Errorf("an expression gave %.80q, which is not one JSON value without operators; put quotes around one that gives text", value(token))
			return ""
		}
		token, written := slot().ReplaceAllStringFunc(token, func(slot string) string {
			text := value(slot)
			// What escapeJson has been through is not escaped twice.
			var unescaped string
			if json.Unmarshal([]byte(`"`+text+`"`), &unescaped) == nil {
				text = unescaped
			}
			escaped, _ := json.Marshal(text)
			return strings.ReplaceAll(string(escaped[1:len(escaped)-1]), "'", `\u0027`)
		}), token
		if strings.HasSuffix(token, ":") && token[1] == '$' && written[1] != '$' {
			failed = fmt.Errorf("an expression gave the operator %.80s as the name of a field", token)
		}
		return token
	})
	return filled, failed
}

// isData reports whether a value in a query would match only itself.
func isData(value any) bool {
	switch v := value.(type) {
	case bson.D:
		return !slices.ContainsFunc(v, func(e bson.E) bool { return strings.HasPrefix(e.Key, "$") || !isData(e.Value) })
	case bson.A:
		return !slices.ContainsFunc(v, func(element any) bool { return !isData(element) })
	case bson.Regex, bson.JavaScript, bson.CodeWithScope:
		return false
	}
	return true
}

// member returns the value under a key or, failing that, at the end of its dotted path.
func member(document bson.D, key string) any {
	for _, e := range document {
		if e.Key == key {
			return e.Value
		}
	}
	for _, e := range document {
		if rest, ok := strings.CutPrefix(key, e.Key+"."); ok {
			inner, _ := e.Value.(bson.D)
			return member(inner, rest)
		}
	}
	return nil
}

// byKeys returns a query for the documents that have this one's values under keys.
func byKeys(document bson.D, keys []string) (query bson.D, err error) {
	for _, key := range keys {
		value := member(document, key)
		if value == nil {
			return nil, fmt.Errorf("the update key %q has no value", key)
		}
		query = append(query, bson.E{Key: key, Value: bson.D{{Key: "$eq", Value: value}}})
	}
	if query == nil {
		return nil, errors.New("there is no update key")
	}
	return query, nil
}
