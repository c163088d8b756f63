//go:build differential

package differential

import (
	"fmt"
	"regexp"
	"strings"

	"millrace.dev/millrace/runtime/trial"
)

// Each line is a RecordPath, " <- " and the value that it is given.
const literalUpdates = `
/name <- ${field.value:toUpper()}
/city <- ${field.value:replaceNull('none')}
/qty <- ${field.value:plus(1)}
/qty <- many
/qty <- 2.5
/price <- 3
/paid <- false
/name <- ${missing}
/qty <- ${missing}
/added <- ${source}
/added <- 12
/index <- ${record.index}
/price <- ${field.name}:${field.type}
/day <- ${field.value:toDate('yyyy-MM-dd'):format('dd.MM.yyyy')}
/address/zip <- 99999
/address/country <- FR
/no/such <- x
/tags[0] <- first
/tags[*] <- ${field.value}!
/tags[5] <- x
/lines[*]/n <- ${field.value:multiply(2)}
/lines[*][./n > 1]/sku <- big
/lines[*]/added <- x
//sku <- ${field.value:toLower()}
/address/* <- x
/name[. = 'bo'] <- Bo
/city[../qty > 3] <- far
/address <- gone
`

const pathUpdates = `
/copy <- /name
/qty <- /id
/name <- /qty
/name <- /missing
/copy <- /missing
/copy <- /address
/copy <- /tags
/copy <- /lines[*]/sku
/zip <- /address/zip
/address/city <- /city
/lines[*]/order <- /id
/lines[*]/sku <- concat(., '-', ../n)
/ <- /address
/ <- /lines[*]
/full <- concat(/name, ' ', /city, /qty)
/full <- 'text'
/full <- /city = 'Paris'
/name <- toUpperCase(/name)
/x <- substring(/city, 1, -1)
/x <- substringBefore(/name, ' ')
/x <- substringAfterLast(/day, '-')
/x <- replace(/city, 'a', 'ä')
/x <- replaceRegex(/day, '(\d+)-(\d+)-(\d+)', '$3.$2.$1')
/x <- replaceNull(/city, 'none')
/x <- coalesce(/missing, /city, /name)
/x <- trim(/name)
/x <- padLeft(/id, 5, '0')
/x <- toDate(/day, 'yyyy-MM-dd')
/day <- toDate(/day, 'yyyy-MM-dd')
/day <- format(toDate(/day, "yyyy-MM-dd"), "dd/MM/yyyy")
/x <- format(toDate(/at, 'yyyy-MM-dd HH:mm:ss', 'UTC'), "yyyy-MM-dd'T'HH:mm:ssXXX", 'Asia/Tokyo')
/x <- format(/id, 'yyyy-MM-dd')
/x <- toDate(/city, 'yyyy-MM-dd')
/x <- hash(/id, 'SHA-256')
/x <- uuid5(/day)
/x <- base64Encode(/address/street)
/x <- toBytes(/address/street, 'UTF-8')
/x <- toString(/qty, 'UTF-8')
/x <- escapeJson(/address)
/address <- escapeJson(/lines)
/x <- unescapeJson('{"a":1,"b":[true]}')
/x <- count(/lines[*])
/x <- join(', ', /tags)
/x <- fieldName(/address/zip)
/x <- mapOf('k', /day)
/x <- recordOf('k', /id, 'l', /day)
/x <- arrayOf(/id, /id)
/x <- isEmpty(/city)
/x <- /lines[-1]/n
/x <- /lines[*][contains(./sku, 'A')]/n
`

var _ = family("reshape", func(g *generator) {
	add := reshapeDifferences.adder(g)
	g.saved = regexp.MustCompile(`^(update (of|in)|set .(qty|lines|full)|fork split .lines true|remove .address.zip|rename .name)`)
	nested := func() string { return strings.ReplaceAll(g.salesJSON(g.sales(4), true), " 😀", "") }
	// twoLines has sales whose arrays are long enough for any difference to show.
	twoLines := func(n int) string {
		return strings.ReplaceAll(g.salesJSON(g.fullSales(n), true), `"lines":[`, `"lines":[{"sku":"A","n":5},`)
	}
	for strategy, updates := range map[string]string{"literal-value": literalUpdates, "record-path-value": pathUpdates} {
		for line := range strings.Lines(strings.TrimSpace(updates)) {
			path, value, _ := strings.Cut(strings.TrimSpace(line), " <- ")
			p := props{"Replacement Value Strategy": strategy, path: value}
			add("set "+path+" to "+value, func() Case {
				return onRecords("UpdateRecord", p, jsonReader, jsonWriter, strings.ReplaceAll(nested(), `"lines":[`, `"lines":[{"sku":"D","n":0},`))
			})
		}
	}
	for name, p := range map[string]props{
		"a new field": {"/added": "x"}, "a number": {"/qty": "5"}, "text for a number": {"/qty": "many"}, "a date": {"/day": "2020-01-02"},
		"the old date": {"/name": "${field.value}", "/day": "${field.value}", "/at": "${field.value}"},
		"a format":     {"Replacement Value Strategy": "record-path-value", "/name": "format(/at, 'HH:mm')", "/city": "concat(/day, ' ', /price)"},
		"a copy":       {"Replacement Value Strategy": "record-path-value", "/copy": "/day"},
	} {
		for format, writer := range map[string]trial.Subject{"CSV": with(csvWriter, timeFormats...), "JSON": typedWriter, "Avro": avroWriter} {
			add("typed update of "+name+" to "+format, func() Case {
				return onRecords("UpdateRecord", p, salesReader, writer, salesCSV(g.sales(3), ','))
			})
		}
	}
	add("update of several fields", func() Case {
		return onRecords("UpdateRecord", props{"/z": "1", "/b": "${source}", "/name": "x", "/m": "${record.index}"}, csvReader, csvWriter, "id,name\n1,a\n2,\n")
	})
	g.each("update of many fields", 4, func() Case {
		p := props{}
		for _, name := range pick(g, []string{"/ts", "/uuid", "/source"}, []string{"/valid_to", "/is_current"}, []string{"/title", "/link", "/guid", "/domain"}) {
			p[name] = "x"
		}
		return onRecords("UpdateRecord", p, csvReader, csvWriter, "id\n1\n")
	})
	add("update in turn", func() Case {
		return onRecords("UpdateRecord", props{"Replacement Value Strategy": "record-path-value", "/a": "/b", "/b": "/a", "/c": "/a"}, csvReader, jsonWriter, "a,b\nx,y\n")
	})
	add("update for a writer's schema", func() Case {
		writer := with(withSchema(jsonWriter, avroRecord("r", "id", "long", "ts", avroTimestamp, "day", avroDate, "ok", "boolean", "n", "double")), timeFormats...)
		return onRecords("UpdateRecord", props{"/ts": "1709280900000", "/day": "2024-03-01", "/ok": "true", "/n": "7"}, csvReader, writer, "id\n1\n")
	})
	add("update of old times", func() Case {
		p := props{"/at": "${field.value:plus(1000)}", "/name": "${field.value}"}
		return onRecords("UpdateRecord", p, salesReader, jsonWriter, salesCSV(g.fullSales(3), ','))
	})
	add("update of old times as text", func() Case {
		p := props{"/at": "${field.value:format('MMM yyyy')}", "/day": "${field.value:format('EEEE')}"}
		return onRecords("UpdateRecord", p, salesReader, withSchema(csvWriter, avroRecord("r", "day", "string", "at", "string")), salesCSV(g.fullSales(3), ','))
	})
	for _, path := range []string{"/a", "/o/x", "/o/p/q", "/l[0]/x"} {
		add("update of sparse objects at "+path, func() Case {
			return onRecords("UpdateRecord", props{path: "9"}, jsonReader, jsonWriter,
				`[{"a":1,"o":{"x":"s","p":{"q":"s"}},"l":[{"x":"s"},{"y":2}]},{"a":2,"o":{"y":2,"p":{"r":1}},"l":[{"y":1}]}]`)
		})
	}
	for _, path := range []string{"/name", "/missing", "/address/zip", "/address", "/address/*", "/tags[0]", "/tags[*]", "/lines[*]/n", "/lines[0]/n", "//sku", "/lines[*][./n > 1]", "/id[. = 1]", "/*"} {
		add("remove "+path, func() Case {
			return onRecords("RemoveRecordField", props{"it": path}, jsonReader, typedWriter, twoLines(3))
		})
	}
	for _, rename := range [][2]string{
		{"/name", "who"}, {"/missing", "x"}, {"/name", "city"}, {"/address/zip", "code"}, {"/address", "home"}, {"/lines[*]/n", "count"},
		{"/*", "${field.name:toUpper()}"}, {"//sku", "${field.name}_${limit}"},
	} {
		add("rename "+rename[0]+" to "+rename[1], func() Case {
			return onRecords("RenameRecordField", props{rename[0]: rename[1]}, jsonReader, jsonWriter, twoLines(1))
		})
	}
	add("remove a column", func() Case {
		return onRecords("RemoveRecordField", props{"it": "/city"}, csvReader, csvWriter, salesCSV(g.sales(3), ','))
	})
	add("rename a column", func() Case {
		return onRecords("RenameRecordField", props{"/city": "town"}, csvReader, csvWriter, salesCSV(g.fullSales(3), ','))
	})
	for _, mode := range []string{"split", "extract"} {
		for _, parents := range onOff {
			for _, path := range []string{"/lines", "/tags", "/address", "/missing"} {
				add(fmt.Sprint("fork ", mode, " ", path, " ", parents), func() Case {
					return onRecords("ForkRecord", props{"Mode": mode, "Include Parent Fields": parents, "it": path}, jsonReader, jsonWriter, nested())
				})
			}
			add(fmt.Sprint("fork ", mode, " under a schema ", parents), func() Case {
				writer := withSchema(csvWriter, avroRecord("r", "id", "int", "sku", "string", "n", "int"))
				return onRecords("ForkRecord", props{"Mode": mode, "Include Parent Fields": parents, "it": "/lines"}, jsonReader, writer, nested())
			})
		}
	}

	for processor, p := range map[string]props{
		"UpdateRecord": {"/a": "x"}, "RemoveRecordField": {"it": "/a"}, "RenameRecordField": {"/a": "z"}, "ForkRecord": {"it": "/a"},
		"SplitRecord": {"Records Per Split": "1"}, "PartitionRecord": {"a": "/a"}, "ValidateRecord": nil, "DeduplicateRecord": nil, "MergeRecord": nil,
	} {
		for name, content := range map[string]string{"nothing": "", "no records": "[]", "a cut": `[{"a":1},{"a":`} {
			add(processor+" of "+name, func() Case { return onRecords(processor, p, jsonReader, jsonWriter, content) })
		}
		add(processor+" of a header", func() Case { return onRecords(processor, p, csvReader, csvWriter, "a,b\n") })
	}
})

var reshapeDifferences = differences{
	"in the order in which they were seen":                                             {"update of sparse objects at /o/p/q"},
	"2.11: RenameRecordField no longer renames in the schema that later records share": {"rename //sku", "rename /lines", "rename a column"},
	"An inherited schema is that of the first record":                                  {"remove /id["},
	"Leaves a field that `//name` selects":                                             {"remove //sku", "remove /lines[*]["},
	"Writes the parents' schema":                                                       {"fork extract /lines"},
	"Of several selected values with one name":                                         {"set / to /lines", "set /copy to /lines[*]"},
	"where `a` is not a record":                                                        {"set /no/such"},
	"Gives a function's result the type of its argument":                               {"set /address to escapeJson", "set /day to toDate", "set /x to arrayOf", "set /x to fieldName", "set /x to format(/id", "set /x to hash", "set /x to padLeft", "set /x to toBytes", "set /x to toDate(/day", "set /x to toString", "set /x to unescapeJson"},
	"fails on text that is no number or date":                                          {"typed update of a date", "typed update of text for a number", "typed update of the old date"},
	"Renames a given schema":                                                           {"typed update of a format to Avro", "typed update of a format to JSON", "typed update of a number to Avro", "typed update of a number to JSON"},
}
