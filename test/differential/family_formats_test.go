//go:build differential

package differential

import (
	"cmp"
	"regexp"
	"strings"

	"millrace.dev/millrace/runtime/trial"
)

func convert(reader, writer trial.Subject, contents ...string) Case {
	return onRecords("ConvertRecord", nil, reader, writer, contents...)
}

var _ = family("formats", func(g *generator) {
	add := func(name string, c Case) { formatDifferences.adder(g)(name, func() Case { return c }) }
	g.saved = regexp.MustCompile(`^(write (JSON|text)|read XML|a starting|nulls among|CSV with (halves|odd|an empty name).*JSON|XML with repeats|(JSON (int|date|default)|CSV timestamp of millis) to JSON)`)
	varied := func(s trial.Subject, optional map[string][]string) trial.Subject {
		s.Properties = g.some(s.Properties, optional)
		return s
	}
	formats := map[string][]string{
		"Date Format": {"yyyy-MM-dd", "dd/MM/yy", "MMM d, yyyy"}, "Timestamp Format": {"yyyy-MM-dd HH:mm:ss.SSS", "yyyy-MM-dd'T'HH:mm:ssXXX"},
	}
	nulls := []string{"never-suppress", "always-suppress", "suppress-missing"}

	g.each("write JSON", 40, func() Case {
		reader, content := g.someSales(4)
		return convert(reader, varied(varied(jsonWriter, formats), map[string][]string{
			"Suppress Null Values": nulls, "Output Grouping": {"output-array", "output-oneline"}, "Allow Scientific Notation": onOff,
		}), content)
	})
	g.each("write pretty JSON", 10, func() Case {
		return convert(jsonReader, with(jsonWriter, "Pretty Print JSON", "true", "Suppress Null Values", pick(g, nulls...)), g.salesJSON(g.sales(3), true))
	})
	g.each("write CSV", 50, func() Case {
		reader, content := g.someSales(4)
		return convert(reader, varied(varied(csvWriter, formats), map[string][]string{
			"Value Separator": {";", `\t`, "|"}, "Include Header Line": onOff, "Quote Mode": {"ALL", "MINIMAL", "NON_NUMERIC", "NONE"},
			"Null String": {"NULL", "-"}, "Record Separator": {`\r\n`, `\n`}, "Include Trailing Delimiter": onOff, "Trim Fields": onOff,
			"Quote Character": {"'", `"`}, "Comment Marker": {"#"},
		}), content)
	})
	for _, format := range []string{"rfc-4180", "excel", "tdf", "mysql", "informix-unload", "informix-unload-csv"} {
		g.each("write CSV as "+format, 3, func() Case {
			reader, content := g.someSales(5)
			return convert(reader, with(csvWriter, "CSV Format", format), content)
		})
	}
	g.each("write XML", 30, func() Case {
		return convert(jsonReader, varied(with(xmlWriter, "Array Tag Name", "item"), map[string][]string{
			"Suppress Null Values": nulls, "Pretty Print XML": onOff, "Omit XML Declaration": onOff,
			"Wrap Elements of Arrays": {"use-property-as-wrapper", "use-property-for-elements", "no-wrapping"},
		}), g.salesJSON(g.sales(3), g.IntN(2) == 0))
	})
	g.each("write Avro", 10, func() Case {
		return convert(jsonReader, avroWriter, g.salesJSON(g.sales(3), false))
	})
	g.each("write Avro file", 3, func() Case {
		return convert(jsonReader, avroFileWriter, g.salesJSON(g.sales(4), true))
	})
	g.each("write text", 12, func() Case {
		reader, content := g.someSales(3)
		return convert(reader, service("FreeFormTextRecordSetWriter", "Text", pick(g,
			"${id}: ${name:toUpper()} of ${city} (${source})", "${price} x ${qty:plus(1)} ${paid}", "${day} ${at}${missing}")), content)
	})
	g.each("read CSV", 30, func() Case {
		separator := pick(g, ',', ';', '\t', '|')
		return convert(varied(with(csvReader, "Value Separator", strings.ReplaceAll(string(separator), "\t", `\t`)), map[string][]string{
			"Schema Access Strategy": {"infer-schema", "csv-header-derived"}, "Treat First Line as Header": onOff, "Trim Fields": onOff,
			"Null String": {"bo"}, "Date Format": {"yyyy-MM-dd"}, "Timestamp Format": {"yyyy-MM-dd HH:mm:ss"},
		}), jsonWriter, salesCSV(g.sales(4), separator))
	})
	g.each("read XML", 12, func() Case {
		reader := service("XMLReader", "Expect Records as Array", "true")
		return convert(pick(g, reader, with(reader, timeFormats...), with(withSchema(reader, saleSchema), timeFormats...)), jsonWriter, salesXML(g.sales(4)))
	})
	g.each("read Avro", 16, func() Case {
		content := asAvro(salesReader, salesCSV(g.sales(4), ','), pick(g, "NONE", "DEFLATE", "SNAPPY", "BZIP2"))
		return convert(service("AvroReader"), pick(g, typedWriter, csvWriter, xmlWriter, avroWriter, with(csvWriter, timeFormats...)), content)
	})

	writers := map[string]trial.Subject{"JSON": typedWriter, "CSV": csvWriter, "Avro": avroWriter, "Avro file": avroFileWriter, "XML": xmlWriter}
	to := func(name string, reader trial.Subject, content string, names ...string) {
		for _, writer := range names {
			add(name+" to "+writer, convert(reader, writers[writer], content))
		}
	}
	for name, content := range map[string]string{
		"nothing": "", "a header": "a,b\n", "no last break": "a,b\r\n1,x", "a short row": "a,b,c\n1,2\n4,5,6\n", "an empty column": "a,b\n1,\n2,\n",
		"mixed types": "a,b,c\n1,true,1\nx,2,2.5\n", "long integers": "a,b\n1,-2147483649\n3000000000,+5\n", "booleans": "a,b\nTRUE,yes\nFalse,no\n",
		"spaces": "a , b\n 1 , x y \n", "quoted numbers": "a,b\n\"1\",\"\"\n\"2\",\"x\"\n", "a byte-order mark": "\ufeffa,b\n1,2\n",
		"blank lines": "a,b\n\n1,2\n\n\n", "an inch mark": "a,b\n5\" disk,2\n", "an open quote": "a,b\n\"x,2\n", "text after a quote": "a,b\n\"x\"y,2\n",
		"escapes": "a,b\nx\\,y,\"p\\\"q\"\n", "odd names": "first name,2nd,é-x\n1,2,3\n", "an empty name": ",a\n0,x\n", "a trailing separator": "a,b,\n1,2,\n",
		"halves": "a,b\n.5,1.\n-0.25,2.\n", "not numbers": "a,b,c,d\nNaN,-,1_000,0x1F\n", "one column": "a\n1\n\n2\n", "whole decimals": "a\n1.0\n2.50\n100\n",
	} {
		to("CSV with "+name, csvReader, content, "JSON", "CSV", "Avro")
	}
	for name, content := range map[string]string{
		"nothing": "", "no records": "[]", "an empty object": "{}", "lines": "{\"a\":1}\n{\"b\":\"x\"}\n", "two arrays": `[{"a":1}][{"a":2}]`,
		"nulls": `[{"a":null,"b":1},{"a":null,"b":null}]`, "mixed types": `[{"a":1},{"a":"x"},{"a":true}]`, "mixed numbers": `[{"a":1},{"a":2.5},{"a":3000000000}]`,
		"numbers in text": `[{"a":"1"},{"a":2}]`, "doubles": `{"a":1.0,"b":12345678.9,"c":0.00001,"d":-0.0,"e":100.50}`, "a huge integer": `{"a":123456789012345678901234567890}`,
		"spaces": "[ {\n  \"a\" : 1,\n  \"b\" : \"\\u00e9\\/\"\n} ]", "a repeated key": `{"a":1,"a":2}`, "an empty string": `[{"a":"","b":" x "},{"a":1,"b":"y"}]`,
		"a cut": `[{"a":1},{"a":`, "scalars": `[1,2]`, "a null record": `[{"a":1},null,{"a":2}]`, "a last comma": `[{"a":1},]`, "other text": `hello`,
		"text after it": `{"a":1} x`, "a byte-order mark": "\ufeff{\"a\":1}", "other orders": `[{"a":1,"b":2},{"c":3,"b":4,"a":5}]`,
	} {
		to("JSON with "+name, jsonReader, content, "JSON", "CSV", "Avro")
	}
	for name, content := range map[string]string{
		"arrays": `[{"a":[1,2]},{"a":[]},{"a":null}]`, "only empty arrays": `{"a":[],"b":{}}`, "mixed arrays": `{"a":[1,"x",null],"b":[1,2.5]}`,
		"arrays of arrays": `{"a":[[1,2],[3]]}`, "unlike objects": `[{"o":{"x":1}},{"o":{"y":"s"}},{"o":null}]`, "unlike elements": `{"l":[{"x":1},{"x":"s","y":{"z":true}}]}`,
		"an object or text": `[{"o":{"x":1}},{"o":"none"}]`, "an object or an array": `[{"o":{"x":1}},{"o":[{"x":2}]}]`, "text or an array": `[{"o":"a"},{"o":["b","c"]}]`,
		"one name twice": `{"from":{"geo":{"x":1}},"to":{"geo":{"y":2}}}`, "empty then full": `[{"l":[]},{"l":[{"x":1}]}]`, "only nulls inside": `{"l":[null],"o":{"x":null}}`,
	} {
		to("nested JSON with "+name, jsonReader, content, "JSON", "Avro file", "XML")
	}
	for name, content := range map[string]string{
		"attributes": `<r id="1"><a k="v"><b>2</b></a></r>`, "repeats": `<r><a>1</a><a>2</a><l><i><x>1</x></i><i><x>2</x><y>s</y></i></l></r>`,
		"empty elements": `<r><a/><b></b><c> </c><d>x</d></r>`, "namespaces": `<n:r xmlns:n="urn:x" xmlns="urn:y"><n:a n:k="1"><b>2</b></n:a></n:r>`,
		"CDATA": `<r><!-- c --><a><![CDATA[<x> &]]></a><b>x &amp; &#233;</b></r>`, "spaces": "<r>\n <a> x </a>\n <b> 1 </b>\n</r>", "a cut": `<r><a>1</a>`,
		"nothing": "", "an empty root": `<r/>`, "only attributes": `<r><a k="1" l="x"/></r>`, "types": `<r><a>true</a><b>2.5</b><c>3000000000</c></r>`,
	} {
		to("XML with "+name, service("XMLReader"), content, "JSON")
		to("XML prefixed with "+name, service("XMLReader", "Attribute Prefix", "at_", "Field Name for Content", "text"), content, "JSON")
	}
	to("XML with content", service("XMLReader", "Field Name for Content", "text"), `<r><a unit="kg">5</a><b>x<c>1</c></b></r>`, "JSON", "XML")
	to("XML unparsed attributes", service("XMLReader", "Parse XML Attributes", "false"), `<r id="1"><a unit="kg">5</a></r>`, "JSON")

	// Each value is read under a schema, in a FlowFile of its own.
	for name, c := range map[string]struct {
		avro   string
		values []string
	}{
		"int": {"int", []string{`7`, `"7"`, `""`, `null`, `"x"`, `true`, `"+7"`, `3000000000`}}, "int of a fraction": {"int", []string{`2.5`}},
		"int of a whole decimal": {"int", []string{`2.0`}}, "required": {"int!", []string{`1`, `null`}},
		"long": {"long", []string{`7`, `"9007199254740993"`, `""`}}, "double": {"double", []string{`7`, `"1.5"`, `""`, `"1,5"`, `12345678.9`}},
		"float": {"float", []string{`7`, `19.99`, `"0.1"`}}, "boolean": {"boolean", []string{`true`, `"TRUE"`, `"false"`, `""`, `"yes"`, `1`}},
		"string": {"string", []string{`7`, `1.5`, `true`, `""`, `12345678.9`}}, "decimal": {avroDecimal, []string{`7`, `1.5`, `"19.99"`, `""`, `"x"`}},
		"date": {avroDate, []string{`"2024-02-29"`, `""`, `"29.02.2024"`, `null`}}, "date of millis": {avroDate, []string{`1709164800000`}},
		"time": {avroTime, []string{`"08:15:00"`, `""`, `"25:00:00"`}}, "timestamp": {avroTimestamp, []string{`"2024-03-01 08:15:00"`, `""`, `"soon"`}},
		"timestamp of millis": {avroTimestamp, []string{`1709280900123`}}, "union": {`["null","int","string"]`, []string{`7`, `"7"`, `"x"`, `null`}},
		"enum": {`{"type":"enum","name":"e","symbols":["A","B"]}`, []string{`"A"`, `"C"`}}, "bytes": {"bytes", []string{`"é"`}},
		"uuid":    {`{"type":"string","logicalType":"uuid"}`, []string{`"123e4567-e89b-12d3-a456-426614174000"`, `"x"`}},
		"default": {`"string","default":"none"`, []string{`null`, `""`}},
	} {
		schema := avroRecord("r", "k", "int", "v", c.avro)
		for format, frame := range map[string][2]string{"JSON": {`{"k":1,"v":`, `}`}, "CSV": {"k,v\n1,", "\n"}} {
			reader := with(withSchema(map[string]trial.Subject{"JSON": jsonReader, "CSV": with(csvReader, "Treat First Line as Header", "true", "Null String", "null")}[format], schema), timeFormats...)
			for _, writer := range []string{"JSON", "Avro"} {
				add(format+" "+name+" to "+writer, convert(reader, writers[writer], times(len(c.values), func(i int) string { return frame[0] + c.values[i] + frame[1] })...))
			}
		}
	}
	inner := avroRecord("o", "x", "int", "y", `"string","default":"d"`)
	shaped := avroRecord("r", "id", "int", "renamed", `["null","string"],"aliases":["old"]`, "absent", `"int","default":5`, "o", `["null",`+inner+`]`,
		"m", `["null",{"type":"map","values":"int"}]`, "l", `["null",{"type":"array","items":"string"}]`)
	for name, content := range map[string]string{
		"all": `{"id":1,"renamed":"n","absent":2,"o":{"x":1,"y":"s"},"m":{"a":1},"l":["x"]}`, "few": `{"id":1}`, "more": `{"id":1,"extra":true,"o":{"x":"2","z":3}}`,
		"an alias": `{"old":"v"}`, "other elements": `{"l":[1,true],"m":{"a":"1"}}`, "one for many": `{"l":"x"}`, "text for an object": `{"o":"x"}`,
	} {
		to("a reader's schema and "+name, withSchema(jsonReader, shaped), content, "JSON", "Avro file", "XML")
		for _, writer := range []string{"JSON", "Avro file"} {
			add("a writer's schema and "+name+" to "+writer, convert(jsonReader, withSchema(writers[writer], shaped), content))
		}
	}
	to("an object as a string", withSchema(jsonReader, avroRecord("r", "o", "string", "l", "string")), `{"o":{"x":1},"l":[1,"a"]}`, "JSON", "Avro")
	flat := avroRecord("r", "a", "int", "b", "string", "c", `"string","default":"d"`)
	for name, settings := range map[string][]string{
		"no header": nil, "a header": {"Treat First Line as Header", "true"}, "an ignored header": {"Treat First Line as Header", "true", "Ignore CSV Header Column Names", "true"},
	} {
		for _, writer := range []string{"JSON", "CSV"} {
			add("CSV under a schema with "+name+" to "+writer, convert(with(withSchema(csvReader, flat), settings...), writers[writer], "b,a\n1,2\n", "a,b,c\n1,x,\n", "a,b,z\n1,x,y\n", ""))
		}
	}
	to("CSV with comments", with(csvReader, "Comment Marker", "#"), "# made today\na,b\n#x\n1,#2\n", "JSON")
	to("CSV in Latin-1", with(csvReader, "Character Set", "ISO-8859-1"), "a\ncaf\xe9\n", "JSON")
	add("CSV written in UTF-16", convert(csvReader, with(csvWriter, "Character Set", "UTF-16"), "a\ncafé\n"))
	add("CSV with MySQL's null", convert(jsonReader, with(csvWriter, "Null String", `\N`), `{"a":1,"b":null}`))
	add("backslashes to CSV", convert(jsonReader, csvWriter, `{"a":"C:\\x","b":"say \"x\"","c":"","d":"!x","e":"a\tb"}`))
	for name, writer := range writers {
		c := convert(csvReader, writer, "a,b\n", "a\n1\n")
		c.Properties["Include Zero Record FlowFiles"] = "false"
		add("dropping empty "+name, c)
	}
	for name, content := range map[string]string{
		"an array": `{"n":1,"data":[{"a":1},{"a":2,"b":"x"}],"z":2}`, "an object": `{"data":{"a":1}}`, "none": `{"n":1}`, "a deep one": `{"r":{"data":[{"a":1}]}}`,
		"several documents": `{"r":{"data":[{"a":1}]}}` + "\n" + `{"r":{"data":[]}}` + "\n" + `{"r":{"data":[{"a":2}]}}`, "a namesake": `{"data":[{"a":1}],"meta":{"data":[{"a":2}]}}`,
		"a cut": `{"data":[{"a":1}],"z":`, "several": `[{"data":[{"a":1}]},{"data":[{"a":2}]}]`,
	} {
		to("a starting field with "+name, with(jsonReader, "Starting Field Strategy", "NESTED_FIELD", "Starting Field Name", "data"), content, "JSON")
	}
	to("nulls among times", with(jsonReader, timeFormats...), `[{"d":"2024-02-29","n":1,"o":{"x":1}},{"d":"2024-02-29","n":null,"o":{"y":2}},{"e":2.5}]`, "JSON")
	to("inferred times", with(jsonReader, timeFormats...), `[{"d":"2024-02-29","t":"08:15:00","s":"2024-03-01 08:15:00","m":"2024-02-29"},{"m":"soon"}]`, "JSON", "CSV", "Avro", "XML")
	for _, format := range []string{"rfc-4180", "excel", "tdf", "mysql", "informix-unload", "informix-unload-csv"} {
		separator := cmp.Or(map[string]string{"tdf": "\t", "mysql": "\t", "informix-unload": "|"}[format], ",")
		add("CSV read as "+format, convert(with(csvReader, "CSV Format", format), jsonWriter,
			strings.ReplaceAll("a,b\r\n1,\"x \"\"y\"\"\"\r\n", ",", separator), strings.ReplaceAll("a,b\n x ,\n\\N,é\n", ",", separator)))
	}
	add("CSV with a separator in an attribute", convert(with(csvReader, "Value Separator", "|"), with(csvWriter, "Value Separator", "${limit}"), "a|b\n13|x,y\n"))
	add("CSV with single quotes", convert(with(csvReader, "Quote Character", "'", "Null String", "?"), jsonWriter, "a,b\n'x,y',?\n\"z,2\n"))
	for pattern, values := range map[string][]string{
		"yyyy-MM-dd'T'HH:mm:ssXXX": {"2024-03-01T08:15:00+05:30", "2024-03-01T08:15:00Z"}, "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'": {"2024-03-01T08:15:00.120Z", "2024-03-01T08:15:00Z"},
		"M/d/yyyy h:mm a": {"3/1/2024 8:15 PM", "03/01/2024 12:15 AM"}, "dd-MMM-yy HH:mm": {"01-Mar-24 08:15", "01-Mar-99 08:15"}, "dd/MM/yyyy": {"01/03/2024", "1/3/2024"},
		"yyyy-MM-dd HH:mm:ss[.SSS]": {"2024-03-01 08:15:00", "2024-03-01 08:15:00.500"}, "yyyyMMddHHmmss": {"20240301081500"}, "EEE MMM dd HH:mm:ss zzz yyyy": {"Fri Mar 01 08:15:00 UTC 2024"},
	} {
		contents := times(len(values), func(i int) string { return "v\n" + values[i] + "\n" })
		reader := with(csvReader, "Timestamp Format", pattern, "Treat First Line as Header", "true")
		add("inferring "+pattern, convert(reader, typedWriter, contents...))
		add("parsing "+pattern, convert(withSchema(reader, avroRecord("r", "v", avroTimestamp)), with(csvWriter, "Timestamp Format", pattern), contents...))
	}
	logical := avroRecord("r", "d", avroDecimal, "t", avroTime, "u", `["null",{"type":"long","logicalType":"timestamp-micros"}]`, "f", "float", "b", "bytes",
		"e", `{"type":"enum","name":"e","symbols":["A","B"]}`, "m", `["null",{"type":"map","values":["null","long"]}]`)
	for _, writer := range []string{"JSON", "XML", "Avro file"} {
		g.each("logical types to "+writer, 1, func() Case {
			return convert(service("AvroReader"), writers[writer],
				asAvro(withSchema(jsonReader, logical), `[{"d":1.5,"t":"08:15:00","u":"2024-03-01T08:15:00.123Z","f":0.1,"e":"A","m":{"k":1}},{"d":-12345678.01,"e":"B"}]`, "NONE"))
		})
	}
	byAttribute := convert(with(jsonReader, "Schema Access Strategy", "schema-text-property"), with(csvWriter, "Schema Write Strategy", "full-schema-attribute"), `{"b":2,"a":"1"}`, `{}`)
	byAttribute.Inputs[0].Attributes["avro.schema"] = "{\n \"type\": \"record\", \"name\": \"r\", \"doc\": \"é\", \"fields\": [{\"name\": \"a\", \"type\": \"int\"}]}"
	add("a schema in an attribute", byAttribute)
	add("XML without a root", convert(csvReader, service("XMLRecordSetWriter", "Name of Record Tag", "row"), "a\n1\n", "a\n1\n2\n", "a\n"))
	add("XML named by its schema", convert(withSchema(jsonReader, flat), service("XMLRecordSetWriter", "Name of Root Tag", "rows"), `{"a":1}`))
	add("XML under a nested schema", convert(withSchema(service("XMLReader"), shaped), jsonWriter,
		`<r id="1"><old>v</old><o x="2"><z>1</z></o><m><a>1</a><b>2</b></m><l>x</l></r>`, `<r><l>x</l><l>y</l><o/></r>`, `<r><id>x</id></r>`))
	add("JSON with comments", convert(with(jsonReader, "Allow Comments", "true"), jsonWriter, "// c\n{\"a\": /* d */ 1}"))
	paths := service("JsonPathReader", "id", "$.id", "zip", "$.address.zip", "skus", "$.lines[*].sku", "first", "$.lines[0].n", "none", "$.no.such")
	g.each("read by JsonPath", 4, func() Case {
		schema := avroRecord("r", "id", "string", "zip", "long", "skus", `{"type":"array","items":"string"}`, "first", "int", "none", "string")
		return convert(withSchema(paths, schema), pick(g, jsonWriter, avroFileWriter), g.salesJSON(g.sales(3), true))
	})

	log := "2024-03-01 08:15:00,123 INFO [main] a.B started é\n2024-03-01 08:15:01,000 ERROR [pool-1] a.C failed\njava.io.IOException: x\n\tat a.C.run(C.java:1)\n" +
		"2024-03-01 08:15:02,000 WARN [main] a.B two\nlines\n\n2024-03-01 08:15:03,000 INFO [main] a.B \n"
	grok := service("GrokReader", "Grok Expressions", `%{TIMESTAMP_ISO8601:date} %{LOGLEVEL:level} \[%{DATA:thread}] %{DATA:logger} %{GREEDYDATA:message}`)
	for _, behaviour := range []string{"append-to-previous-message", "skip-line", "raw-line"} {
		to("Grok "+behaviour, with(grok, "No Match Behavior", behaviour), log, "JSON")
	}
	access := `10.0.0.1 - frank [10/Oct/2023:13:55:36 -0700] "GET /a?b=1 HTTP/1.1" 200 2326 "http://example.com/" "Mozilla/5.0 (X11)"` + "\n"
	to("Grok Apache", service("GrokReader", "Grok Expressions", "%{COMBINEDAPACHELOG}"), access, "JSON")
	to("Grok under a schema", withSchema(service("GrokReader", "Grok Expressions", `%{WORD:w} %{INT:n}(?: %{NUMBER:x})?`), avroRecord("r", "w", "string", "n", "int", "x", "double")), "a 1 2.5\nb 2\n", "JSON")
	for name, lines := range map[string][]string{
		"SyslogReader": {"<34>Oct 11 22:14:15 host su: failed é\n<13>Feb  5 01:02:03 10.0.0.1 app[12]: x\n", "<34>1 2003-10-11T22:14:15.003Z host body\n", "nonsense\n", ""},
		"Syslog5424Reader": {
			"<34>1 2003-10-11T22:14:15.003Z host su - ID47 - failed é\n", `<165>1 2003-08-24T05:14:15-07:00 h app 87 - [a@1 k="v\"x"] m` + "\n", "<34>1 - - - - - -\n", "nonsense\n", "",
		},
	} {
		for _, raw := range onOff {
			add(name+" raw "+raw, convert(service(name, "Raw Message", raw), jsonWriter, lines...))
		}
	}
})

var formatDifferences = differences{
	"strips quotes that are part of a value":       {"CSV read as mysql"},
	"Rewrites a given schema's text":               {"a schema in an attribute"},
	"Refuses a timestamp whose format has no time": {"inferring yyyy-MM-dd HH:mm:ss[", "inferring dd/MM/yyyy", "parsing dd/MM/yyyy"},
	"Makes a field with no name":                   {"CSV with a trailing separator"},
	"Takes `01234` for a number":                   {"CSV with long integers"},
	"Refuses a UUID in CSV":                        {"CSV uuid", "JSON bytes", "a writer's schema and more to Avro", "nested JSON with mixed arrays to JSON", "nested JSON with mixed arrays to Avro", "nested JSON with only nulls inside to JSON", "nested JSON with only nulls inside to Avro", "XML with an empty root", "XML prefixed with an empty root", "XML with spaces", "XML prefixed with spaces"},
	"Reads a Null String of":                       {"CSV with MySQL's null"},
	"gives a double an exponent":                   {"JSON string", "JSON with doubles to CSV", "JSON with doubles to JSON", "JSON with mixed numbers to CSV"},
	"Makes a number of the text":                   {"JSON union to Avro", "JSON with numbers in text to Avro"},
	"Skips what is not an object":                  {"JSON with a null record", "JSON with scalars", "a reader's schema and text for an object"},
	"keeps the last of a repeated key":             {"JSON with a repeated key to JSON"},
	"a record of nulls as a blank row":             {"JSON with nulls to CSV"},
	"Writes a nested value as Java prints it":      {"an object as a string to Avro"},
	"Leaves the escapes in a parameter":            {"Syslog5424Reader"},
	"Drops the spaces around an entity":            {"XML with CDATA", "XML prefixed with CDATA", "XML with namespaces", "XML prefixed with namespaces"},
	"in the order in which they were seen":         {"nested JSON with an object or an array to JSON", "nested JSON with an object or an array to Avro"},
	"leaves out a record that is all suppressed":   {"nested JSON with arrays to XML", "nested JSON with empty then full to XML"},
}
