//go:build differential

package differential

import (
	"fmt"
	"regexp"
	"strings"
)

// Each line is an operation and its specification, for one sale.
const joltSpecifications = `
shift {"id":"order.id","name":"order.customer","address":{"zip":"zip"},"missing":"x"}
shift {"*":"&"}
shift {"*":"data.&","address":{"*":"address_&"},"tags":null}
shift {"lines":{"*":{"sku":"items[&1].code","n":"items[&1].count","@(2,id)":"items[&1].order"}}}
shift {"lines":{"*":{"@":"[&1]","@(2,city)":"[&1].city"}}}
shift {"lines":{"*":{"n":"@(1,sku)"}}}
shift {"lines":{"*":{"sku":{"A":{"@2":"apples[]"},"*":{"@2":"others[]"}}}}}
shift {"address":{"*":{"$":"[#2].key","@":"[#2].value"}}}
shift {"paid":{"true":{"#yes":"state"},"false":{"#no":"state"}},"id|qty":"numbers"}
shift {"ci*":"&(0,1)","*a*":"with.&(0,1)-&(0,2)"}
shift {"tags":{"0":"first","*":"rest[]"},"name":["a","b.c"]}
shift {"id":"a\\.b","name":"\\@name","address":""}
shift {"qty":{"*":{"@(2,name)":"by.&"}}}
shift {"nothing":"x"}
shift {"@":"wrapped","#${source}":"source"}
default {"city":"none","qty":0,"extra":{"a":[1]},"address":{"country":"FR"}}
default {"lines[]":{"*":{"unit":"kg"}}}
remove {"name":"","address":{"z*":""},"lines":{"*":{"n":""}},"tags":{"0":""}}
cardinality {"tags":"ONE","name":"MANY","lines":{"*":{"sku":"MANY"}}}
sort {}
modify-overwrite-beta {"name":"=toUpper","city":"=toLower","full":"=concat(@(1,name),' / ',@(1,qty),' ',@(1,price))"}
modify-overwrite-beta {"id":"=toString","price":"=toInteger","qty":["=toDouble",0],"paid":"=toString","day":"=toInteger"}
modify-overwrite-beta {"n":"=size(@(1,lines))","first":"=firstElement(@(1,tags))","last":"=lastElement(@(1,lines))","t":"=join(',',@(1,tags))"}
modify-overwrite-beta {"parts":"=split('-',@(1,day))","year":"=substring(@(1,day),0,4)","pad":"=leftPad(@(1,city),8,'*')","name":"=trim"}
modify-overwrite-beta {"sum":"=doubleSum(@(1,price),@(1,qty))","i":"=intSum(@(1,id),2)","d":"=divide(@(1,price),@(1,qty))","r":"=divideAndRound(2,@(1,price),3)"}
modify-overwrite-beta {"a":"=abs(@(1,price))","lo":"=min(@(1,id),@(1,price))","hi":"=max(@(1,qty),'4')","mean":"=avg(1,@(1,qty))"}
modify-overwrite-beta {"lines":{"*":{"order":"@(3,id)","n":"=toString"}},"address":{"*":"=toString"},"tags":"=sort"}
modify-overwrite-beta {"address":"=squashNulls","*":"=recursivelySquashNulls","tags":"=squashDuplicates"}
modify-overwrite-beta {"name?":"there","no?":"x","~city":"none","_qty":0,"new":{"deep":"@(2,id)"}}
modify-default-beta {"city":"@(1,name)","qty":"=toInteger('7')","at":"${source}"}
modify-define-beta {"city":"none","new":[1,2]}
`

var _ = family("jolt", func(g *generator) {
	g.saved = regexp.MustCompile(`^(shift [3-7]|modify-overwrite-beta 2[04]|content|refuses)`)
	onJSON := func(p props, contents ...string) Case {
		return Case{Type: "JoltTransformJSON", Properties: p, Inputs: times(len(contents), func(i int) file {
			return file{Content: contents[i], Attributes: props{"source": "shop é"}}
		})}
	}
	sale := func(int) string { return strings.TrimSuffix(g.salesJSON(g.sales(2)[1:], true)[1:], "]") }
	for i, line := range strings.Split(strings.TrimSpace(joltSpecifications), "\n") {
		operation, spec, _ := strings.Cut(line, " ")
		p := props{"Jolt Specification": fmt.Sprintf(`[{"operation":%q,"spec":%s}]`, operation, spec)}
		g.each(fmt.Sprint(operation, " ", i), 2, func() Case {
			c := onJSON(p, times(4, sale)...)
			c.JSON = operation == "default"
			return c
		})
		if operation != "default" && !strings.Contains(spec, `"[`) && !strings.Contains(spec, `"address":""`) {
			g.each(fmt.Sprint("records ", operation, " ", i), 1, func() Case {
				c := onRecords("JoltTransformRecord", p, jsonReader, jsonWriter, g.salesJSON(g.fullSales(1), true))
				c.JSON = true
				return c
			})
		}
	}
	identity := `[{"operation":"shift","spec":{"@":""}}]`
	g.each("settings", 12, func() Case {
		return onJSON(g.some(pick(g,
			props{"Jolt Transform": "jolt-transform-shift", "Jolt Specification": `{"id":"a.id", /* why */ "name":"a.name","lines":"l"}`},
			props{"Jolt Transform": "jolt-transform-remove", "Jolt Specification": `{"id":""}`},
			props{"Jolt Transform": "jolt-transform-sort"},
		), map[string][]string{"Pretty Print": onOff, "Retain Unicode Escape Sequences": onOff}), times(2, sale)...)
	})
	for name, content := range map[string]string{
		"nothing": "", "an array": `[1,{"a":null}]`, "text": `"é"`, "a null": "null", "a cut": `{"a":`, "a comment": `{"a":1 /* c */}`,
		"numbers": `{"a":1.0,"b":1e3,"c":12345678.9,"d":123456789012345678901234567890,"e":0.00001}`, "a repeated key": `{"a":1,"b":2,"a":3}`,
	} {
		g.add("content with "+name, onJSON(props{"Jolt Specification": identity}, content))
	}
	for name, spec := range map[string]string{"an object": `{"a":"b"}`, "an operation": `[{"operation":"shuffle","spec":{}}]`, "a cut": `[{`, "an empty shift": `[{"operation":"shift","spec":{}}]`} {
		c := onJSON(props{"Jolt Specification": spec}, "{}")
		c.Invalid = true
		g.add("refuses "+name, c)
	}
	g.each("records of CSV", 4, func() Case {
		p := props{"Jolt Specification": `[{"operation":"shift","spec":{"id":"key","name":"who","day":"day","price":"price"}}]`}
		return onRecords("JoltTransformRecord", p, pick(g, csvReader, salesReader), pick(g, jsonWriter, with(csvWriter, timeFormats...)), salesCSV(g.fullSales(3), ','))
	})
	for name, content := range map[string]string{"no records": "[]", "a cut": `[{"a":1},{"a":`} {
		g.add("records of "+name, onRecords("JoltTransformRecord", props{"Jolt Specification": identity}, jsonReader, jsonWriter, content))
	}

	chain := props{"Jolt Specification": `[{"operation":"modify-overwrite-beta","spec":{"name":"=toUpper","n":"=size(@(1,lines))"}},
		{"operation":"shift","spec":{"id":"order.id","address":{"*":"to_&"},"lines":{"*":{"sku":"skus[]"}},"*":"&"}}]`}
	g.load("JoltTransformJSON small", func() Case { return onJSON(chain, times(5000, sale)...) })
	g.load("JoltTransformJSON large", func() Case {
		return onJSON(props{"Jolt Specification": `[{"operation":"shift","spec":{"*":{"address":{"*":"[&2].to_&"},"*":"[&1].&"}}}]`}, g.salesJSON(g.sales(10_000), true))
	})
	g.load("JoltTransformRecord", func() Case {
		c := onRecords("JoltTransformRecord", chain, jsonReader, jsonWriter, g.salesJSON(g.fullSales(10_000), true))
		c.JSON = true
		return c
	})
})
