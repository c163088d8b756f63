//go:build differential

package differential

import (
	"fmt"
	"regexp"
	"strings"

	"millrace.dev/millrace/runtime/trial"
)

var _ = family("recordsets", func(g *generator) {
	add := recordSetDifferences.adder(g)
	g.saved = regexp.MustCompile(`^(bare|partition|LookupRecord into a number|JoinEnrichment Wrapper|ValidateRecord of quoted)`)
	writer := func() trial.Subject { return pick(g, jsonWriter, csvWriter, xmlWriter) }
	onSales := func(processor string, p props, writer trial.Subject) Case {
		reader, content := g.someSales(1 + g.IntN(7))
		return onRecords(processor, p, reader, writer, content)
	}
	nested := func() string { return strings.ReplaceAll(g.salesJSON(g.sales(5), true), " 😀", "") }

	g.each("SplitRecord", 20, func() Case {
		return onSales("SplitRecord", props{"Records Per Split": pick(g, "1", "2", "100", "${limit}")}, writer())
	})
	partition := func(c Case) Case {
		c.Unordered, c.Ignore = true, []string{"fragment.index"}
		return c
	}
	g.each("PartitionRecord", 24, func() Case {
		return partition(onSales("PartitionRecord", g.some(props{"by": pick(g, "/city", "/paid", "/day", "/price", "/at", "/missing")},
			map[string][]string{"and": {"/qty > 3", "substringBefore(/name, ' ')"}}), writer()))
	})
	add("bare XML", func() Case {
		return onRecords("SplitRecord", props{"Records Per Split": "1"}, csvReader, xmlWriter, "a\n1\n2\n")
	})
	add("partition by time", func() Case {
		return partition(onRecords("PartitionRecord", props{"day": "/day", "at": "/at"}, salesReader, csvWriter, salesCSV(g.fullSales(2), ',')))
	})
	for _, path := range []string{"/address/zip", "/address", "/tags", "/tags[0]", "/lines[*]/sku", "/lines[*][./n > 9]"} {
		add("PartitionRecord by "+path, func() Case {
			return partition(onRecords("PartitionRecord", props{"by": path}, jsonReader, jsonWriter, nested()))
		})
	}
	merge := func(p props, reader, writer trial.Subject, contents ...string) Case {
		c := onRecords("MergeRecord", p, reader, writer, contents...)
		c.Unordered, c.Ignore = true, []string{"merge.bin.age"}
		return c
	}
	g.each("MergeRecord", 30, func() Case {
		c := merge(g.some(nil, map[string][]string{
			"Minimum Number of Records": {"1", "4"}, "Maximum Number of Records": {"4", "100"}, "Correlation Attribute Name": {"group"},
			"Attribute Strategy": {"Keep Only Common Attributes", "Keep All Unique Attributes"},
		}), salesReader, writer(), times(1+g.IntN(5), func(int) string { return salesCSV(g.sales(1+g.IntN(3)), ',') })...)
		for _, in := range c.Inputs {
			in.Attributes["group"], in.Attributes[pick(g, "a", "b")] = pick(g, "x", "y"), "1"
		}
		return c
	})
	add("MergeRecord of unlike schemas", func() Case { return merge(nil, jsonReader, jsonWriter, `{"a":1}`, `{"a":"x"}`, `{"b":2}`, `{"a":3}`) })
	g.each("MergeRecord of fragments", 6, func() Case {
		c := merge(props{"Merge Strategy": "Defragment"}, jsonReader, jsonWriter, `{"a":1}`, `[{"a":2},{"a":3}]`, `{"a":4}`)
		count := pick(g, "3", "3", "4")
		for i, index := range g.Perm(3) {
			c.Inputs[i].Attributes = props{"fragment.identifier": "f", "fragment.index": fmt.Sprint(index), "fragment.count": count, "segment.original.filename": "whole"}
		}
		return c
	})

	rules := avroRecord("r", "id", "int!", "name", "string", "price", "double", "day", avroDate)
	for name, c := range map[string]struct {
		reader  trial.Subject
		content string
	}{
		"good JSON":     {jsonReader, `[{"id":1,"name":"é","price":2.5},{"id":2,"price":3},{"id":3,"name":null}]`},
		"missing JSON":  {jsonReader, `[{"id":1},{"name":"x"},{"id":null}]`},
		"extra JSON":    {jsonReader, `[{"id":1},{"id":2,"more":true}]`},
		"quoted JSON":   {jsonReader, `[{"id":1},{"id":"2"},{"id":3,"name":4}]`},
		"wrong JSON":    {jsonReader, `[{"id":1},{"id":"x"},{"id":3,"price":"y"}]`},
		"dated JSON":    {with(jsonReader, timeFormats...), `[{"id":1,"day":"2024-02-29"},{"id":2,"day":"soon"}]`},
		"good CSV":      {csvReader, "id,name,price\n1,é,2.5\n2,,3\n"},
		"wrong CSV":     {csvReader, "id,name,price\n1,a,2.5\nx,b,3\n,c,1\n"},
		"schema's CSV":  {with(withSchema(csvReader, rules), "Treat First Line as Header", "true"), "id,name,price\n1,a,2.5\nx,b,3\n,c,1\n4,d,\n"},
		"schema's JSON": {withSchema(jsonReader, rules), `[{"id":1},{"id":"x"},{"id":"3"},{"id":4,"more":1}]`},
	} {
		for _, strict := range onOff {
			for _, extra := range onOff {
				add(fmt.Sprint("ValidateRecord of ", name, " strict ", strict, " extra ", extra), func() Case {
					return onRecords("ValidateRecord", props{
						"Schema Access Strategy": "schema-text-property", "Schema Text": rules, "Strict Type Checking": strict, "Allow Extra Fields": extra,
						"Validation Details Attribute Name": "why",
					}, c.reader, jsonWriter, c.content)
				})
			}
		}
		add("ValidateRecord by the reader of "+name, func() Case { return onRecords("ValidateRecord", nil, c.reader, csvWriter, c.content) })
	}

	for name, p := range map[string]props{"all": nil, "a field": {"/a": "/a"}, "two": {"/a": "/a", "/b": "toLowerCase(/b)"}, "dropping": {"/c": "/c", "Include Zero Record FlowFiles": "false"}} {
		add("DeduplicateRecord by "+name, func() Case {
			return onRecords("DeduplicateRecord", p, csvReader, csvWriter, "a,b,c\n1,x,p\n1,X,q\n2,é,r\n1,x,p\n", "a,b,c\n1,x,p\n")
		})
	}
	g.each("CalculateRecordStats", 12, func() Case {
		return onSales("CalculateRecordStats", g.some(nil, map[string][]string{"city": {"/city", "/day"}, "n": {"/price", "/paid", "/missing"}}), trial.Subject{})
	})
	add("CalculateRecordStats of arrays", func() Case {
		return onRecords("CalculateRecordStats", props{"sku": "/lines[*]/sku"}, jsonReader, trial.Subject{}, nested(), "[]", "{")
	})
	add("CalculateRecordStats limited", func() Case {
		return onRecords("CalculateRecordStats", props{"a": "/a", "Record Stats Limit": "2"}, csvReader, trial.Subject{}, "a\nx\nx\nx\ny\ny\nz\n")
	})
	add("ExtractRecordSchema", func() Case {
		return onRecords("ExtractRecordSchema", nil, jsonReader, trial.Subject{}, nested(), "[]", "{")
	})
	add("ExtractRecordSchema given", func() Case {
		return onRecords("ExtractRecordSchema", nil, withSchema(jsonReader, saleSchema), trial.Subject{}, "{}")
	})

	for name, p := range map[string]props{
		"a new field": {"key": "/city", "Result RecordPath": "/country"}, "the key": {"key": "/city", "Result RecordPath": "/city"},
		"a nested field": {"key": "/city", "Result RecordPath": "/address/country"}, "a number": {"key": "/id", "Result RecordPath": "/qty"},
		"nothing": {"key": "/city"}, "no key": {"key": "/missing", "Result RecordPath": "/x"}, "a function's key": {"key": "toLowerCase(/city)", "Result RecordPath": "/x"},
		"values": {"Record Update Strategy": "replace-existing-values", "city": "/city"}, "elements": {"Record Update Strategy": "replace-existing-values", "sku": "/lines[*]/sku"},
		"a root": {"Root Record Path": "/lines[*]", "key": "/sku", "Result RecordPath": "/label"},
	} {
		for _, routing := range []string{"route-to-success", "route-to-matched-unmatched"} {
			add("LookupRecord into "+name+" "+routing, func() Case {
				c := onRecords("LookupRecord", p, jsonReader, jsonWriter, nested())
				if name == "a number" {
					// NiFi widens the field's type, and so copies no record's JSON.
					c.Inputs[0].Content = g.salesJSON(g.fullSales(3), true)
				}
				c.Properties["Lookup Service"], c.Properties["Routing Strategy"] = "table", routing
				c.Services["table"] = service("SimpleKeyValueLookupService", "Köln", "DE", "paris", "FR", "東京", "日本", "1", "10", "A", "apple", "B", "bean")
				return c
			})
		}
	}

	g.add("ForkEnrichment", Case{Type: "ForkEnrichment", Inputs: []file{{Content: "x", Attributes: props{"a": "1"}}}})
	for name, p := range map[string]props{
		"Wrapper": {"Join Strategy": "Wrapper"}, "Insert": {"Join Strategy": "Insert Enrichment Fields"},
		"Insert nested": {"Join Strategy": "Insert Enrichment Fields", "Insertion Record Path": "/o"},
		"SQL":           {"Join Strategy": "SQL", "SQL": "SELECT o.id, o.name, e.score FROM original o LEFT JOIN enrichment e ON o.id = e.rid ORDER BY o.id"},
		"SQL of all":    {"Join Strategy": "SQL", "SQL": "SELECT o.*, e.* FROM original o JOIN enrichment e ON o.id = e.rid ORDER BY o.id"},
	} {
		for size, enrichment := range map[string]string{
			"as many": `[{"rid":2,"score":0.5},{"rid":1,"score":null}]`, "fewer": `{"rid":2,"score":1}`, "more": `[{"rid":1,"score":1},{"rid":1,"score":2},{"rid":3,"score":3}]`, "a cut": `[{"rid":`,
		} {
			add("JoinEnrichment "+name+" with "+size, func() Case {
				return joining(p, `[{"id":1,"name":"é","o":{"x":1}},{"id":2,"o":{"x":2}}]`, enrichment)
			})
		}
	}
})

// joining makes a case of JoinEnrichment from originals and enrichments in turn.
func joining(p props, contents ...string) Case {
	c := onRecords("JoinEnrichment", p, jsonReader, jsonWriter, contents...)
	delete(c.Properties, "Record Reader")
	c.Properties["Original Record Reader"], c.Properties["Enrichment Record Reader"], c.Unordered = "reader", "reader", true
	for i, in := range c.Inputs {
		in.Attributes["enrichment.group.id"], in.Attributes["enrichment.role"] = fmt.Sprint(i/2), []string{"ORIGINAL", "ENRICHMENT"}[i%2]
		in.Attributes["filename"] = "forked"
	}
	return c
}

var recordSetDifferences = differences{
	"one bad value makes all of them text":         {"ValidateRecord by the reader of dated", "ValidateRecord of dated", "ValidateRecord of wrong CSV"},
	"a record of nulls as a blank row":             {"ValidateRecord by the reader of missing"},
	"drops the fields that the first record lacks": {"ValidateRecord by the reader of schema's JSON"},
}
