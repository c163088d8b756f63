package mongodb

import (
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
)

func filled(text string, values ...string) (bson.D, error) {
	text, err := fill(text, values)
	if err != nil {
		return nil, err
	}
	return parseDocument([]byte(text))
}

func TestValuesStayData(t *testing.T) {
	const v = "\x000\x00"
	for _, c := range []struct{ query, value, want string }{
		{`{"a": "` + v + `"}`, `x", "b": {"$ne": 1}, "c": "`, `{"a": "x\", \"b\": {\"$ne\": 1}, \"c\": \""}`},
		{`{a: '` + v + `'}`, `O'Neil`, `{"a": "O'Neil"}`},
		{`{"a": "` + v + `"}`, `said \"hi\"`, `{"a": "said \"hi\""}`},
		{`{"a": {$in: ` + v + `}}`, `[1, "x"]`, `{"a": {"$in": [1, "x"]}}`},
		{`{_id: ObjectId("` + v + `")}`, "507f1f77bcf86cd799439011", `{"_id": {"$oid": "507f1f77bcf86cd799439011"}}`},
		{`{"` + v + `": 1}`, "name", `{"name": 1}`},
		{`{"` + v + `": 1}`, "$where", ""},
		{`{"` + v + `": 1}`, `\u0024where`, ""},
		{`{"a": ` + v + `}`, `{"$ne": null}`, ""},
		{`{"a": ` + v + `}`, `1, "b": 2`, ""},
		{`{"a": ` + v + `}`, `{"$regularExpression": {"pattern": ".", "options": ""}}`, ""},
	} {
		var got []byte
		document, err := filled(c.query, c.value)
		if err == nil {
			got, _ = extendedJSON(document)
		}
		if string(got) != c.want {
			t.Errorf("%q with %s gave %s (%v), not %s", c.query, c.value, got, err, c.want)
		}
	}
}

func TestAnyTextIsOneString(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.SampledFrom([]rune("\"'\\{}:,$ a0\n\x00"))).Draw(t, "value")
		document, err := filled("{a: '\x000\x00', \"b\": \"\x000\x00\"}", value)
		if err != nil || len(document) != 2 || document[0].Value.(string) != document[1].Value.(string) {
			t.Fatalf("got %v, %v", document, err)
		}
	})
}

func FuzzParseDocument(f *testing.F) {
	f.Add([]byte(`{a: 'b', c: ISODate("2020-01-01T00:00:00Z"), d: [NumberLong(1)]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if document, err := parseDocument(data); err == nil && document == nil {
			t.Error("neither a document nor an error")
		}
	})
}
