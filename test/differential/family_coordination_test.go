//go:build differential

package differential

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
)

var _ = family("coordination", func(g *generator) {
	g.saved = regexp.MustCompile(`^(ControlRate |Wait|Notify|Detect)`)
	booleans := []string{"true", "false"}
	cache := services{"cache": {Type: "MapCacheClientService", Properties: props{"Server": "server"}}, "server": {Type: "MapCacheServer"}}
	cached := func(processor string, p props, inputs []file) Case {
		p = maps.Clone(p)
		p["Distributed Cache Service"] = "cache"
		return Case{Type: processor, Properties: p, Services: cache, Inputs: inputs}
	}
	after := func(before, c Case) Case {
		c.Before, c.Unordered = append([]Case{before}, c.Before...), c.Unordered || before.Unordered
		return c
	}
	keyed := func(keys ...string) []file {
		return times(1+g.IntN(6), func(i int) file {
			return file{Content: g.text(5), Attributes: g.some(props{"key": pick(g, keys...), "n": strconv.Itoa(i)}, map[string][]string{"note": {g.text(3)}})}
		})
	}
	keys := []string{"a", "a", "b", "A", " a", "é 日本", "", " ", "a,b"}
	byKey := props{"Cache Entry Identifier": "${key}"}

	detect := func() Case {
		return cached("DetectDuplicate", g.some(props{"Cache Entry Identifier": "${key}", "FlowFile Description": pick(g, "${note}", "number ${n}")},
			map[string][]string{"Age Off Duration": {"1 day", "0 sec"}, "Cache The Entry Identifier": {"true", "true", "false"}}), keyed(keys...))
	}
	g.each("DetectDuplicate", 25, detect)
	g.each("DetectDuplicate again", 20, func() Case { return after(detect(), detect()) })

	put := func() Case {
		c := cached("PutDistributedMapCache", g.some(byKey, map[string][]string{
			"Cache Update Strategy": {"replace", "keeporiginal"}, "Max Cache Size": {"4 B", "1 KB", "1 MB"},
		}), keyed(keys...))
		c.Unordered = true // A batch's failures go on in the order of their causes.
		return c
	}
	g.each("PutDistributedMapCache", 25, put)
	g.each("FetchDistributedMapCache", 50, func() Case {
		return after(put(), cached("FetchDistributedMapCache", g.some(byKey, map[string][]string{
			"Put Cache Value In Attribute": {"value", "note", "v.${n}"}, "Max Length To Put In Attribute": {"256", "300"}, "Character Set": {"UTF-8", "ISO-8859-1", "US-ASCII"},
		}), keyed("a", "b", "A", " a", "é 日本", "", "c")))
	})
	stored := cached("PutDistributedMapCache", byKey, []file{
		{Attributes: props{"key": "a"}, Content: "é日本 first"}, {Attributes: props{"key": "b"}, Content: "\xffsecond"}, {Attributes: props{"key": "a,"}, Content: "third"},
	})
	g.each("FetchDistributedMapCache of several", 20, func() Case {
		return after(stored, cached("FetchDistributedMapCache", g.some(byKey, map[string][]string{
			"Put Cache Value In Attribute": {"value"}, "Max Length To Put In Attribute": {"2", "256"},
		}), keyed("a,b", "b, a", "a,,b", "a, ,b", "a,", "a,a", "c,d", "a")))
	})

	notify := func() Case {
		return cached("Notify", g.some(props{"Release Signal Identifier": "${key}"}, map[string][]string{
			"Signal Counter Name": {"rows", "${kind}"}, "Signal Counter Delta": {"1", "2", "${delta}"}, "Attribute Cache Regular Expression": {"note|kind", "n.*", "uuid|n"},
		}), times(1+g.IntN(6), func(i int) file {
			return file{Attributes: g.some(props{"key": pick(g, "a", "a", "a", "b", ""), "n": "signal " + strconv.Itoa(i)}, map[string][]string{
				"kind": {"rows", "files", ""}, "delta": {"1", "3", "5", "0", "+2", "x", "1.0"}, "note": {g.text(2)},
			})}
		}))
	}
	wait := func() Case {
		c := cached("Wait", g.some(props{"Release Signal Identifier": "${key}"}, map[string][]string{
			"Target Signal Count": {"1", "2", "3", "${target}"}, "Signal Counter Name": {"rows", "default", "${missing}"}, "Wait Buffer Count": {"1", "2", "100"},
			"Releasable FlowFile Count": {"0", "1", "2", "10"}, "Attribute Copy Mode": {"replace", "keeporiginal"},
		}), keyed("a", "a", "a", "b", "c"))
		target := pick(g, "1", "2", "4", "")
		for _, f := range c.Inputs {
			f.Attributes["target"] = target
		}
		c.Ignore, c.Unordered = []string{"wait.start.timestamp"}, true
		return c
	}
	g.each("Notify", 15, notify)
	g.each("Wait", 100, func() Case { return after(notify(), wait()) })
	g.each("Wait again", 40, func() Case { return after(notify(), after(wait(), after(notify(), wait()))) })
	waiting := times(4, func(i int) file {
		return file{Attributes: props{"key": strconv.Itoa(i), "wait.start.timestamp": []string{"1000", "soon", "99999999999999", ""}[i]}}
	})
	bySignal := props{"Release Signal Identifier": "${key}"}
	g.add("Wait since", cached("Wait", bySignal, waiting))
	g.add("Wait for a count that is not yet known", cached("Wait", props{"Release Signal Identifier": "${key}", "Target Signal Count": "${missing}"}, waiting))
	late := after(cached("Notify", bySignal, waiting), cached("Wait", bySignal, waiting))
	late.Known = "Expires an overdue FlowFile even if its signal has come"
	g.add("Wait too long", late)

	owing := after(cached("Notify", props{"Release Signal Identifier": "${key}", "Signal Counter Delta": "-1"}, waiting), cached("Wait", bySignal, waiting[2:3]))
	owing.Known = "throws on a target of 0 or a count below 0"
	g.add("Wait below zero", owing)
	g.add("Wait with no key", cached("Wait", bySignal, []file{{}}))
	stray := after(cached("Notify", bySignal, waiting), cached("Wait", bySignal, []file{{}, {Attributes: props{"key": "0"}}}))
	stray.Known = "Gives a FlowFile that has no key the attributes of another's signal"
	g.add("Wait with no key, beside a signal", stray)

	// No period ends while a case runs.
	g.each("ControlRate", 80, func() Case {
		p := pick(g,
			props{"Rate Control Criteria": "flowfile count", "Maximum Rate": pick(g, "1", "3", "100")},
			props{"Rate Control Criteria": "data rate", "Maximum Rate": pick(g, "1 B", "10 B", "1 KB")},
			props{"Rate Control Criteria": "attribute value", "Maximum Rate": pick(g, "1", "5", "100"), "Rate Controlled Attribute": "cost"},
			props{"Rate Control Criteria": "data rate or flowfile count", "Maximum Data Rate": pick(g, "10 B", "1 KB"), "Maximum FlowFile Rate": pick(g, "2", "100")})
		p["Time Duration"] = "1 hour"
		return Case{
			Type:       "ControlRate",
			Properties: g.some(p, map[string][]string{"Grouping Attribute": {"group"}, "Rate Exceeded Strategy": {"Hold FlowFile", "Route to 'rate exceeded'"}}),
			Inputs: times(1+g.IntN(8), func(i int) file {
				return file{Content: strings.Repeat("x", g.IntN(7)), Attributes: g.some(props{"n": strconv.Itoa(i), "cost": pick(g, "1", "2", "4", "007")},
					map[string][]string{"group": {"a", "b"}})}
			}),
		}
	})
	g.add("ControlRate by odd numbers", Case{
		Type: "ControlRate", Properties: props{"Rate Control Criteria": "attribute value", "Maximum Rate": "99999999999", "Rate Controlled Attribute": "cost"},
		Inputs: append(times(8, func(i int) file {
			return file{Attributes: props{"cost": []string{"0", "-1", "1.5", "", "x", "3000000000", "007", "1"}[i]}}
		}), file{}),
	})
	for name, p := range map[string]props{
		"a count as a size": {"Rate Control Criteria": "flowfile count", "Maximum Rate": "1 MB"}, "a size as a count": {"Maximum Rate": "10"},
		"no FlowFiles": {"Rate Control Criteria": "flowfile count", "Maximum Rate": "0"}, "fewer": {"Rate Control Criteria": "flowfile count", "Maximum Rate": "-1"},
		"a short period": {"Maximum Rate": "1 MB", "Time Duration": "10 millis"},
	} {
		g.add("ControlRate refuses "+name, Case{Type: "ControlRate", Properties: p, Inputs: []file{{}}, Invalid: true})
	}
	g.each("MonitorActivity", 8, func() Case {
		return Case{Type: "MonitorActivity", Inputs: keyed("a"), Properties: g.some(props{"Threshold Duration": "1 hour"}, map[string][]string{
			"Continually Send Messages": booleans, "Wait for Activity": booleans, "Reset State on Restart": booleans, "Copy Attributes": booleans,
		})}
	})

	many := func(distinct int) []file {
		return times(5000, func(i int) file {
			return file{Content: "a small value", Attributes: props{"key": "order-" + strconv.Itoa(i%distinct)}}
		})
	}
	g.load("DetectDuplicate", func() Case {
		return cached("DetectDuplicate", props{"Cache Entry Identifier": "${key}", "FlowFile Description": "${key}"}, many(4000))
	})
	g.load("PutDistributedMapCache", func() Case { return cached("PutDistributedMapCache", byKey, many(5000)) })
	g.load("FetchDistributedMapCache", func() Case {
		return after(cached("PutDistributedMapCache", byKey, many(4000)), cached("FetchDistributedMapCache", byKey, many(5000)))
	})
	g.load("Notify", func() Case { return cached("Notify", bySignal, many(500)) })
	g.load("Wait", func() Case {
		return after(cached("Notify", bySignal, many(5000)), cached("Wait", bySignal, many(5000)))
	})
	g.load("ControlRate", func() Case {
		return Case{Type: "ControlRate", Properties: props{"Maximum Rate": "1 GB", "Grouping Attribute": "key"}, Inputs: many(50)}
	})
	g.load("MonitorActivity", func() Case { return Case{Type: "MonitorActivity", Inputs: many(1)} })
})
