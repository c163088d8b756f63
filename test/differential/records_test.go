//go:build differential

package differential

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"html"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/builtin"
	"millrace.dev/millrace/runtime/trial"
)

// What the families of record processors share: services, and the same sales in several formats.

var (
	csvReader  = service("CSVReader")
	jsonReader = service("JsonTreeReader")
	csvWriter  = service("CSVRecordSetWriter")
	jsonWriter = service("JsonRecordSetWriter")
	// typedWriter shows the schema too.
	typedWriter    = service("JsonRecordSetWriter", "Schema Write Strategy", "full-schema-attribute")
	avroFileWriter = service("AvroRecordSetWriter")
	// avroWriter writes bare records, which can be saved as vectors. NiFi frames their arrays in the other way that Avro allows.
	avroWriter = service("AvroRecordSetWriter", "Schema Write Strategy", "full-schema-attribute")
	xmlWriter  = service("XMLRecordSetWriter", "Name of Root Tag", "rows", "Name of Record Tag", "row")

	onOff       = []string{"true", "false"}
	timeFormats = []string{"Date Format", "yyyy-MM-dd", "Time Format", "HH:mm:ss", "Timestamp Format", "yyyy-MM-dd HH:mm:ss"}
)

// service takes keys and values in turn.
func service(name string, settings ...string) trial.Subject {
	return with(trial.Subject{Type: name}, settings...)
}

func with(s trial.Subject, settings ...string) trial.Subject {
	p := props{}
	maps.Copy(p, s.Properties)
	for i := 0; i < len(settings); i += 2 {
		p[settings[i]] = settings[i+1]
	}
	s.Properties = p
	return s
}

func withSchema(s trial.Subject, schema string) trial.Subject {
	return with(s, "Schema Access Strategy", "schema-text-property", "Schema Text", schema)
}

// avroRecord takes names and types in turn. A type that is one word, and has no "!" after it, may be null.
func avroRecord(name string, fields ...string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(times(len(fields)/2, func(i int) string {
		t := fields[2*i+1]
		if word, required := strings.CutSuffix(t, "!"); required {
			t = `"` + word + `"`
		} else if !strings.Contains(t, `"`) {
			t = `["null","` + t + `"]`
		}
		return fmt.Sprintf(`{"name":%q,"type":%s}`, fields[2*i], t)
	}), ","))
}

const (
	avroDate      = `["null",{"type":"int","logicalType":"date"}]`
	avroTime      = `["null",{"type":"int","logicalType":"time-millis"}]`
	avroTimestamp = `["null",{"type":"long","logicalType":"timestamp-millis"}]`
	avroDecimal   = `["null",{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}]`
)

// onRecords makes a case with a reader, a writer unless it has no type, and an input for each content.
func onRecords(processor string, p props, reader, writer trial.Subject, contents ...string) Case {
	c := Case{
		Type: processor, Properties: props{"Record Reader": "reader"}, Services: services{"reader": reader},
		Inputs: times(len(contents), func(i int) file {
			return file{Content: contents[i], Attributes: props{"filename": fmt.Sprint("part-", i), "limit": "3", "source": "shop é"}}
		}),
		Normalize: func(_ string, f *file) {
			delete(f.Attributes, "record.error.message")
			// An Avro file's metadata is in no order.
			f.Content = strings.Replace(fixMarker(f.Content), "\x14avro.codec\x08null", "", 1)
		},
	}
	if writer.Type != "" {
		c.Properties["Record Writer"], c.Services["writer"] = "writer", writer
	}
	maps.Copy(c.Properties, p)
	return c
}

// differences has the starts of cases' names, under the words of their row in
// docs/compatibility.md, or under "2.11: " and what that version changed.
type differences map[string][]string

// adder returns a function that adds a case, with the difference that is listed for it.
func (d differences) adder(g *generator) func(name string, build func() Case) {
	return func(name string, build func() Case) {
		g.each(strings.ReplaceAll(name, "/", "."), 1, func() Case {
			c := build()
			for words, starts := range d {
				if !slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) }) {
					continue
				}
				if change, ok := strings.CutPrefix(words, "2.11: "); ok {
					c.Newer = change
				} else {
					c.Known = words
				}
			}
			return c
		})
	}
}

var (
	saleColumns = []string{"id", "name", "city", "qty", "price", "paid", "day", "at"}
	saleSchema  = avroRecord("sale", "id", "long!", "name", "string", "city", "string", "qty", "int", "price", "double",
		"paid", "boolean", "day", avroDate, "at", avroTimestamp)
	salesReader = with(withSchema(with(csvReader, "Treat First Line as Header", "true"), saleSchema), timeFormats...)
)

// sales returns rows in which an empty cell is a null. The first has none, so that every column has a type.
func (g *generator) sales(n int) [][]string {
	return times(n, func(i int) []string {
		row := []string{
			fmt.Sprint(i + 1), pick(g, "Ann Lee", "O'Neil, Pat", "Zoë", `the "Boss"`, "山田 太郎", "a&b <c>", "bo", "two\nlines", "x;y|z", "#1 😀"),
			pick(g, "Köln", "Paris", "paris", "東京"), fmt.Sprint(g.IntN(9) - 1), pick(g, "19.99", "2.5", "0.1", "-3.75", "1200.05"), pick(g, onOff...),
			pick(g, "2024-02-29", "2023-12-31", "1969-07-20"), pick(g, "2024-03-01 08:15:00", "2023-12-31 23:59:59"),
		}
		if i > 0 && g.IntN(2) == 0 {
			row[1+g.IntN(len(row)-1)] = ""
		}
		return row
	})
}

// fullSales has no nulls and no emoji, so it is the same whether JSON is copied or written anew.
func (g *generator) fullSales(n int) [][]string {
	return times(n, func(i int) []string {
		row := g.sales(1)[0]
		row[0], row[1] = fmt.Sprint(i+1), strings.TrimSuffix(row[1], " 😀")
		return row
	})
}

func salesCSV(rows [][]string, separator rune) string {
	var b strings.Builder
	out := csv.NewWriter(&b)
	out.Comma = separator
	_ = out.WriteAll(append([][]string{saleColumns}, rows...)) // a Builder cannot fail
	return b.String()
}

// salesJSON leaves some nulls out, and adds nested values if asked.
func (g *generator) salesJSON(rows [][]string, nested bool) string {
	quote := func(s string) string { return strings.TrimSpace(jsonLine(s)) }
	return "[" + strings.Join(times(len(rows), func(i int) string {
		var members []string
		for j, cell := range rows[i] {
			switch {
			case cell == "" && g.IntN(2) == 0:
				continue
			case cell == "":
				cell = "null"
			case j == 1 || j == 2 || j > 5:
				cell = quote(cell)
			}
			members = append(members, quote(saleColumns[j])+":"+cell)
		}
		if nested {
			members = append(members, fmt.Sprintf(`"address":{"street":%s,"zip":%d},"tags":%s,"lines":[%s]`,
				pick(g, `"Rue d'Été 1"`, `"Main St"`), 10000+g.IntN(3), pick(g, `["a","b"]`, `["new"]`),
				strings.Join(times(1+g.IntN(3), func(int) string { return fmt.Sprintf(`{"sku":"%c","n":%d}`, 'A'+g.IntN(3), g.IntN(4)) }), ",")))
		}
		return "{" + strings.Join(members, ",") + "}"
	}), ",") + "]"
}

func salesXML(rows [][]string) string {
	var b strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&b, "\n  <sale id=%q>", row[0])
		for j := 1; j < len(row); j++ {
			if row[j] != "" {
				fmt.Fprintf(&b, "<%s>%s</%[1]s>", saleColumns[j], html.EscapeString(row[j]))
			}
		}
		b.WriteString("</sale>")
	}
	return `<?xml version="1.0" encoding="UTF-8"?><sales>` + b.String() + "\n</sales>"
}

// someSales returns sales in CSV or JSON, and a reader that infers their schema or is given it.
func (g *generator) someSales(n int) (trial.Subject, string) {
	reader, content := csvReader, salesCSV(g.sales(n), ',')
	if g.IntN(2) == 0 {
		reader, content = jsonReader, g.salesJSON(g.sales(n), false)
	}
	if g.IntN(2) == 0 {
		reader.Properties = maps.Clone(salesReader.Properties)
		if reader.Type == jsonReader.Type {
			delete(reader.Properties, "Treat First Line as Header")
		}
	}
	return reader, content
}

// asAvro has Millrace write content as an Avro file, with a marker that is the same each time.
func asAvro(reader trial.Subject, content, compression string) string {
	c := onRecords("ConvertRecord", nil, reader, service("AvroRecordSetWriter", "Compression Format", compression), content)
	run, err := trial.Start(context.Background(), builtin.Registry(), c.subject(""), true, slog.Default())
	if err != nil {
		panic(err)
	}
	err = errors.Join(run.Enqueue(c.Inputs...), run.Settle())
	outputs, collectErr := run.Collect()
	if err = errors.Join(err, collectErr, run.Close()); err != nil {
		panic(err)
	}
	return fixMarker(outputs["success"][0].Content)
}

// fixMarker replaces the random marker of an Avro file.
func fixMarker(content string) string {
	if !strings.HasPrefix(content, "Obj\x01") {
		return content
	}
	return strings.ReplaceAll(content, content[len(content)-16:], "0123456789abcdef")
}
