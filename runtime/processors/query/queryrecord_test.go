package query

import (
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/csv"
	"millrace.dev/millrace/runtime/services/json"
)

const orders = "id,zip,customer,amount\n1,007,O'Brien,19.99\n2,10115,Zoë,250\n3,7,Ada,\n"

func harness(t *testing.T, reader *component.Definition, properties map[string]string) *componenttest.Harness {
	properties["record-reader"], properties["record-writer"] = "reader", "writer"
	return componenttest.New(t, QueryRecord, properties,
		componenttest.Service("reader", reader, nil), componenttest.Service("writer", json.Writer, nil))
}

func TestEachStatementHasItsRelationship(t *testing.T) {
	got := harness(t, csv.Reader, map[string]string{
		"large": `SELECT * FROM FLOWFILE WHERE amount > 200`,
		"named": `SELECT id FROM FLOWFILE WHERE customer = '${name}'`,
		"zip":   `SELECT zip, amount * 2 FROM flowfile WHERE zip = '007'`,
		"whole": `${statement}`,
		"none":  `SELECT id FROM FLOWFILE WHERE id > ${last}`,
	}).Run(componenttest.File{Content: orders, Attributes: map[string]string{
		"name": "O'Brien", "last": "3", "statement": "SELECT COUNT(amount) AS n FROM FLOWFILE",
	}})
	for route, want := range map[string]string{
		"large": `[{"id":2,"zip":10115,"customer":"Zoë","amount":250.0}]`, "named": `[{"id":1}]`,
		"zip": `[{"zip":"007","EXPR$1":39.98}]`, "whole": `[{"n":2}]`, "none": `[]`, "original": orders,
	} {
		if !slices.Equal(got.Contents(route), []string{want}) || got[route][0].Attributes["QueryRecord.Route"] != route {
			t.Errorf("%s: got %v, want %s", route, got[route], want)
		}
	}
	if a := got["large"][0].Attributes; a["record.count"] != "1" || a["mime.type"] != "application/json" {
		t.Errorf("attributes: %v", a)
	}
}

func TestEmptyResultsCanBeLeftOut(t *testing.T) {
	h := harness(t, csv.Reader, map[string]string{"none": `SELECT id FROM FLOWFILE WHERE id > 3`, "include-zero-record-flowfiles": "false"})
	if got := h.Run(componenttest.File{Content: orders}); len(got["none"]) != 0 || len(got["original"]) != 1 {
		t.Errorf("got %v", got)
	}
}

func TestAnInputWithNoRecordsGivesAnEmptyResult(t *testing.T) {
	h := harness(t, json.TreeReader, map[string]string{"all": `SELECT * FROM FLOWFILE WHERE id > 3`, "n": `SELECT COUNT(id) n FROM FLOWFILE`})
	if got := h.Run(componenttest.File{Content: "[]"}); !slices.Equal(append(got.Contents("all"), got.Contents("n")...), []string{"[]", `[{"n":0}]`}) {
		t.Errorf("got %v", got)
	}
}

func TestOneFaultFailsTheWholeInput(t *testing.T) {
	got := harness(t, csv.Reader, map[string]string{"a": `SELECT * FROM FLOWFILE`, "b": `SELECT 1 / (id - 2) FROM FLOWFILE`}).Run(componenttest.File{Content: orders})
	if len(got["a"]) != 0 || !slices.Equal(got.Contents("failure"), []string{orders}) {
		t.Fatalf("got %v", got)
	}
	if a := got["failure"][0].Attributes; a["record.error.message"] != `query "b": division by zero` || a["QueryRecord.Route"] != "failure" {
		t.Errorf("attributes: %v", a)
	}
}

func TestValidationNamesWhatIsLacking(t *testing.T) {
	for statement, want := range map[string]string{
		`SELECT a FROM FLOWFILE WHERE b IN (SELECT PERCENTILE_CONT(c) FROM FLOWFILE)`: "unsupported-setting the function PERCENTILE_CONT",
		`SELECT a FROM FLOWFILE GROUP BY GROUPING SETS (a)`:                           "unsupported-setting GROUPING",
		`SELECT FROM FLOWFILE`: "invalid is not a SELECT statement",
	} {
		found := ""
		for _, p := range componenttest.Problems(QueryRecord, map[string]string{"q": statement, "Record Reader": "r", "Record Writer": "w"}) {
			found += string(p.Code) + " " + p.Message
		}
		if !strings.Contains(found, want) {
			t.Errorf("%s: got %q, want %s", statement, found, want)
		}
	}
}

func TestNestedFields(t *testing.T) {
	const person = `{"home":{"zip":"007","at":{"x":1.5}},"jobs":[{"kind":"old","pay":1},{"kind":"new","pay":2}]}`
	for columns, want := range map[string]string{
		`RPATH(home, '/at') v`:                              `{"x":1.5}`,
		`RPATH_STRING(home, '/zip') v`:                      `"007"`,
		`RPATH(jobs, '/pay') v`:                             `[1,2]`,
		`RPATH(jobs, '.[/pay > 1]') v`:                      `{"kind":"new","pay":2}`,
		`RPATH_INT(jobs, '/pay[/kind = ''new'']') + 1 AS v`: `3`,
		`RPATH(home, '/at/x') > 0.90 v`:                     `true`,
		`RPATH(home, '/none') v`:                            `null`,
		`home.at.x + jobs[2].pay v`:                         `3.5`,
	} {
		got := harness(t, json.TreeReader, map[string]string{"q": "SELECT " + columns + " FROM FLOWFILE"}).Run(componenttest.File{Content: person})
		if !slices.Equal(got.Contents("q"), []string{`[{"v":` + want + `}]`}) {
			t.Errorf("%s: got %v, want %s", columns, got, want)
		}
	}
}
