package expression

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	m.Run()
}

// A vector is a property value and what NiFi 2.11.0 made of it, in UTC.
type vector struct {
	Expr   string
	Attrs  Map
	Params map[string]*string
	State  Map
	Want   string
	Error  string
	Group  string
	Lossy  bool
}

func readVectors(t testing.TB) []vector {
	t.Helper()
	data, err := os.ReadFile("testdata/expression-language.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var vectors []vector
	for line := range bytes.Lines(data) {
		var v vector
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatal(err)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

// run returns the result, or the stage that failed and why.
func (v vector) run() (result, stage string, err error) {
	parameters := Map{}
	for name, value := range v.Params {
		if value != nil {
			parameters[name] = *value
		}
	}
	template, err := Compile(SubstituteParameters(v.Expr, true, parameters.Get), Options{Parameters: parameters})
	if err != nil {
		return "", "compile", err
	}
	if result, err = template.EvalScope(Scope{Attributes: v.Attrs, State: v.State.Get}); err != nil {
		return "", "eval", err
	}
	return result, "", nil
}

func TestConformance(t *testing.T) {
	// Where NiFi drops some of the user's text, Millrace keeps it.
	kept := map[string]string{
		"<####{host}> ${a}":                   "<##{host}> x",
		"<######{host}> ${a}":                 "<###{host}> x",
		"text ##{host} more #{port}":          "text #{host} more 5432",
		"${v:replaceByPattern('h:http://x')}": "http://x",
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "") // so that it is restored
		if err := os.Unsetenv(name); err != nil {
			t.Fatal(err)
		}
	}
	for _, v := range readVectors(t) {
		if v.Lossy {
			v.Want = kept[v.Expr]
		}
		if got, stage, err := v.run(); got != v.Want || stage != v.Error {
			t.Errorf("%s: %s with %q\n got %q %s %v\nwant %q %s", v.Group, v.Expr, v.Attrs, got, stage, err, v.Want, v.Error)
		}
	}
}

func TestEveryFunctionIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/expression-language.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]bool{}
	for _, m := range regexp.MustCompile("[|,] `(\\w+)\\(").FindAllStringSubmatch(string(manual), -1) {
		if documented[m[1]] = true; !isFunction(m[1]) {
			t.Errorf("%s is documented and does not exist", m[1])
		}
	}
	const listedTwice = 1 // math
	if total := len(functions()) + len(sources()) + len(selectors) - listedTwice; total != 110 || len(documented) != total {
		t.Errorf("%d functions exist and %d are documented, of NiFi's 110", total, len(documented))
	}
}
