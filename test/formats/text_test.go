package formats

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/componenttest"
	toCSV "millrace.dev/millrace/runtime/processors/excel"
	"millrace.dev/millrace/runtime/services/excel"
	"millrace.dev/millrace/runtime/services/freeform"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/runtime/services/logs"
	"millrace.dev/millrace/runtime/services/xml"
)

func TestXMLReader(t *testing.T) {
	const orders = `<orders xmlns:x="u"><order id="007"><x:price currency="EUR">9.95</x:price><tag>a</tag><tag>b</tag><note/></order>` +
		"\n" + `<order id="8"><tag>c</tag><note> <![CDATA[<hi>]]></note></order></orders>`
	wantJSON(t, orders, with(xml.Reader, "record_format", "true"),
		`[{"id":"007","price":{"currency":"EUR","value":9.95},"tag":["a","b"],"note":null},{"id":8,"price":null,"tag":["c"],"note":" <hi>"}]`)
	wantJSON(t, `<a k="1">x<b>2</b></a>`, with(xml.Reader, "Attribute Prefix", "at_", "Field Name for Content", "text"), `[{"at_k":1,"b":2,"text":"x"}]`)
	wantJSON(t, "<?xml version='1.0' encoding='ISO-8859-1'?><a><b>\xe9</b></a>", with(xml.Reader), `[{"b":"é"}]`)
	wantJSON(t, "<a>"+strings.Repeat("<n>1</n><m>2</m>", 99)+"</a>", with(xml.Reader),
		`[{"n":[`+strings.Repeat("1,", 98)+`1],"m":[`+strings.Repeat("2,", 98)+`2]}]`)

	wantFailure(t, "<a>\n<b/>stray<b/></a>", with(xml.Reader, "record_format", "true"), jsonOut, `line 2: the text "stray" is in no record`)

	given := with(xml.Reader, "Schema Text", schemaOf(`n "long"`, `m ["null",{"type":"map","values":"int"}]`))
	wantJSON(t, "<a><m><x>1</x><y>2</y></m><other>1</other><n> 5 </n></a>", given, `[{"n":5,"m":{"x":1,"y":2}}]`)
	wantFailure(t, "<a>\n<n>1</n><n>2</n></a>", given, jsonOut, `line 2: field "n": it appears more than once`)
	wantFailure(t, "<a><n>x</n></a>", given, jsonOut, "not of type long")
	wantFailure(t, `<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><a><n>&e;</n></a>`, given, jsonOut, "never expanded")
}

func TestXMLWriter(t *testing.T) {
	const input = `{"1st name":"a<b&c","list":[1,2],"none":null,"inner":{"x":true}}`
	for want, properties := range map[string][]string{
		`<?xml version="1.0" ?><r><_1st_name>a&lt;b&amp;c</_1st_name><list>1</list><list>2</list><none></none><inner><x>true</x></inner></r>`: nil,
		"<all>\n  <r>\n    <_1st_name>a&lt;b&amp;c</_1st_name>\n    <list>\n      <i>1</i>\n      <i>2</i>\n    </list>\n    <inner>\n      <x>true</x>\n    </inner>\n  </r>\n</all>\n": {
			"root_tag_name", "all", "pretty_print_xml", "true", "omit_xml_declaration", "true", "suppress_nulls", "always-suppress",
			"array_wrapping", "use-property-for-elements", "array_tag_name", "i",
		},
	} {
		if got := convert(t, input, jsonIn, with(xml.Writer, append(properties, "Name of Record Tag", "r")...)); got != want {
			t.Errorf("got %s", got)
		}
	}
	latin := with(xml.Writer, "Name of Record Tag", "r", "Character Set", "ISO-8859-1")
	wantJSON(t, convert(t, `{"a":"é中\r"}`, jsonIn, latin), with(xml.Reader), `[{"a":"é中\r"}]`)
	wantFailure(t, `[{"a":1},{"a":2}]`, jsonIn, latin, "Name of Root Tag")
	wantFailure(t, `{"a":"\u0001"}`, jsonIn, latin, "U+0001")
}

func TestJSONPathReader(t *testing.T) {
	const input = `[{"z":{"id":1},"lines":[{"n":1.5},{"n":2}]}, {"z":{"id":12345678901}}]`
	wantJSON(t, input, with(json.PathReader, "id", "$.z.id", "all", "$.lines[*].n"), `[{"id":1,"all":[1.5,2.0]},{"id":12345678901,"all":null}]`)
	given := with(json.PathReader, "id", "$.z.id", "extra", "$.z", "Schema Text", schemaOf(`id "string"`), "Allow Comments", "true")
	wantJSON(t, `{"z":/* c */{"id":1}}`, given, `[{"id":"1"}]`)
}

func TestFreeFormText(t *testing.T) {
	h := converter(t, jsonIn, with(freeform.Writer, "Text", "${name:toUpper()} of ${team}"))
	out := h.Run(componenttest.File{Attributes: map[string]string{"team": "blue"}, Content: `[{"name":"ana"},{"name":"${team}","team":"red"}]`})
	if got := out.Contents("success"); len(got) != 1 || got[0] != "ANA of blue\n${TEAM} of red\n" {
		t.Errorf("got %q", out)
	}
}

func TestGrokReader(t *testing.T) {
	const expression, log = "^%{LOGLEVEL:level} %{INT:n} %{GREEDYDATA:text}", "INFO 1 a\r\nmore\nERROR 2 b\nx.BadException: no\n\tat X.y\nINFO 3 c"
	wantJSON(t, log, with(logs.GrokReader, "Grok Expression", expression),
		`[{"level":"INFO","n":"1","text":"a\nmore","stackTrace":null,"_raw":"INFO 1 a\nmore"},`+
			`{"level":"ERROR","n":"2","text":"b","stackTrace":"x.BadException: no\n\tat X.y","_raw":"ERROR 2 b\nx.BadException: no\n\tat X.y"},`+
			`{"level":"INFO","n":"3","text":"c","stackTrace":null,"_raw":"INFO 3 c"}]`)
	schema := schemaOf(`n ["null","int"]`)
	wantJSON(t, log, with(logs.GrokReader, "Grok Expression", expression, "Schema Text", schema, "No Match Behavior", "skip-line"), `[{"n":1},{"n":2},{"n":3}]`)
	wantJSON(t, "?\n#4", with(logs.GrokReader, "Grok Expressions", expression+"\n%{MINE}", "Grok Patterns", "MINE #%{INT:n}", "Schema Text", schema,
		"No Match Behavior", "raw-line"), `[{"n":null},{"n":4}]`)
	wantFailure(t, "nothing\n", with(logs.GrokReader, "Grok Expression", expression), jsonOut, "no line matches")
}

func TestSyslogReaders(t *testing.T) {
	wantJSON(t, "\n<34>Oct 11 22:14:15 web su: failed\n", with(logs.SyslogReader),
		`[{"priority":"34","severity":"2","facility":"4","version":null,"timestamp":"Oct 11 22:14:15","hostname":"web","body":"su: failed"}]`)
	wantJSON(t, `<9>1 1970-01-01T00:00:01Z h app - m [a ip="1" ip="2"] hi`, with(logs.Syslog5424Reader),
		`[{"priority":"9","severity":"1","facility":"1","version":"1","timestamp":1000,"hostname":"h","body":"hi",`+
			`"appName":"app","procid":null,"messageid":"m","structuredData":{"a":{"ip":"1,2"}}}]`)
	wantFailure(t, "<1>1 - h x\nhello", with(logs.SyslogReader), jsonOut, "line 2 is not a syslog message")
}

func people(t *testing.T) string {
	return workbook(t,
		row("name", "zip", "born", "price", "name")+row()+
			row(`<c t="s"><v>0</v></c>`, `<c s="3"><v>1234</v></c>`, `<c s="1"><v>36526</v></c>`, `<c><f>A1</f><v>19.989999999999998</v></c>`, `<c t="b"><v>1</v></c>`),
		row("price", "name")+row("2", "Bo, Jr"))
}

func TestExcelReader(t *testing.T) {
	got := convert(t, people(t), with(excel.Reader), with(json.Writer, "Date Format", "yyyy-MM-dd"))
	if want := `[{"name":"Ana Mía","zip":"01234","born":"2000-01-01","price":19.99,"name_1":true},` +
		`{"name":"Bo, Jr","zip":null,"born":null,"price":2.0,"name_1":null}]`; got != want {
		t.Errorf("in %s, got %s", time.Local, got)
	}
	wantJSON(t, people(t), with(excel.Reader, "Required Sheets", "s2", "Starting Row", "2", "Schema Text", schemaOf(`n "string"`)), `[{"n":"2"}]`)
	wantJSON(t, workbook(t, row("1", `<c r="C1"><v>3</v></c>`)), with(excel.Reader, "Schema Access Strategy", "infer-schema"), `[{"column_0":1,"column_1":null,"column_2":3}]`)
	wantFailure(t, workbook(t, row("Sales")+row("a", "2")), with(excel.Reader), jsonOut, `sheet "S1", row 2 has 2 columns`)
	wantJSON(t, workbook(t, row("Sales")+row()+row("", "a", "b")+row("", "1", "2")), with(excel.Reader), `[{"a":1,"b":2}]`)
	wantFailure(t, people(t), with(excel.Reader, "Required Sheets", "S3"), jsonOut, `no sheet "S3"`)
	wantFailure(t, "\xd0\xcf\x11\xe0old", with(excel.Reader), jsonOut, "save it as .xlsx")
}

func TestExcelToCSV(t *testing.T) {
	book := componenttest.File{Attributes: map[string]string{"filename": "people.xlsx"}, Content: people(t)}
	out := componenttest.New(t, toCSV.ConvertExcelToCSV, nil).Run(book, componenttest.File{Content: "text"})
	if got := strings.Join(out.Contents("success"), "|"); got != "name,zip,born,price,name\nAna Mía,1234,36526,19.99,TRUE\n|price,name\n2,Bo\\, Jr\n" ||
		out["success"][1].Attributes["filename"] != "people_S2.csv" || out["success"][1].Attributes["numrows"] != "2" || len(out["original"]) != 1 || len(out["failure"]) != 1 {
		t.Errorf("got %q from %q", got, out["success"])
	}
	out = componenttest.New(t, toCSV.ConvertExcelToCSV, map[string]string{
		"excel-format-values": "true", "excel-extract-first-row": "1", "Columns To Skip": "1,4", "CSV Format": "excel", "Quote Mode": "NONE",
	}).Run(book)
	if got := strings.Join(out.Contents("success"), "|"); got != "01234,1/1/00,TRUE\r\n|\"Bo, Jr\"\r\n" {
		t.Errorf("got %q", got)
	}
}

// Inference keeps what it parses of small content, and parses large content again.
func TestInferredContentReadsAlikeAtAnySize(t *testing.T) {
	for _, size := range []int{10, 100_000} {
		var document, want []string
		sheets := []string{row("id", "text"), row("text", "id")}
		for i := range 100 {
			id, text := strconv.Itoa(i), strings.Repeat(string(rune('a'+i%26)), size)
			document = append(document, "<r><id>"+id+"</id><text>"+text+"</text></r>")
			if want = append(want, `{"id":`+id+`,"text":"`+text+`"}`); i < 50 {
				sheets[0] += row(id, text)
			} else {
				sheets[1] += row(text, id)
			}
		}
		records := "[" + strings.Join(want, ",") + "]"
		if convert(t, "<a>"+strings.Join(document, "\n")+"</a>", with(xml.Reader, "record_format", "true"), jsonOut) != records {
			t.Errorf("XML with texts of %d bytes was misread", size)
		}
		if convert(t, workbook(t, sheets...), with(excel.Reader), jsonOut) != records {
			t.Errorf("a workbook with texts of %d bytes was misread", size)
		}
	}
}
