package csv

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/record"
)

// A blob makes content stream, as the store's does.
type blob struct{ *strings.Reader }

func (b blob) View(offset, n int64) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(b, offset, n))
}

func (b blob) Section(offset, n int64) component.Reader { return io.NewSectionReader(b, offset, n) }

func stored(text string) *component.FlowFile {
	return &component.FlowFile{Content: component.StoredContent(blob{strings.NewReader(text)}, 0, int64(len(text)))}
}

func orders(rows int) string {
	var text strings.Builder
	text.WriteString("id,at,customer,country,amount,quantity,ok,note\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,2024-02-29T13:05:%02dZ,customer%d@example.com,PT,%d.%02d,%d,true,\"Leave it at the door, and ring %d times\"\n",
			i, i%60, i*7, i%900, i%100, i%9, i%5)
	}
	return text.String()
}

func TestRowsCostNoAllocation(t *testing.T) {
	reader, err := componenttest.NewService[record.ReaderFactory](t, Reader).NewReader(t.Context(), stored(orders(5000)), record.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	writer, _ := componenttest.NewService[record.WriterFactory](t, Writer).NewWriter(t.Context(), nil, reader.Schema(), io.Discard, record.WriteOptions{})
	if n := testing.AllocsPerRun(4000, func() {
		if r, err := reader.Read(); err != nil || writer.Write(r) != nil {
			t.Fatal(err)
		}
	}); n > 0 {
		t.Errorf("%v allocations for each row", n)
	}
}

// FuzzRoundTrip checks that whatever can be read is written so that it reads the same again.
func FuzzRoundTrip(f *testing.F) {
	f.Add("a,b\r\n\"x\"\"\n\",\\,\\\n\n 1.50 ,")
	f.Add("Title\n\na;b\n1;\"é\"")
	readers := componenttest.NewService[record.ReaderFactory](f, Reader, "Schema Access Strategy", "csv-header-derived")
	inferring := componenttest.NewService[record.ReaderFactory](f, Reader, "Quote Character", "×", "Comment Marker", "#")
	writers := componenttest.NewService[record.WriterFactory](f, Writer, "Trim Fields", "false")
	f.Fuzz(func(t *testing.T, text string) {
		if reader, err := inferring.NewReader(t.Context(), stored(text), record.ReadOptions{}); err == nil {
			for _, err := range record.All(reader) {
				if err != nil {
					t.Fatalf("the inferred schema does not hold the data: %v", err)
				}
			}
		}
		reader, err := readers.NewReader(t.Context(), stored(text), record.ReadOptions{})
		if err != nil {
			return
		}
		var out bytes.Buffer
		var want []record.Value
		schema := reader.Schema()
		names := make([]string, len(schema.Fields))
		for i := range names {
			names[i] = fmt.Sprint("c", i)
		}
		renamed := record.StringSchema(names...)
		writer, _ := writers.NewWriter(t.Context(), nil, renamed, &out, record.WriteOptions{})
		for r, err := range record.All(reader) {
			if err != nil {
				return
			}
			if r = record.New(renamed, r.Values()...); writer.Write(r) == nil {
				want = append(want, record.NestedValue(r))
			}
		}
		_, _ = writer.Finish()
		if reader, err = readers.NewReader(t.Context(), stored(out.String()), record.ReadOptions{}); err != nil {
			t.Fatal(err)
		}
		for _, v := range want {
			if r, err := reader.Read(); err != nil || !v.Equal(record.NestedValue(r)) {
				t.Fatalf("%q does not read back as %s: %v", out.String(), v, err)
			}
		}
	})
}

func BenchmarkCSV(b *testing.B) {
	text := orders(100_000)
	readers := componenttest.NewService[record.ReaderFactory](b, Reader)
	open := func(readers record.ReaderFactory) record.Reader {
		reader, err := readers.NewReader(b.Context(), stored(text), record.ReadOptions{})
		if err != nil {
			b.Fatal(err)
		}
		return reader
	}
	schema := open(readers).Schema()
	given := componenttest.NewService[record.ReaderFactory](b, Reader,
		"Schema Access Strategy", "schema-text-property", "Schema Text", schema.AvroText(), "Treat First Line as Header", "true")
	var all []*record.Record
	for r := range record.All(open(given)) {
		all = append(all, r.Clone())
	}
	read := func(readers record.ReaderFactory) func() {
		return func() {
			for _, err := range record.All(open(readers)) {
				if err != nil {
					b.Fatal(err)
				}
			}
		}
	}
	run := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				work()
			}
		})
	}
	run("read/inferred", read(readers))
	run("read/given", read(given))
	run("write", func() {
		writer, _ := componenttest.NewService[record.WriterFactory](b, Writer).NewWriter(b.Context(), nil, schema, io.Discard, record.WriteOptions{})
		for _, r := range all {
			_ = writer.Write(r)
		}
	})
}
