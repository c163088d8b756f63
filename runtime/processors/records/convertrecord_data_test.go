package records_test

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	stdjson "encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/records"
	"millrace.dev/millrace/runtime/services/csv"
	"millrace.dev/millrace/runtime/services/json"
)

// A side is a reader or a writer, with its properties as names and values in turn.
type side struct {
	definition *component.Definition
	properties []string
}

func (s side) with(properties ...string) side { return side{s.definition, properties} }

func (s side) withFields(fields string, properties ...string) side {
	return s.with(append(properties, "Schema Access Strategy", "schema-text-property", "Schema Text", `{"type":"record","name":"r","fields":[`+fields+`]}`)...)
}

func (s side) option(id string) componenttest.Option {
	properties := map[string]string{}
	for i := 0; i < len(s.properties); i += 2 {
		properties[s.properties[i]] = s.properties[i+1]
	}
	return componenttest.Service(id, s.definition, properties)
}

var (
	fromCSV, toCSV   = side{definition: csv.Reader}, side{definition: csv.Writer}
	fromJSON, toJSON = side{definition: json.TreeReader}, side{definition: json.Writer}
	toTypedJSON      = toJSON.with("Serialized JSON Input Handling", "DISABLED")
)

// convertText returns the converted content, or else the message of a failure that kept the input whole.
func convertText(t *testing.T, from, to side, input string) (content, failure string) {
	t.Helper()
	h := componenttest.New(t, records.ConvertRecord, map[string]string{"Record Reader": "r", "Record Writer": "w"}, from.option("r"), to.option("w"))
	out := h.Run(componenttest.File{Content: input})
	if failed := out["failure"]; len(failed) == 1 && failed[0].Content == input {
		return "", failed[0].Attributes["record.error.message"]
	}
	if len(out["success"]) != 1 {
		t.Fatalf("got %.300q", out)
	}
	return out["success"][0].Content, ""
}

// keyed returns an array of n objects, each with its number.
func keyed(n int, format string) string {
	objects := make([]string, n)
	for i := range objects {
		objects[i] = fmt.Sprintf(format, i)
	}
	return "[" + strings.Join(objects, ",") + "]"
}

func TestConvertRecordKeepsData(t *testing.T) {
	const inMillis = `{"name":"t","type":{"type":"long","logicalType":"timestamp-millis"}}`
	const micros = "yyyy-MM-dd HH:mm:ss.SSSSSS"
	const clean = `[{"id":1,"name":"Ana"},{"id":2,"name":"Bo"}]`
	for name, test := range map[string]struct {
		from, to    side
		input, want string
	}{
		"byte-order mark":        {fromCSV, toJSON, "\ufeff名前\n太郎\n", `[{"名前":"太郎"}]`},
		"UTF-16":                 {fromCSV, toJSON, "\xff\xfea\x00\n\x00\xe9\x00", `[{"a":"é"}]`},
		"Latin-1":                {fromCSV.with("Character Set", "ISO-8859-1"), toCSV.with("Character Set", "UTF-16LE"), "a\n\xe9", "a\x00\n\x00\xe9\x00\n\x00"},
		"one quote":              {fromCSV, toJSON, "a\n\"\"\"\"\n", `[{"a":"\""}]`},
		"literal quotes":         {fromCSV, toJSON, "v\n\"\"\"quoted\"\"\"\n", `[{"v":"\"quoted\""}]`},
		"another quote":          {fromCSV.with("Quote Character", "'"), toJSON, "a,b\n'x,y',\"z\"\n", `[{"a":"x,y","b":"\"z\""}]`},
		"no escape":              {fromCSV.with("Escape Character", ""), toJSON, "a,b\nx\\,y\n", `[{"a":"x\\","b":"y"}]`},
		"Windows path":           {fromCSV, toJSON, "p,q\nC:\\temp\\new,a\\,b\n", `[{"p":"C:\\temp\\new","q":"a,b"}]`},
		"backslash ends a row":   {fromCSV, toJSON, "a,b\n1,x\\\n2,y\n", `[{"a":1,"b":"x\\"},{"a":2,"b":"y"}]`},
		"quoted space":           {fromCSV, toJSON, "a,b\n\"  pad  \",\" \"\n", `[{"a":"  pad  ","b":" "}]`},
		"repeated name":          {fromCSV, toJSON, "a,a,b\n1,2,3\n", `[{"a":1,"a_2":2,"b":3}]`},
		"header alone":           {fromJSON, toCSV.withFields(`{"name":"a","type":"int"},{"name":"b","type":"int"}`), "[]", "a,b\n"},
		"zip code and money":     {fromCSV, toJSON, "z,m\n01234,1234567.89\n", `[{"z":"01234","m":1234567.89}]`},
		"coordinates":            {fromCSV, toCSV, "v\n52.5200066\n16777217.0\n12345678.9\n", "v\n52.5200066\n16777217.0\n12345678.9\n"},
		"long decimal":           {fromCSV, toJSON, "v\n0.12345678901234567890\n", `[{"v":0.12345678901234567890}]`},
		"long beside fraction":   {fromCSV, toJSON, "v\n9007199254740993\n0.5\n", `[{"v":9007199254740993},{"v":0.5}]`},
		"wide numbers":           {fromJSON, toJSON, `{"i":123456789012345678901234,"d":0.12345678901234567890123}`, `[{"i":123456789012345678901234,"d":0.12345678901234567890123}]`},
		"wide numbers, typed":    {fromJSON, toCSV, `{"i":123456789012345678901234,"d":0.12345678901234567890123}`, "i,d\n123456789012345678901234,0.12345678901234567890123\n"},
		"one numeric type":       {fromJSON, toTypedJSON, `{"v":1} {"v":1.5}`, `[{"v":1.0},{"v":1.5}]`},
		"microseconds":           {fromCSV.with("Timestamp Format", micros), toCSV.with("Timestamp Format", micros), "t\n2024-02-29 13:05:09.123456\n", "t\n2024-02-29 13:05:09.123456\n"},
		"microseconds as epoch":  {fromCSV.with("Timestamp Format", micros+"X"), toJSON, "t\n2024-02-29 13:05:09.123456Z\n", `[{"t":1709211909123.456}]`},
		"microseconds in 1975":   {fromCSV.with("Timestamp Format", micros+"X"), toJSON, "t\n1975-02-28 13:05:09.123456Z\n", `[{"t":"1975-02-28T13:05:09.123456Z"}]`},
		"declared milliseconds":  {fromCSV.with("Timestamp Format", micros+"X"), toJSON.withFields(inMillis), "t\n2024-02-29 13:05:09.123456Z\n", `[{"t":1709211909123}]`},
		"the same, in CSV":       {fromCSV.with("Timestamp Format", micros+"X"), toCSV.withFields(inMillis), "t\n2024-02-29 13:05:09.123456Z\n", "t\n1709211909123\n"},
		"scientific notation":    {fromCSV, toJSON, "v\n1.23456789E+06\n1e-05\n2.5\n", `[{"v":1234567.89},{"v":0.000010},{"v":2.5}]`},
		"long scientific":        {fromCSV, toJSON, "v\n1.2345678901234567890123E+06\n", `[{"v":1234567.8901234567890123}]`},
		"codes with an E":        {fromCSV, toJSON, "v\n1e3\n12E45\n3E-4\n", `[{"v":"1e3"},{"v":"12E45"},{"v":"3E-4"}]`},
		"trailing separator":     {fromCSV, toJSON, "id,name,\n1,Ana,\n2,Bo,\n", clean},
		"trailing, with a title": {fromCSV, toJSON, "Staff;;;\nid;name;;\n1;Ana;;\n2;Bo;;\n", clean},
		"a nameless column":      {fromCSV, toJSON, "a,\n1,\n2,x\n", `[{"a":1,"":null},{"a":2,"":"x"}]`},
		"date of digits":         {fromCSV.with("Date Format", "yyyy-MM-dd"), toJSON.with("Date Format", "yyyyMMdd"), "d\n2024-02-29\n", `[{"d":"20240229"}]`},
		"nested in a cell":       {fromJSON, toCSV.with("CSV Format", "excel"), `{"o":{"k":[1]}}`, "o\r\n\"{\"\"k\"\":[1]}\"\r\n"},
		"a row's only null":      {fromJSON, toCSV, `{"a":null}`, "a\n\"\"\n"},
		"unknown JSON field":     {fromJSON.withFields(`{"name":"a","type":"int"}`), toJSON, `{"x":[{}],"a":1}`, `[{"a":1}]`},
		"lenient JSON":           {fromJSON.with("Allow Comments", "true"), toJSON, "[{id:01,'name':'Ana',}, // note\n{id:+2,name:\"Bo\"},]", clean},
		"semicolons":             {fromCSV, toJSON, "id;name\r\n1;Ana\r\n\r\n2;Bo\r\n", clean},
		"tabs and quotes":        {fromCSV, toJSON, "\"id\"\t\"name\"\n1\t\"Ana\"\n2\t\"Bo\"", clean},
		"Excel's sep line":       {fromCSV, toJSON, "sep=;\nid;name\n1;Ana\n2;Bo", clean},
		"rows of separators":     {fromCSV, toJSON, "id,name\n1,Ana\n,\n2,Bo\n,\n", clean},
		"a row of nulls":         {fromJSON, toCSV, `{"a":null,"b":null}`, "a,b\n\"\",\n"},
		"keys that are data":     {fromJSON, toTypedJSON, keyed(60_000, `{"m":{"k%d":1}}`), keyed(60_000, `{"m":{"k%d":1}}`)},
		"title":                  {fromCSV, toJSON, "#note\nid,name\n1,Ana\n2,Bo\n", clean},
		"padded title":           {fromCSV, toJSON, "Staff;\n;\nid;name\n1;Ana\n2;Bo\n", clean},
		"title, given schema":    {fromCSV.withFields(`{"name":"id","type":"int"},{"name":"name","type":"string"}`, "Skip Header Line", "true"), toJSON, "Staff\nid;name\n1;Ana\n2;Bo\n", clean},
	} {
		t.Run(name, func(t *testing.T) {
			if got, failure := convertText(t, test.from, test.to, test.input); got != test.want {
				t.Errorf("got %.300q %s\nwant %.300q", got, failure, test.want)
			}
		})
	}
}

func TestConvertRecordNamesTheFault(t *testing.T) {
	for _, test := range []struct {
		from        side
		input, want string
	}{
		{fromCSV, "a,b\n1,2,3,4\n", "line 2: the row has 4 values and the header has 2"},
		{fromCSV, "a,b,\n" + strings.Repeat("1,2,\n", 20) + "1,2,3\n", "line 22: the row has a value after the last column"},
		{fromCSV, "name\nLee, Bo\nKim, Al\n", "line 2: the row has 2 values"},
		{fromCSV, "a,b\n1,2\n3,\"open\n", "line 3: a quote is never closed"},
		{fromCSV, "a\nx\ncaf\xe9\n", "line 3: the byte 0xE9 is not UTF-8"},
		{fromCSV.withFields(`{"name":"n","type":"int"}`), "1\nx\n", `line 2: field "n": "x" is not of type int`},
		{fromCSV.withFields(`{"name":"d","type":{"type":"int","logicalType":"date"}}`, "Date Format", "dd/MM/yyyy"), "30/02/2023", "is not a date in the format dd/MM/yyyy"},
		{fromJSON, "{\"a\":1}\n{\"a\":}", "line 2, record 2: found"},
		{fromJSON, keyed(60_000, `{"k%d":1}`), "over 50000 different field names"},
		{fromJSON, `[{"a":1}`, "the JSON ends where a comma or ] should be"},
		{fromJSON, `{"a":` + strings.Repeat("[", 5000), "nested more than 1000 deep"},
		{fromJSON.with("Max String Length", "2 B"), `{"a":"abc"}`, "raise Max String Length"},
	} {
		if got, failure := convertText(t, test.from, toJSON, test.input); !strings.Contains(failure, test.want) {
			t.Errorf("%.40q: got %.300q %s, want %s", test.input, got, failure, test.want)
		}
	}
}

func TestConvertRecordKeepsTheDayWestOfUTC(t *testing.T) {
	local := time.Local
	t.Cleanup(func() { time.Local = local })
	time.Local = time.FixedZone("west", -8*3600)
	got, _ := convertText(t, fromJSON.with("Date Format", "yyyy-MM-dd"), toCSV.with("Date Format", "dd/MM/yyyy"), `{"d":"2000-01-01"}`)
	if got != "d\n01/01/2000\n" {
		t.Errorf("got %q", got)
	}
}

// The content is large enough to be inferred in parts and read ahead, and its
// text is full of what looks like the end of a record.
func TestConvertRecordRoundTripsLargeContent(t *testing.T) {
	for _, pieces := range [][]string{{"é", "x", "名", "\\", ",", "\"", ";"}, {"\n", "\r\n", "},{", "\"", "é"}} {
		random := rand.New(rand.NewPCG(1, 2))
		var want bytes.Buffer
		for i := 0; want.Len() < 6<<20; i++ {
			text := "<"
			for range random.IntN(60) {
				text += pieces[random.IntN(len(pieces))]
			}
			quoted, _ := stdjson.Marshal(text[1:] + "!")
			fmt.Fprintf(&want, `{"id":%d,"text":%s,"ok":%t},`, i, quoted, i%3 == 0)
		}
		input := "[" + want.String() + `{"id":3000000000,"text":"last","ok":null}]`
		table, failure := convertText(t, fromJSON, toCSV.with("Trim Fields", "false"), input)
		if failure != "" {
			t.Fatal(failure)
		}
		if got, failure := convertText(t, fromCSV, toJSON, table); got != input {
			t.Errorf("with %q the records changed: %s", pieces, failure)
		}
	}
}

func TestConvertRecordCompressesJSON(t *testing.T) {
	input := "[" + strings.Repeat(`{"a":"some text"},`, 9000) + `{"a":"end"}]`
	for format, open := range map[string]func(io.Reader) (io.Reader, error){
		"gzip":          func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"bzip2":         func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
		"xz-lzma2":      func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) },
		"zstd":          func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
		"snappy framed": func(r io.Reader) (io.Reader, error) { return s2.NewReader(r), nil },
		"snappy": func(r io.Reader) (io.Reader, error) {
			data, _ := io.ReadAll(r)
			data, err := xerial.Decode(data)
			return bytes.NewReader(data), err
		},
	} {
		packed, _ := convertText(t, fromJSON, toJSON.with("Compression Format", format), input)
		r, err := open(strings.NewReader(packed))
		if err != nil {
			t.Fatal(format, err)
		}
		if got, err := io.ReadAll(r); string(got) != input {
			t.Errorf("%s: got %d bytes, %v", format, len(got), err)
		}
	}
}
