package attributes_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/attributes"
)

type (
	file  = componenttest.File
	props = map[string]string
)

func TestVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/vectors.jsonl", attributes.UpdateAttribute, attributes.RouteOnAttribute)
}

// summary lists, for each file, the values of some attributes.
func summary(files []file, names ...string) string {
	var lines []string
	for _, f := range files {
		var values []string
		for _, name := range names {
			values = append(values, f.Attributes[name])
		}
		lines = append(lines, strings.Join(values, ","))
	}
	return strings.Join(lines, " ")
}

const rules = `<criteria>
    <flowFilePolicy>%s</flowFilePolicy>
    <rules>
        <actions><attribute>size</attribute><id>1</id><value>big ${n}</value></actions>
        <actions><attribute>n</attribute><id>2</id><value>0</value></actions>
        <conditions><expression>${n:gt(10)}</expression><id>3</id></conditions>
        <conditions><expression>${n:lt(100)} </expression><id>4</id></conditions>
        <id>5</id>
        <name>big</name>
    </rules>
    <rules>
        <actions><attribute>parity</attribute><value>&lt;even ${n}&gt;</value></actions>
        <actions><attribute>Delete Attributes Expression</attribute><value>tmp</value></actions>
        <conditions><expression>${n:mod(2):equals(0)}</expression></conditions>
        <name>even</name>
    </rules>
</criteria>`

func TestRules(t *testing.T) {
	for _, c := range [][3]string{
		{"USE_CLONE", "3", ",small,,3,t"},
		{"USE_CLONE", "101", ",small,,101,t"},
		{"USE_CLONE", "11", "big,big 11,,0,t"},
		{"USE_CLONE", "12", "big,big 12,,0,t even,small,<even 12>,12,"},
		{"USE_ORIGINAL", "12", "even,big 12,<even 12>,0,"},
	} {
		h := componenttest.New(t, attributes.UpdateAttribute, props{"size": "small"}, componenttest.Annotation(fmt.Sprintf(rules, c[0])))
		out := h.Run(file{Attributes: props{"n": c[1], "tmp": "t"}, Content: "body"})
		if got := summary(out["success"], "UpdateAttribute.matchedRule", "size", "parity", "n", "tmp"); got != c[2] {
			t.Errorf("%s with n=%s gives %q, want %q", c[0], c[1], got, c[2])
		}
		if slices.ContainsFunc(out.Contents("success"), func(content string) bool { return content != "body" }) {
			t.Errorf("the contents are %q", out.Contents("success"))
		}
	}
}

func TestBadRulesAreNamed(t *testing.T) {
	good := fmt.Sprintf(rules, "USE_CLONE")
	for annotation, want := range map[string]string{
		good[:200]:                                        "not readable as XML",
		fmt.Sprintf(rules, "BOTH"):                        "USE_CLONE or USE_ORIGINAL",
		strings.Replace(good, ":lt(100)", "", 1):          `rule "big", condition 2 does not give true or false`,
		strings.Replace(good, "big ${n}", "${n:no()}", 1): `rule "big", the value of "size"`,
		strings.Replace(good, ">tmp<", ">(<", 1):          "not a regular expression",
		strings.Replace(good, "<name>even</name>", "", 1): "rule 2",
	} {
		err := attributes.UpdateAttribute.Configure(component.Settings{Annotation: annotation}, nil).Problems().Err()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestStateSurvivesARestartAndNotAFailure(t *testing.T) {
	properties := props{
		"Store State": "Store state locally", "canonical-value-lookup-cache-size": "100",
		"count": "${getStateValue('count'):plus(1)}", "previous": "${getStateValue('count')}", "share": "${literal(6):divide(${n})}",
	}
	if !componenttest.Problems(attributes.UpdateAttribute, properties).HasErrors() {
		t.Error("state was accepted with no initial value")
	}
	properties["Stateful Variables Initial Value"] = "10"
	h := componenttest.New(t, attributes.UpdateAttribute, properties)
	good := file{Attributes: props{"n": "2"}}
	files := h.Run(good, file{Attributes: props{"n": "0"}}, good)["success"]
	h.Restart()
	files = append(files, h.Run(good)["success"]...)
	if got := summary(files, "previous", "count"); got != "10,11 11,12 12,13" || h.Pending() != 1 {
		t.Errorf("got %q, with %d pending", got, h.Pending())
	}
}

func TestDeletionCanDependOnTheFlowFile(t *testing.T) {
	h := componenttest.New(t, attributes.UpdateAttribute, props{"Delete Attributes Expression": "${drop}"})
	out := h.Run(file{Attributes: props{"drop": "a", "a": "1", "b": "2"}}, file{Attributes: props{"drop": "b", "a": "1", "b": "2"}})
	if got := summary(out["success"], "a", "b"); got != ",2 1," {
		t.Errorf("got %q", got)
	}
}

func TestRouteIfAny(t *testing.T) {
	h := componenttest.New(t, attributes.RouteOnAttribute, props{
		"Routing Strategy": "Route to 'matched' if any matches", "one": "${n:equals('1')}\n", "two": "${n:equals('2')}",
	})
	out := h.Run(file{Attributes: props{"n": "1"}}, file{Attributes: props{"n": "2"}}, file{Attributes: props{"n": "3"}})
	if got := summary(out["matched"], "n") + "; " + summary(out["unmatched"], "n"); got != "1 2; 3" {
		t.Errorf("got %q", got)
	}
}

func TestRouteKeepsAFlowFileThatItCannotJudge(t *testing.T) {
	h := componenttest.New(t, attributes.RouteOnAttribute, props{"failure": "${literal(1):divide(${n}):gt(0)}"})
	if out := h.Run(file{Attributes: props{"n": "0"}}); len(out) != 0 || h.Pending() != 1 {
		t.Errorf("got %v, with %d pending", out, h.Pending())
	}
}

func TestRouteMayWaitForAParameter(t *testing.T) {
	c := attributes.RouteOnAttribute.Configure(component.Settings{Properties: component.Properties{"big": {Unknown: true}}}, nil)
	if len(c.Problems()) > 0 || len(c.Relationships()) != 2 {
		t.Errorf("problems %v, relationships %v", c.Problems(), c.Relationships())
	}
}
