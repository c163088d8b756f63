package formats

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/records"
	"millrace.dev/millrace/runtime/services/json"
)

// A service is a reader or a writer with its properties.
type service struct {
	definition *component.Definition
	properties map[string]string
}

func with(definition *component.Definition, pairs ...string) service {
	s := service{definition, map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		if s.properties[pairs[i]] = pairs[i+1]; pairs[i] == "Schema Text" {
			s.properties["Schema Access Strategy"] = "schema-text-property"
		}
	}
	return s
}

var jsonIn, jsonOut = with(json.TreeReader), with(json.Writer)

func converter(t testing.TB, reader, writer service, options ...componenttest.Option) *componenttest.Harness {
	return componenttest.New(t, records.ConvertRecord, map[string]string{"Record Reader": "in", "Record Writer": "out"}, append(options,
		componenttest.Service("in", reader.definition, reader.properties), componenttest.Service("out", writer.definition, writer.properties))...)
}

func convert(t testing.TB, content string, reader, writer service) string {
	t.Helper()
	out := converter(t, reader, writer).Run(componenttest.File{Content: content})
	if len(out["success"]) != 1 {
		t.Fatalf("converting %.200q gave %.400q", content, out)
	}
	return out["success"][0].Content
}

func wantJSON(t *testing.T, content string, reader service, want string) {
	t.Helper()
	if got := convert(t, content, reader, jsonOut); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// wantFailure also checks that the content is passed on whole.
func wantFailure(t *testing.T, content string, reader, writer service, cause string) {
	t.Helper()
	out := converter(t, reader, writer).Run(componenttest.File{Content: content})
	if failed := out["failure"]; len(failed) != 1 || failed[0].Content != content || !strings.Contains(failed[0].Attributes["record.error.message"], cause) {
		t.Errorf("got %.400q, want a failure that says %q", out, cause)
	}
}

// schemaOf returns an Avro schema of fields that are each a name, a space and a type.
func schemaOf(fields ...string) string {
	for i, field := range fields {
		name, kind, _ := strings.Cut(field, " ")
		fields[i] = fmt.Sprintf(`{"name":%q,"type":%s}`, name, kind)
	}
	return `{"type":"record","name":"row","fields":[` + strings.Join(fields, ",") + "]}"
}

// workbook returns an .xlsx file of sheets called S1, S2 and so on. Style 1 is
// a date, 2 a date and time, and 3 five digits.
func workbook(t testing.TB, sheets ...string) string {
	link := func(id, kind, target string) string {
		return fmt.Sprintf(`<Relationship Id=%q Type="relationships/%s" Target=%q/>`, id, kind, target)
	}
	parts := map[string]string{
		"_rels/.rels":    "<Relationships>" + link("1", "officeDocument", "xl/workbook.xml") + "</Relationships>",
		"xl/strings.xml": `<sst><si><r><t>Ana</t></r><r><t> M_x00ED_a</t></r><rPh><t>no</t></rPh></si></sst>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts>` +
			`<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="22"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
	}
	links, tabs := link("a", "sharedStrings", "strings.xml")+link("b", "styles", "/xl/styles.xml"), ""
	for i, rows := range sheets {
		name := fmt.Sprint("S", i+1)
		parts["xl/"+name] = "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"
		links, tabs = links+link(name, "worksheet", name), tabs+fmt.Sprintf(`<sheet name=%q r:id=%q/>`, name, name)
	}
	parts["xl/workbook.xml"] = "<workbook><sheets>" + tabs + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links + "</Relationships>"
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, text := range parts {
		w, err := archive.Create(name)
		if err == nil {
			_, err = w.Write([]byte(text))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// row returns a row whose cells are numbers, XML or text, by their first character.
func row(cells ...string) string {
	for i, cell := range cells {
		switch {
		case cell == "" || cell[0] >= '0' && cell[0] <= '9':
			cells[i] = "<c><v>" + cell + "</v></c>"
		case cell[0] != '<':
			cells[i] = `<c t="inlineStr"><is><t>` + cell + "</t></is></c>"
		}
	}
	return "<row>" + strings.Join(cells, "") + "</row>"
}
