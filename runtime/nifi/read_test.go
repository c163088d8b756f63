package nifi_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"millrace.dev/millrace/runtime/nifi"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func read(t *testing.T, file string) *nifi.Flow {
	t.Helper()
	flow, err := nifi.Read([]byte(file))
	if err != nil {
		t.Fatal(err)
	}
	return flow
}

func gzipped(text string) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func TestEveryShapeGivesTheSameModel(t *testing.T) {
	group, template := sample(t, "group.json"), sample(t, "template.xml")
	definition := `{"flowContents":` + group + `}`
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	want := read(t, definition).Root
	if diff := cmp.Diff(nifi.Values{"Text": "café", "Empty": ""}, want.Processors[0].Properties); diff != "" {
		t.Errorf("null is unset, and empty is not:\n%s", diff)
	}
	for name, file := range map[string]string{
		"snapshot":        `{"header":{},"content":{"flowSnapshot":` + definition + `}}`,
		"early snapshot":  `{"header":{},"content":` + group + `}`,
		"REST request":    `{"versionedFlowSnapshot":` + definition + `}`,
		"whole instance":  gzipped(`{"encodingVersion":{"majorVersion":2},"parameterContexts":[],"rootGroup":` + group + `}`),
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(definition, "\n", "\r\n"),
		"UTF-16":          utf16(definition),
		"quoted count":    strings.Replace(definition, `"retryCount": 3`, `"retryCount": "3"`, 1),
		"template":        template,
		"template, BOM":   gzipped("\ufeff" + strings.ReplaceAll(template, "\n", "\r\n")),
		"template, wide":  utf16(strings.Replace(template, "UTF-8", "UTF-16", 1)),
		"template, Latin": strings.NewReplacer("UTF-8", "ISO-8859-1", "é", "\xe9").Replace(template),
	} {
		if diff := cmp.Diff(want, read(t, file).Root, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestEncryptedValuesAreStripped(t *testing.T) {
	flow := read(t, `{
		"parameterContexts": [{"name": "Main", "parameters": [{"name": "key", "value": "enc{0a1b}"}, {"name": "n", "value": 5}]}],
		"rootGroup": {"processors": [{
			"properties": {"Password": "enc{0a1b}", "Retries": 2},
			"propertyDescriptors": {"X-Token": {"sensitive": true, "dynamic": true}, "Unused": {"sensitive": true, "dynamic": false}}
		}]}}`)
	p := flow.Root.Processors[0]
	got := []any{p.Properties, p.Stripped, flow.Contexts["Main"].Parameters}
	want := []any{nifi.Values{"Retries": "2"}, []string{"Password", "X-Token"}, []nifi.Parameter{{Name: "key", Sensitive: true}, {Name: "n", Value: new("5")}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsNotAFlowIsRefusedWithItsCause(t *testing.T) {
	nested := func(depth int) string {
		return `{"flowContents":` + strings.Repeat(`{"processGroups":[`, depth) + "{}" + strings.Repeat("]}", depth) + "}"
	}
	read(t, nested(nifi.MaxDepth))
	for _, c := range [][2]string{
		{" \n", "the file is empty"},
		{"kind: Pod", "not a NiFi flow"},
		{`{"kind": "Pod"}`, "not a NiFi flow"},
		{"<html></html>", "not a NiFi flow"},
		{"<flowController/>", "use the flow.json.gz"},
		{"{\n  \"flowContents\": {,}\n}", "line 2, column 20: the file is not valid JSON"},
		{"{\n\"flowContents\": {\n\"processors\": 5}}", "line 3, column 15: flowContents.processors holds a JSON number"},
		{`{"flowContents": {"processors": [{"properties": {"a": []}}]}}`, `"a": a value must be a string`},
		{"<template>\n<snippet></template>", "line 2, column 21: the file is not a valid XML template"},
		{`<!DOCTYPE t [<!ENTITY e SYSTEM "other.xml">]><template><name>&e;</name></template>`, "invalid character entity"},
		{gzipped(nested(1))[:20], "the gzip file is damaged"},
		{nested(nifi.MaxDepth + 1), "nest deeper than the limit of 100"},
		{nested(100_000), "exceeded max depth"},
		{"<template><snippet>" + strings.Repeat("<processGroups><contents>", 100_000), "exceeded max depth"},
		{strings.Repeat(" ", nifi.MaxSize+1), "larger than the limit of 64 MiB"},
		{strings.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 65), "decompresses to more than the limit"},
	} {
		if _, err := nifi.Read([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.40q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestQuartzCron(t *testing.T) {
	for _, c := range []struct{ version, days, want string }{
		{"1.28.1", "1-5", "1-5"},
		{"2.0.0", "1-5", "2,3,4,5,6"},
		{"2026.1.22.19", "5-7", "1,6,7"},
		{"2.0.0", "0,7", "1"},
		{"2.0.0", "sun-tue", "1,2,3"},
		{"2.0.0", "*/3", "1,2,5"},
		{"2.0.0", "5L", "6L"},
		{"2.0.0", "MON#2", "2#2"},
		{"2.0.0", "?", "?"},
		{"2.0.0", "9", "9"},
	} {
		p := nifi.Processor{Component: nifi.Component{Type: "org.example.Make", Bundle: nifi.Bundle{Version: c.version}}}
		if got := p.QuartzCron("0 0 9 ? * " + c.days); got != "0 0 9 ? * "+c.want {
			t.Errorf("%s on %s: got %q, want %s", c.days, c.version, got, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"flowContents":` + sample(f, "group.json") + `}`))
	f.Add([]byte(sample(f, "template.xml")))
	f.Add([]byte(gzipped(`{"rootGroup":{},"parameterContexts":[{"parameters":[{"value":"enc{}"}]}]}`)))
	f.Fuzz(func(t *testing.T, file []byte) {
		if flow, err := nifi.Read(file); err == nil && flow.Root == nil {
			t.Fatal("neither a flow nor an error")
		}
	})
}
