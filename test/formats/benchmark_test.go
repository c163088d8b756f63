package formats

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/avro"
	"millrace.dev/millrace/runtime/services/csv"
	"millrace.dev/millrace/runtime/services/excel"
	"millrace.dev/millrace/runtime/services/freeform"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/runtime/services/logs"
	"millrace.dev/millrace/runtime/services/parquet"
	"millrace.dev/millrace/runtime/services/xml"
)

// started returns a service as a processor is given it.
func started[T any](t testing.TB, s service) (found T) {
	componenttest.New(t, &component.Definition{
		Type:       "test.User",
		Properties: []component.Property{{Name: "Service", Service: component.Interface[T]()}},
		NewTransformer: func(c *component.Config) (component.Transformer, error) {
			found = component.Service[T](c, "Service")
			return idle{}, nil
		},
	}, map[string]string{"Service": "it"}, componenttest.Service("it", s.definition, s.properties))
	return found
}

type idle struct{}

func (idle) Transform(context.Context, component.Session, *component.FlowFile) error { return nil }

func readerOf(t testing.TB, s service) record.ReaderFactory {
	return started[record.ReaderFactory](t, s)
}

// BenchmarkFormats times each reader and writer on the same records, on one core.
func BenchmarkFormats(b *testing.B) {
	const count = 20_000
	var table, sheet, log strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for i := -1; i < count; i++ {
		cells := []string{"id", "customer", "country", "amount", "quantity", "note"}
		if i >= 0 {
			cells = strings.Split(fmt.Sprintf("%d,customer-%d,%s,%d.%02d,%d,left at the door", i, random.IntN(5000),
				[]string{"DE", "FR", "US"}[random.IntN(3)], random.IntN(1000), random.IntN(100), random.IntN(20)), ",")
			log.WriteString("<34>1 2024-05-06T07:08:09Z web shop 1 - - " + strings.Join(cells, " ") + "\n")
		}
		table.WriteString(strings.Join(cells, ",") + "\n")
		sheet.WriteString(row(cells...))
	}
	schema := schemaOf(`id "long"`, `customer "string"`, `country "string"`, `amount "double"`, `quantity "int"`, `note "string"`)
	writers := []service{
		with(csv.Writer), with(json.Writer), with(avro.Writer), with(parquet.Writer),
		with(xml.Writer, "Name of Root Tag", "orders", "Name of Record Tag", "order"), with(freeform.Writer, "Text", "${id}: ${customer} owes ${amount}"),
	}
	as := func(writer int) string { return convert(b, table.String(), with(csv.Reader), writers[writer]) }
	measure := func(name string, work func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := work(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)*count/b.Elapsed().Seconds(), "records/s")
		})
	}

	for _, test := range []struct {
		definition *component.Definition
		content    string
		properties []string
	}{
		{csv.Reader, table.String(), []string{"Treat First Line as Header", "true"}},
		{json.TreeReader, as(1), nil},
		{json.PathReader, as(1), []string{"id", "$.id", "customer", "$.customer", "country", "$.country", "amount", "$.amount", "quantity", "$.quantity", "note", "$.note"}},
		{avro.Reader, as(2), nil},
		{parquet.Reader, as(3), nil},
		{xml.Reader, as(4), []string{"Expect Records as Array", "true"}},
		{excel.Reader, workbook(b, sheet.String()), nil},
		{logs.GrokReader, log.String(), []string{"Grok Expressions", "- - %{INT:id} %{NOTSPACE:customer} %{WORD:country} %{NUMBER:amount} %{INT:quantity} %{GREEDYDATA:note}"}},
		{logs.SyslogReader, log.String(), nil},
		{logs.Syslog5424Reader, log.String(), nil},
	} {
		read := func(name string, more ...string) {
			factory := readerOf(b, with(test.definition, append(more, test.properties...)...))
			measure("read/"+test.definition.Name()+"/"+name, func() error {
				if n, err := readAll(b, factory, test.content, func(*record.Record) {}); err != nil || n != count {
					return fmt.Errorf("%d records: %w", n, err)
				}
				return nil
			})
		}
		switch read("inferred"); test.definition {
		case parquet.Reader, logs.SyslogReader, logs.Syslog5424Reader:
		case excel.Reader:
			read("given", "Schema Text", schema, "Starting Row", "2")
		default:
			read("given", "Schema Text", schema)
		}
	}

	var all []*record.Record
	given, err := record.ParseAvro(schema)
	if err == nil {
		_, err = readAll(b, readerOf(b, with(csv.Reader)), table.String(), func(r *record.Record) { all = append(all, r.Clone()) })
	}
	if err != nil {
		b.Fatal(err)
	}
	for _, s := range writers {
		factory := started[record.WriterFactory](b, s)
		for i, schema := range []*record.Schema{all[0].Schema(), given} {
			measure("write/"+s.definition.Name()+[]string{"/inferred", "/given"}[i], func() error {
				writer, err := factory.NewWriter(b.Context(), component.NewFlowFile(), schema, io.Discard, record.WriteOptions{})
				for i := 0; i < count && err == nil; i++ {
					err = writer.Write(all[i])
				}
				if err == nil {
					_, err = writer.Finish()
				}
				return err
			})
		}
	}
}
