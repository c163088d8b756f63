//go:build differential

package differential

import (
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/trial"
)

var _ = family("recordloads", func(g *generator) {
	// sized adds a load of many small FlowFiles, and one of a large FlowFile.
	sized := func(name string, content func(rows int) string, build func(contents ...string) Case) {
		g.load(name+" small", func() Case { return build(times(1000, func(int) string { return content(3) })...) })
		g.load(name+" large", func() Case { return build(content(10_000)) })
	}
	asCSV := func(rows int) string { return salesCSV(g.fullSales(rows), ',') }
	asJSON := func(rows int) string { return g.salesJSON(g.fullSales(rows), true) }

	for name, load := range map[string]struct {
		p       props
		reader  trial.Subject
		content func(int) string
	}{
		"UpdateRecord":         {props{"/name": "${field.value:toUpper()}!", "/lines[*]/n": "${field.value:plus(1)}", "/from": "${source}"}, jsonReader, asJSON},
		"UpdateRecord paths":   {props{"Replacement Value Strategy": "record-path-value", "/full": "concat(/name, ' ', /city)", "/day": "format(toDate(/day, 'yyyy-MM-dd'), 'dd/MM/yyyy')"}, csvReader, asCSV},
		"QueryRecord filter":   {props{"out": "SELECT id, UPPER(name) AS name FROM FLOWFILE WHERE qty > 2 AND city LIKE 'P%'"}, salesReader, asCSV},
		"QueryRecord groups":   {props{"out": "SELECT city, name, COUNT(*) AS n, SUM(qty) AS s FROM FLOWFILE GROUP BY city, name ORDER BY city, name"}, csvReader, asCSV},
		"QueryRecord window":   {props{"out": "SELECT id, ROW_NUMBER() OVER (PARTITION BY city ORDER BY qty, id) AS n FROM FLOWFILE ORDER BY id"}, jsonReader, asJSON},
		"SplitRecord":          {props{"Records Per Split": "2"}, csvReader, asCSV},
		"PartitionRecord":      {props{"city": "/city", "qty": "/qty"}, jsonReader, asJSON},
		"MergeRecord":          {props{"Minimum Number of Records": "300", "Maximum Number of Records": "300"}, salesReader, asCSV},
		"ValidateRecord":       {nil, jsonReader, asJSON},
		"ForkRecord":           {props{"it": "/lines"}, jsonReader, asJSON},
		"RemoveRecordField":    {props{"it": "/address/zip", "that": "/qty"}, jsonReader, asJSON},
		"RenameRecordField":    {props{"/missing": "other"}, jsonReader, asJSON},
		"DeduplicateRecord":    {props{"/name": "/name", "/price": "/price"}, csvReader, asCSV},
		"CalculateRecordStats": {props{"city": "/city"}, jsonReader, asJSON},
		"ExtractRecordSchema":  {nil, jsonReader, asJSON},
		"LookupRecord":         {props{"Lookup Service": "table", "key": "/city", "Result RecordPath": "/country"}, csvReader, asCSV},
	} {
		sized(name, load.content, func(contents ...string) Case {
			processor, _, _ := strings.Cut(name, " ")
			writer := jsonWriter
			if processor == "CalculateRecordStats" || processor == "ExtractRecordSchema" {
				writer = trial.Subject{}
			}
			c := onRecords(processor, load.p, load.reader, writer, contents...)
			if processor == "LookupRecord" {
				c.Services["table"] = service("SimpleKeyValueLookupService", "Köln", "DE", "Paris", "FR", "paris", "FR", "東京", "日本")
			}
			c.Unordered, c.Ignore = true, []string{"fragment.index", "merge.bin.age"}
			return c
		})
	}

	wide := func(rows int) string {
		row := func(cell func(int) string) string { return strings.Join(times(300, cell), ",") + "\n" }
		return row(func(i int) string { return fmt.Sprint("größe_", i) }) + strings.Join(times(1+rows/20, func(int) string {
			return row(func(i int) string { return []string{fmt.Sprint(g.IntN(1000)), "値段 é", "19.99"}[i%3] })
		}), "")
	}
	lines := func(format string) func(int) string {
		return func(rows int) string {
			return strings.Join(times(rows, func(i int) string { return fmt.Sprintf(format, i%60, i) }), "")
		}
	}
	for name, load := range map[string]struct {
		reader, writer trial.Subject
		content        func(int) string
	}{
		"CSV to JSON": {csvReader, jsonWriter, asCSV}, "wide CSV to JSON": {csvReader, jsonWriter, wide}, "CSV to Avro": {salesReader, avroWriter, asCSV},
		"CSV to text":  {csvReader, service("FreeFormTextRecordSetWriter", "Text", "${id}: ${name:toUpper()}"), asCSV},
		"JSON to JSON": {jsonReader, jsonWriter, asJSON}, "JSON to XML": {jsonReader, xmlWriter, asJSON}, "JSON to Avro": {jsonReader, avroWriter, func(rows int) string { return g.salesJSON(g.sales(rows), false) }},
		"XML to JSON": {service("XMLReader", "Expect Records as Array", "true"), jsonWriter, func(rows int) string { return salesXML(g.fullSales(rows)) }},
		"Avro to CSV": {service("AvroReader"), with(csvWriter, timeFormats...), func() func(int) string {
			made := map[int]string{}
			return func(rows int) string {
				if made[rows] == "" {
					made[rows] = asAvro(salesReader, asCSV(rows), "NONE")
				}
				return made[rows]
			}
		}()},
		"JsonPath to CSV": {withSchema(service("JsonPathReader", "id", "$.id", "zip", "$.address.zip"), avroRecord("r", "id", "int", "zip", "int")), csvWriter, asJSON},
		"Grok to JSON": {
			service("GrokReader", "Grok Expressions", "%{COMBINEDAPACHELOG}"), jsonWriter,
			lines(`10.0.0.1 - zoe [10/Oct/2023:13:55:%02d -0700] "GET /é?b=%d HTTP/1.1" 200 2326 "http://example.com/" "Mozilla/5.0 (X11)"` + "\n"),
		},
		"syslog to JSON":      {service("SyslogReader"), jsonWriter, lines("<34>Oct 11 22:14:%02d host su: failed é %d\n")},
		"syslog 5424 to JSON": {service("Syslog5424Reader"), jsonWriter, lines(`<165>1 2003-08-24T05:14:%02dZ h app 87 - [a@1 k="v"] é %d` + "\n")},
	} {
		sized("ConvertRecord "+name, load.content, func(contents ...string) Case { return convert(load.reader, load.writer, contents...) })
	}

	for name, p := range map[string]props{
		"Wrapper": {"Join Strategy": "Wrapper"}, "Insert": {"Join Strategy": "Insert Enrichment Fields"},
		"SQL": {"Join Strategy": "SQL", "SQL": "SELECT o.id, o.name, e.city FROM original o JOIN enrichment e ON o.id = e.id ORDER BY o.id"},
	} {
		g.load("JoinEnrichment "+name+" large", func() Case { return joining(p, asJSON(5000), asJSON(5000)) })
		g.load("JoinEnrichment "+name+" small", func() Case { return joining(p, times(40, func(int) string { return asJSON(3) })...) })
	}
	g.load("ForkEnrichment", func() Case {
		return Case{Type: "ForkEnrichment", Inputs: times(10_000, func(int) file { return file{Content: "x"} })}
	})
})
