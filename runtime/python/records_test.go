package python_test

import (
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/csv"
	"millrace.dev/millrace/runtime/services/json"
)

func startRecords(t *testing.T, body string) *componenttest.Harness {
	t.Helper()
	return start(t, `
class P(RecordTransform):
    def getRelationships(self):
        return [Relationship("success"), Relationship("odd")]
    def getDynamicPropertyDescriptor(self, name):
        return PropertyDescriptor(name, expression_language_scope=ExpressionLanguageScope.FLOWFILE_ATTRIBUTES)
    def transform(self, context, record, schema, attributes):`+body,
		props{"Record Reader": "in", "Record Writer": "out", "tag": "${source}!"},
		componenttest.Service("in", csv.Reader, nil), componenttest.Service("out", json.Writer, nil))
}

func TestRecordsAreRoutedAndPartitioned(t *testing.T) {
	t.Parallel()
	h := startRecords(t, `
        if record["n"] == 0:
            return RecordTransformResult()
        if record["n"] == 4:
            record["tag"] = context.getProperty("tag").evaluateAttributeExpressions(attributes).getValue()
        return RecordTransformResult(record, None, "odd" if record["n"] % 2 else "success", {"group": record.pop("group")})
`)
	const input = "n,group\n0,a\n1,a\n2,a\n3,b\n4,a\n"
	out := h.Run(file{Attributes: props{"source": "here"}, Content: input})

	// A field that only a later record has is kept.
	expect(t, out.Contents("success"), []string{`[{"n":2,"tag":null},{"n":4,"tag":"here!"}]`})
	expect(t, out.Contents("odd"), []string{`[{"n":1}]`, `[{"n":3}]`})
	expect(t, out.Contents("original"), []string{input})
	last := out["odd"][1].Attributes
	expect(t, []string{last["group"], last["record.count"], last["mime.type"], last["source"]}, []string{"b", "1", "application/json", "here"})
}

func TestTheReadersSchemaGrowsToFit(t *testing.T) {
	t.Parallel()
	h := startRecords(t, `
        return RecordTransformResult(record | {"pin": "hidden", "fields": schema.getFieldNames()}, schema)
`)
	expect(t, h.Run(files("zip,pin\n01234,1\n")...).Contents("success"), []string{`[{"zip":"01234","pin":"hidden","fields":["zip","pin"]}]`})
}

func TestOneBadRecordFailsItsFlowFileWhole(t *testing.T) {
	t.Parallel()
	h := startRecords(t, `
        return RecordTransformResult({"inverse": 1 / record["n"]})
`)
	many := "n\n" + strings.Repeat("2\n", 50_000)
	out := h.Run(files(many+"0\n", many)...)
	expect(t, []int{len(out["failure"]), len(out["success"]), len(out["original"])}, []int{1, 1, 1})
	expect(t, out["success"][0].Attributes["record.count"], "50000")
	expectText(t, out["failure"][0].Attributes["record.error.message"], "ZeroDivisionError")
}
