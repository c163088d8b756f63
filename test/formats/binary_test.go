package formats

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/avro"
	"millrace.dev/millrace/runtime/services/parquet"
	"millrace.dev/millrace/runtime/services/registry"
)

// awkward has what formats tend to lose. Its fields are not in alphabetical order.
const awkward = `[{"zip":"01234","big":-9007199254740993,"money":-12345678901234567890.12,"mixed":1,"ok":true,"tags":["é",null],"grid":[[1,2],[],[3]],` +
	`"lines":[{"n":1,"notes":["a","b"]},{"n":2,"notes":[]}],"ratio":0.1},` +
	`{"zip":null,"big":1,"money":0.01,"mixed":"one","ok":null,"tags":[],"grid":null,"lines":null,"ratio":null}]`

func TestBinaryFormatsKeepEveryValue(t *testing.T) {
	for _, codec := range []string{"NONE", "DEFLATE", "SNAPPY", "BZIP2", "LZO", "ZSTANDARD"} {
		wantJSON(t, convert(t, awkward, jsonIn, with(avro.Writer, "compression-format", codec)), with(avro.Reader), awkward)
	}
	for _, codec := range []string{"UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "BROTLI", "LZ4"} {
		wantJSON(t, convert(t, awkward, jsonIn, with(parquet.Writer, "compression-type", codec)), with(parquet.Reader), awkward)
	}
}

func TestManyRecordsCrossBlocksPagesAndRowGroups(t *testing.T) {
	rows := make([]string, 20_000)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":%d,"the name":"n%d","list":[%d,2]}`, i, i*7919, i)
	}
	many := "[" + strings.Join(rows, ",") + "]"
	stored := convert(t, many, jsonIn, with(parquet.Writer, "Row Group Size", "200 KB", "Page Size", "8 KB", "Dictionary Page Size", "20 KB"))
	if convert(t, stored, with(parquet.Reader), jsonOut) != many {
		t.Error("Parquet changed the records")
	}
	schema := schemaOf(`id "int"`, `the_name "string"`, `list {"type":"array","items":"int"}`)
	want := strings.ReplaceAll(many, "the name", "the_name")
	file := convert(t, many, jsonIn, with(avro.Writer))
	bare := convert(t, file, with(avro.Reader), with(avro.Writer, "Schema Text", schema, "Schema Write Strategy", "no-schema"))
	if convert(t, bare, with(avro.Reader, "Schema Text", schema), jsonOut) != want {
		t.Error("Avro changed the records")
	}
}

func TestNoRecordsStillMakeAFile(t *testing.T) {
	schema := schemaOf(`id "int"`)
	wantJSON(t, convert(t, "[]", jsonIn, with(avro.Writer, "Schema Text", schema)), with(avro.Reader), "[]")
	wantJSON(t, convert(t, "[]", jsonIn, with(parquet.Writer, "Schema Text", schema)), with(parquet.Reader), "[]")
}

func TestAvroFileIsConvertedToAGivenSchema(t *testing.T) {
	file := convert(t, `{"a":1,"b":"2","c":3}`, jsonIn, with(avro.Writer))
	schema := schemaOf(`b "long"`, `x "string","aliases":["a"]`, `d "int","default":4`)
	wantJSON(t, file, with(avro.Reader, "Schema Text", schema), `[{"b":2,"x":"1","d":4}]`)
}

func TestRecursiveAvroSchemaWithComments(t *testing.T) {
	const list = `[{"next":{"next":null}}]`
	file := convert(t, list, jsonIn, with(avro.Writer, "Schema Text", "/* a list */"+schemaOf(`next ["null","row"]`)))
	wantJSON(t, file, with(avro.Reader), list)
}

func TestWhatASchemaCannotHoldFails(t *testing.T) {
	schema := schemaOf(`price {"type":"bytes","logicalType":"decimal","precision":4,"scale":2}`)
	for _, writer := range []service{with(avro.Writer, "Schema Text", schema), with(parquet.Writer, "Schema Text", schema)} {
		wantFailure(t, `{"price":1.005}`, jsonIn, writer, `field "price": "1.005" does not fit`)
		wantFailure(t, `{"price":100}`, jsonIn, writer, "does not fit")
		wantFailure(t, `{"cost":1}`, jsonIn, writer, `field "price": it has no value`)
	}
}

func TestDamagedFilesFail(t *testing.T) {
	file := convert(t, awkward, jsonIn, with(avro.Writer))
	wantFailure(t, file[:len(file)-1], with(avro.Reader), jsonOut, "ends too soon")
	wantFailure(t, awkward, with(avro.Reader), jsonOut, "does not start as one")
	wantFailure(t, "\x06ab", with(avro.Reader, "Schema Text", schemaOf(`s "string"`)), jsonOut, "record 1 does not fit")
	wantFailure(t, awkward, with(parquet.Reader), jsonOut, "not a whole Parquet file")
}

func TestAnyDamagedByteGivesAnErrorOrSomeRecords(t *testing.T) {
	for _, format := range [][2]service{{with(avro.Writer), with(avro.Reader)}, {with(parquet.Writer), with(parquet.Reader)}} {
		file, factory, failures := convert(t, awkward, jsonIn, format[0]), readerOf(t, format[1]), 0
		for i := range len(file) {
			for _, damage := range []string{"\x00", "\x7f", "\xff"} {
				if count, err := readAll(t, factory, file[:i]+damage+file[i+1:], func(*record.Record) {}); err != nil {
					failures++
				} else if count > 100 {
					t.Errorf("damage at %d gave %d records", i, count)
				}
			}
		}
		if failures == 0 {
			t.Errorf("%s noticed no damage", format[1].definition.Name())
		}
	}
}

func FuzzAvro(f *testing.F) {
	file := convert(f, awkward, jsonIn, with(avro.Writer))
	f.Add(file)
	factory := readerOf(f, with(avro.Reader))
	f.Fuzz(func(t *testing.T, content string) {
		if count, _ := readAll(t, factory, content, func(*record.Record) {}); content == file && count != 2 {
			t.Errorf("read %d records", count)
		}
	})
}

func readAll(t testing.TB, factory record.ReaderFactory, content string, visit func(*record.Record)) (count int, _ error) {
	reader, err := factory.NewReader(t.Context(), &component.FlowFile{Content: component.ContentOf([]byte(content))}, record.ReadOptions{})
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for r, err := range record.All(reader) {
		if err != nil {
			return count, err
		}
		visit(r)
		count++
	}
	return count, nil
}

func TestConfluentRegistryAndWireFormat(t *testing.T) {
	var down atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, password, _ := r.BasicAuth()
		switch path := r.URL.EscapedPath(); {
		case down.Load() || name+password+r.Header.Get("Tenant") != "anasecretblue":
			w.WriteHeader(http.StatusServiceUnavailable)
		case path == "/subjects/a%2Fb/versions/latest":
			_, _ = fmt.Fprintf(w, `{"subject":"a/b","version":3,"id":258,"schema":%q}`, schemaOf(`n "int"`))
		case path == "/schemas/ids/258":
			_, _ = fmt.Fprintf(w, `{"schema":%q}`, schemaOf(`n "int"`))
		default:
			w.WriteHeader(http.StatusNotFound)
			_, _ = io.WriteString(w, `{"error_code":40403}`)
		}
	}))
	defer server.Close()
	services := []componenttest.Option{
		componenttest.Service("registry", registry.ConfluentSchemaRegistry, map[string]string{
			"url": server.URL, "Authentication Type": "BASIC", "Username": "ana", "Password": "secret", "request.header.Tenant": "blue", "Cache Expiration": "0 sec",
		}),
		componenttest.Service("reads", registry.ConfluentEncodedSchemaReferenceReader, nil),
		componenttest.Service("writes", registry.ConfluentEncodedSchemaReferenceWriter, nil),
	}
	const message = "\x00\x00\x00\x01\x02\x0e"
	out := converter(t, jsonIn, with(avro.Writer, "Schema Access Strategy", "schema-name", "Schema Name", "a/b", "Schema Registry", "registry",
		"Schema Write Strategy", "schema-reference-writer", "Schema Reference Writer", "writes"), services...).Run(componenttest.File{Content: `{"n":7}`})
	if got := out.Contents("success"); len(got) != 1 || got[0] != message {
		t.Fatalf("wrote %q", out)
	}
	h := converter(t, with(avro.Reader, "Schema Access Strategy", "schema-reference-reader", "Schema Reference Reader", "reads", "Schema Registry", "registry"), jsonOut, services...)
	known, unknown := componenttest.File{Content: message}, componenttest.File{Content: "\x00\x00\x00\x00\x09\x0e"}
	if out := h.Run(known, unknown); len(out["failure"]) != 1 || fmt.Sprint(out.Contents("success")) != `[[{"n":7}]]` {
		t.Fatalf("read %q", out)
	}
	down.Store(true)
	if out := h.Run(known, unknown); len(out["failure"]) != 0 || len(out["success"]) != 1 || h.Pending() != 1 {
		t.Errorf("with the registry down, got %q and %d pending", out, h.Pending())
	}
}
