package json

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/record"
)

func open(t testing.TB, readers record.ReaderFactory, text []byte) (record.Reader, error) {
	return readers.NewReader(t.Context(), &component.FlowFile{Content: component.ContentOf(text)}, record.ReadOptions{})
}

func orders(n int) (text []byte) {
	for i := range n {
		text = fmt.Appendf(text, `{"id":%d,"at":"2024-02-29T13:05:%02dZ","customer":"customer%d@example.com","to":{"country":"PT"},`+
			`"amount":%d.%02d,"sizes":[%d],"ok":true,"note":"Leave it at the door, and ring twice"}`+"\n", i, i%60, i*7, i%900, i%100, i%9)
	}
	return text
}

func TestRecordsCostNoAllocation(t *testing.T) {
	for _, handling := range []string{"ENABLED", "DISABLED"} {
		reader, err := open(t, componenttest.NewService[record.ReaderFactory](t, TreeReader), orders(2000))
		if err != nil {
			t.Fatal(err)
		}
		writers := componenttest.NewService[record.WriterFactory](t, Writer, "Serialized JSON Input Handling", handling)
		writer, _ := writers.NewWriter(t.Context(), nil, reader.Schema(), io.Discard, record.WriteOptions{})
		if n := testing.AllocsPerRun(1500, func() {
			if r, err := reader.Read(); err != nil || writer.Write(r) != nil {
				t.Fatal(err)
			}
		}); n > 0 {
			t.Errorf("%s: %v allocations for each record", handling, n)
		}
	}
}

func TestChangingANestedRecordForgetsTheSource(t *testing.T) {
	reader, _ := open(t, componenttest.NewService[record.ReaderFactory](t, TreeReader), orders(1))
	read, _ := reader.Read()
	for _, r := range []*record.Record{read.Clone(), new(record.Arena).Copy(read), read} {
		had := r.Source()
		if r.Get("to").Record().Set("country", record.StringValue("NO")); had == "" || r.Source() != "" {
			t.Errorf("the source went from %q to %q", had, r.Source())
		}
	}
}

func TestStartingFieldOfEveryDocument(t *testing.T) {
	const pages = 10_000 // many windows
	page := `{"note":"data","reply":{"data":[{"n":1},{"n":2}],"meta":{"data":[{"n":100}]}}}` + "\n" + `{"reply":{"data":null}}`
	factory := componenttest.NewService[record.ReaderFactory](t, TreeReader, "Starting Field Strategy", "NESTED_FIELD", "Starting Field Name", "data")
	reader, err := open(t, factory, []byte(strings.Repeat(page, pages)))
	if err != nil {
		t.Fatal(err)
	}
	var sum int64
	for r, err := range record.All(reader) {
		if err != nil {
			t.Fatal(err)
		}
		sum += r.Get("n").Int64()
	}
	if sum != 3*pages {
		t.Errorf("the records add up to %d, want %d", sum, 3*pages)
	}
}

// FuzzReader checks that the parser agrees with encoding/json, and that an inferred schema loses nothing.
func FuzzReader(f *testing.F) {
	f.Add(`[{"a":[1,"x",null,{"b":1.50}],"s":"\u00e9\ud83d\ude00\n"},{"a":{"c":-1e3}}]`)
	f.Add(`{a:'x', /* c */ "data":[{"n":.5}]}`)
	strict := componenttest.NewService[record.ReaderFactory](f, TreeReader)
	lenient := componenttest.NewService[record.ReaderFactory](f, TreeReader, "Parsing Strategy", "LENIENT", "Starting Field Strategy", "NESTED_FIELD", "Starting Field Name", "data")
	copying := componenttest.NewService[record.WriterFactory](f, Writer)
	typed := componenttest.NewService[record.WriterFactory](f, Writer, "Pretty Print JSON", "true")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := ParseValue(text, nil, nil); err == nil && !stdjson.Valid([]byte(text)) ||
			err != nil && stdjson.Valid([]byte(text)) && !strings.ContainsAny(text, "eE") && len(text) < maxDepth && utf8.ValidString(text) {
			t.Fatalf("disagrees with encoding/json: %v", err)
		}
		for i, writers := range []record.WriterFactory{copying, copying, typed} {
			reader, err := open(t, []record.ReaderFactory{lenient, strict, strict}[i], []byte(text))
			if err != nil {
				continue
			}
			var out bytes.Buffer
			writer, _ := writers.NewWriter(t.Context(), nil, reader.Schema(), &out, record.WriteOptions{})
			for r, err := range record.All(reader) {
				if err == nil {
					err = writer.Write(r)
				}
				if err != nil {
					t.Fatalf("the inferred schema does not hold the data: %v", err)
				}
			}
			if _, _ = writer.Finish(); !stdjson.Valid(out.Bytes()) {
				t.Fatalf("wrote %s", &out)
			}
		}
	})
}

func BenchmarkJSON(b *testing.B) {
	text := orders(100_000)
	inferring := componenttest.NewService[record.ReaderFactory](b, TreeReader)
	reader, _ := open(b, inferring, text)
	var all []*record.Record
	for r := range record.All(reader) {
		all = append(all, r.Clone())
	}
	run := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				work()
			}
		})
	}
	given := componenttest.NewService[record.ReaderFactory](b, TreeReader, "Schema Access Strategy", "schema-text-property", "Schema Text", reader.Schema().AvroText())
	for i, readers := range []record.ReaderFactory{inferring, given} {
		run([]string{"read/inferred", "read/given"}[i], func() {
			reader, _ := open(b, readers, text)
			for _, err := range record.All(reader) {
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for i, handling := range []string{"DISABLED", "ENABLED"} {
		writers := componenttest.NewService[record.WriterFactory](b, Writer, "Serialized JSON Input Handling", handling)
		run([]string{"write/typed", "write/copied"}[i], func() {
			writer, _ := writers.NewWriter(b.Context(), nil, reader.Schema(), io.Discard, record.WriteOptions{})
			for _, r := range all {
				_ = writer.Write(r)
			}
		})
	}
}
