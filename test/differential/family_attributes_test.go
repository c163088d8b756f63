//go:build differential

package differential

import (
	"fmt"
	"strconv"
)

var _ = family("attributes", func(g *generator) {
	booleans := []string{"true", "false"}
	order := func(i int) file {
		return file{Content: "body " + strconv.Itoa(i), Attributes: g.some(props{"filename": fmt.Sprintf("order-%d.json", i)}, map[string][]string{
			"amount": {"0", "7", "007", "120", "-3", "99.5", "1e3", "", " 5", "many"},
			"region": {"eu", "EU", "us-west", "", "日本"},
			"note":   {g.text(6)}, "odd name": {g.text(2)},
			"json":      {`{"a": [1, 2.50, "é"], "b": null}`, `[]`, ` [true] `, `{"a": }`, `{}`},
			"mime.type": {"text/plain"}, "priority": {"1"},
		})}
	}
	orders := func() []file { return times(1+g.IntN(4), order) }

	conditions := map[string][]string{
		"big":    {"${amount:gt(100)}", "${amount:le(7)}", "${amount:isEmpty():not():and(${amount:lt(100)})}"},
		"europe": {"${region:equalsIgnoreCase('eu')}", "${region:in('eu', '日本')}", "${region:matches('[a-z]+')}"},
		"a note": {"${note:isEmpty()}", "${note:contains('\"')}", "${note:length():gt(4)}", "${note:trim():startsWith('a')}"},
		"any":    {"${anyAttribute('note', 'odd name'):find('\\\\d')}", "${allAttributes('region', 'amount'):notNull()}"},
	}
	g.each("RouteOnAttribute", 60, func() Case {
		strategy := pick(g, "Route to Property name", "Route to 'match' if all match", "Route to 'match' if any matches")
		return Case{Type: "RouteOnAttribute", Properties: g.some(props{"Routing Strategy": strategy}, conditions), Inputs: orders()}
	})
	for name, condition := range map[string]string{"text": "yes", "string": "${a:toUpper()}", "two": "${a:isNull()}${b:isNull()}", "unclosed": "${a:isNull()"} {
		g.add("RouteOnAttribute refuses "+name, Case{Type: "RouteOnAttribute", Properties: props{"r": condition}, Inputs: []file{{}}, Invalid: true})
	}
	g.add("RouteOnAttribute with a line break", Case{
		Type: "RouteOnAttribute", Properties: props{"r": "${a:isNull()}\n"}, Inputs: []file{{}},
		Known: "Refuses white space around a condition",
	})

	lists := []string{"amount,region", "note, odd name ,missing", "json,filename,amount,amount", "region,,note", "priority,path", "fileSize,note,,"}
	patterns := []string{"no.*", "[a-j].*", ".*e", "none"}
	g.each("AttributesToJSON listed", 60, func() Case {
		return Case{Type: "AttributesToJSON", Inputs: orders(), Properties: g.some(props{"Attributes List": pick(g, lists...)}, map[string][]string{
			"Destination": {"flowfile-attribute", "flowfile-content"}, "Include Core Attributes": booleans,
			"Null Value": booleans, "JSON Handling Strategy": {"ESCAPED", "NESTED"}, "Pretty Print": booleans,
		})}
	})
	g.each("AttributesToJSON matched", 40, func() Case {
		// The order of members is a hash table's.
		return Case{Type: "AttributesToJSON", Inputs: orders(), JSON: true, Properties: g.some(props{"Destination": "flowfile-content"}, map[string][]string{
			"Attributes List": lists, "Attributes Regular Expression": patterns, "Include Core Attributes": booleans, "Null Value": booleans,
		})}
	})
	g.add("AttributesToJSON nests half a value", Case{
		Type: "AttributesToJSON", Properties: props{"Attributes List": "a", "JSON Handling Strategy": "NESTED"},
		Inputs: []file{{Attributes: props{"a": "[1] and [2]"}}}, Known: "`NESTED` cuts `[1] and [2]` down",
	})

	g.each("AttributesToCSV", 80, func() Case {
		return Case{Type: "AttributesToCSV", Inputs: orders(), Properties: g.some(nil, map[string][]string{
			"Attribute List": append(lists, `"odd name","a,b"`, "${region},amount"), "Attributes Regular Expression": patterns,
			"Destination": {"flowfile-attribute", "flowfile-content"}, "Include Core Attributes": booleans,
			"Null Value": booleans, "Include Schema": booleans,
		})}
	})

	g.each("RetryFlowFile", 60, func() Case {
		return Case{
			Type: "RetryFlowFile", Ignore: []string{"flowfile.retries.uuid"},
			Properties: g.some(nil, map[string][]string{
				"Maximum Retries": {"1", "2", "${limit}"}, "Penalize Retries": booleans, "Fail on Nonnumerical Overwrite": booleans,
				"Reuse Mode": {"fail", "warn", "reset"}, "gave.up": {"after ${flowfile.retries}", "${missing}"},
			}),
			Inputs: times(3, func(int) file {
				return file{Attributes: g.some(props{"limit": pick(g, "1", " 4", "0")}, map[string][]string{
					"flowfile.retries": {"0", "1", "2", "3", " 1 ", "-1", "x", "", "1.0"}, "flowfile.retries.uuid": {"", "another"},
				})}
			}),
		}
	})
	g.each("DuplicateFlowFile", 10, func() Case {
		return Case{Type: "DuplicateFlowFile", Properties: props{"Number of Copies": pick(g, "1", "3", "${region:length()}")}, Inputs: orders()}
	})
	g.each("DistributeLoad", 30, func() Case {
		return Case{Type: "DistributeLoad", Inputs: times(1+g.IntN(12), order), Properties: g.some(props{"Number of Relationships": pick(g, "2", "3", "11")},
			map[string][]string{"Distribution Strategy": {"round robin", "next available", "overflow"}, "1": {"1", "3"}, "2": {"2"}})}
	})
	g.each("UpdateCounter", 6, func() Case {
		return Case{Type: "UpdateCounter", Properties: props{"Counter Name": "n ${region}", "Delta": pick(g, "1", "-2", "${region:length()}")}, Inputs: orders()}
	})
	g.each("LogAttribute", 6, func() Case {
		return Case{Type: "LogAttribute", Inputs: orders(), Properties: g.some(nil, map[string][]string{
			"Log Level": {"debug", "info"}, "Log Payload": booleans, "Attributes to Log": lists,
		})}
	})
	g.each("LogMessage", 4, func() Case {
		return Case{Type: "LogMessage", Inputs: orders(), Properties: props{"Log Level": pick(g, "debug", "info"), "Log Message": "${note}"}}
	})
	g.each("LookupAttribute", 30, func() Case {
		return Case{
			Type: "LookupAttribute", Inputs: orders(),
			Properties: g.some(props{"Lookup Service": "table", "currency": "${region}"}, map[string][]string{"Include Empty Values": booleans, "fixed": {"eu", "blank"}}),
			Services:   services{"table": {Type: "SimpleKeyValueLookupService", Properties: props{"eu": "EUR", "日本": "JPY", "blank": " "}}},
		}
	})

	for processor, properties := range map[string]props{
		"RouteOnAttribute":  {"big": "${amount:gt(100)}", "europe": "${region:equalsIgnoreCase('eu')}"},
		"AttributesToJSON":  {"Attributes List": "amount,region,note,filename", "Destination": "flowfile-content"},
		"AttributesToCSV":   {"Attribute List": "amount,region,note"},
		"RetryFlowFile":     {"Penalize Retries": "false"},
		"DuplicateFlowFile": {"Number of Copies": "2"},
		"DistributeLoad":    {"Number of Relationships": "3"},
		"UpdateCounter":     {"Counter Name": "n ${region}"},
	} {
		g.load(processor, func() Case {
			return Case{Type: processor, Properties: properties, Inputs: times(10_000, order), Ignore: []string{"flowfile.retries.uuid"}}
		})
	}
})
