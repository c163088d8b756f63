package record_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/record"
)

func number(t *testing.T, text string) record.Value {
	t.Helper()
	v, ok := record.NumberValue(text)
	if !ok {
		t.Fatalf("%s is not a number", text)
	}
	return v
}

func TestCoerce(t *testing.T) {
	text := record.StringValue
	for _, test := range []struct {
		from record.Value
		to   record.Kind
		want string // "" is an error
	}{
		{text("007"), record.Int, "7"},
		{text("1.9"), record.Int, ""},
		{text("2147483648"), record.Int, ""},
		{text("128"), record.Byte, ""},
		{number(t, "-1.9"), record.Int, "-1"},
		{number(t, "1e30"), record.Long, ""},
		{number(t, "12"), record.Double, "12.0"},
		{record.FloatValue(0.1), record.Double, "0.1"},
		{text("1e999"), record.Double, ""},
		{text("+.50"), record.Decimal, "0.50"},
		{text("1e99999"), record.Decimal, ""},
		{text("TRUE"), record.Boolean, "true"},
		{text("yes"), record.Boolean, ""},
		{text("2024-02-29"), record.Date, "2024-02-29"},
		{text("2024-02-30"), record.Date, ""},
		{text("0F6C2D1E-9A3B-4C5D-8E7F-123456789ABC"), record.UUID, "0f6c2d1e-9a3b-4c5d-8e7f-123456789abc"},
	} {
		got, err := record.Coerce(test.from, record.Of(test.to), nil)
		if (err != nil) != (test.want == "") || err == nil && (got.Text() != test.want || got.Kind() != test.to) {
			t.Errorf("%s as %s: got %s, %v; want %q", test.from, test.to, got, err, test.want)
		}
	}
}

func TestTimestampsSurviveWithoutAFormat(t *testing.T) {
	for _, text := range []string{"1709211909123", "1709211909123.456", "1709211909123.456789"} {
		v, err := record.ParseText(text, record.Of(record.Timestamp), nil)
		if got := string((*record.Formats)(nil).Append(nil, v)); got != text {
			t.Errorf("%s became %s, %v", text, got, err)
		}
	}
}

func TestTimestampsNear1970SurviveWithoutAFormat(t *testing.T) {
	for _, year := range []int{1950, 1965, 1970, 1977, 1979} {
		want := time.Date(year, 3, 4, 5, 6, 7, 123456000, time.UTC)
		text := string((*record.Formats)(nil).Append(nil, record.TimestampValue(want)))
		if got, err := record.ParseText(text, record.Of(record.Timestamp), nil); err != nil || !got.Time().Equal(want) {
			t.Errorf("%s was written as %s and read as %s, %v", want, text, got, err)
		}
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	ascending := strings.Fields("-1e30 -1.5 0 0.1 0.10000000000000000001 9007199254740992 9007199254740993 9007199254740993.5 1e400")
	for i := 1; i < len(ascending); i++ {
		if record.CompareNumbers(number(t, ascending[i-1]), number(t, ascending[i])) >= 0 {
			t.Errorf("%s is not below %s", ascending[i-1], ascending[i])
		}
	}
}

func TestInferredTypesHoldTheirData(t *testing.T) {
	for cells, want := range map[string]string{
		"1 2": "int", "1 3000000000": "long", "1 2.5": "float", "1 19.99": "double", "16777217 0.5": "double",
		"9007199254740993 0.5": "decimal", "01234": "string", "1 x true": "boolean or int or string", "": "string",
	} {
		var shape record.Shape
		for cell := range strings.FieldsSeq(cells) {
			shape.AddText(cell, nil)
		}
		if got := shape.Type().String(); got != want {
			t.Errorf("%s: got %s, want %s", cells, got, want)
		}
	}
}

const everyType = `{"type":"record","name":"a.Node", /* a comment */ "fields":[
	{"name":"url","type":"string","default":"http://x","aliases":["link"]},
	{"name":"money","type":{"type":"fixed","name":"M","size":9,"logicalType":"decimal","precision":20,"scale":2}},
	{"name":"at","type":["null",{"type":"long","logicalType":"timestamp-nanos"}]},
	{"name":"suit","type":{"type":"enum","name":"Suit","symbols":["A","B"]}},
	{"name":"any","type":["int","string",{"type":"map","values":["null","Suit"]}]},
	{"name":"children","type":{"type":"array","items":"Node"}}]}`

func TestAvroTextRoundTrips(t *testing.T) {
	schema, err := record.ParseAvro(everyType)
	if err != nil {
		t.Fatal(err)
	}
	text := record.NewSchema(schema.Fields...).AvroText()
	if again, err := record.ParseAvro(text); err != nil || !again.Equal(schema) {
		t.Errorf("%s: %v", text, err)
	}
	odd, err := record.ParseAvro(record.StringSchema("first name", "first_name").AvroText())
	if err != nil || odd.Index("first name") != 0 || odd.Index("first_name") != 1 {
		t.Errorf("names were lost: %v", err)
	}
}

func FuzzParseAvro(f *testing.F) {
	f.Add(everyType)
	f.Fuzz(func(t *testing.T, text string) {
		if schema, err := record.ParseAvro(text); err == nil {
			if _, err := record.ParseAvro(record.NewSchema(schema.Fields...).AvroText()); err != nil {
				t.Error(err)
			}
		}
	})
}

// A counter reuses one record, and the array in it.
type counter struct {
	record.Record
	element  [1]record.Value
	n, limit int
}

func (c *counter) Close() {}

func (c *counter) Read() (*record.Record, error) {
	if c.n++; c.n > c.limit {
		return nil, io.ErrUnexpectedEOF
	}
	c.element[0] = record.LongValue(int64(c.n))
	c.Reset(c.Schema())[0] = record.ArrayValue(c.element[:])
	return &c.Record, nil
}

func TestReadAheadKeepsOrderAndEndsWithTheError(t *testing.T) {
	for _, wanted := range []int{10, 5000} {
		source := &counter{limit: 5000}
		source.Reset(record.StringSchema("a"))
		reader := record.ReadAhead(source, 1<<30)
		for n := 1; n <= wanted; n++ {
			if r, err := reader.Read(); err != nil || r.At(0).Elements()[0].Int64() != int64(n) {
				t.Fatalf("record %d: %v", n, err)
			}
		}
		if _, err := reader.Read(); errors.Is(err, io.ErrUnexpectedEOF) != (wanted == source.limit) {
			t.Errorf("after %d records: %v", wanted, err)
		}
		reader.Close()
	}
}
