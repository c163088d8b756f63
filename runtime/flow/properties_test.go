package flow_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

func TestALaterLayerWinsWhicheverKeyEitherUses(t *testing.T) {
	for name, c := range map[string]struct {
		saved  texts
		layers []flow.Layer
		want   texts
	}{
		"old keys alone":       {texts{"host": "a", "verb": "post", "Driver": "#{missing}"}, nil, texts{"URL": "http://a", "Method": "POST"}},
		"new over a hook's":    {texts{"host": "#{missing}"}, set(texts{"URL": "http://b"}), texts{"URL": "http://b"}},
		"old over new":         {texts{"URL": "http://a", "Method": "GET"}, set(texts{"verb": "POST", "host": "b"}), texts{"URL": "http://b", "Method": "POST"}},
		"unset over a hook's":  {texts{"URL": "http://a", "verb": "POST"}, []flow.Layer{{Unset: []string{"Method"}}}, texts{"URL": "http://a"}},
		"empty is not unset":   {texts{"URL": "http://a", "X": "1"}, set(texts{"X": ""}), texts{"URL": "http://a", "X": ""}},
		"inline over a config": {texts{"host": "a"}, append(set(texts{"URL": "http://b", "X": "1"}), set(texts{"host": "c"})...), texts{"URL": "http://c", "X": "1"}},
		"a reference as it is": {texts{"host": "a"}, []flow.Layer{{Properties: texts{"X": "1"}, Resolved: values(texts{"X": "#{x}"})}}, texts{"URL": "http://a", "X": "#{x}"}},
	} {
		t.Run(name, func(t *testing.T) {
			plan := compile(t, flow.Spec{Source: file(calling(c.saved)), Processors: processors{"A": {Type: "Fetch", Layers: c.layers}}})
			equal(t, node(t, plan, "A").Properties, values(c.want))
		})
	}
}

func TestUnknownKeys(t *testing.T) {
	declared := func(key, display string) object {
		return object{"propertyDescriptors": object{key: object{"displayName": display, "dynamic": false}}}
	}
	compile(t, flow.Spec{Source: file(making(texts{"Batch Sise": "1", "Turbo": "on"}))},
		`error unsupported-setting: A (Make): property "Turbo"…processors["A"].unset`, `error invalid: …did you mean "Batch Size"?`)
	compile(t, flow.Spec{Source: file(making(texts{"Turbo": "on"})), Processors: processors{"A": {Layers: []flow.Layer{{Unset: []string{"Turbo", "Txt"}}}}}},
		`warning invalid: …"Txt": is not set…did you mean "Text"?`)
	// NiFi's own property must not turn into a header.
	compile(t, flow.Spec{Source: file(calling(texts{"host": "a", "Turbo": "on"}, declared("Turbo", "Turbo")))}, `error unsupported-setting: …"Turbo"`)
	compile(t, flow.Spec{Source: file(calling(texts{"host": "a"})), Processors: processors{"A": {Layers: set(texts{"Request Usernme": "x"})}}},
		`warning invalid: …is taken as a dynamic property (a header); did you mean "Request Username"?`)

	plan := compile(t, flow.Spec{Source: file(making(texts{"size-0x": "5", "text-1x": "hi"}, declared("size-0x", "Batch Size")))})
	equal(t, node(t, plan, "A").Properties, values(texts{"Batch Size": "5", "Text": "hi"}))
}

func TestParameterPrecedence(t *testing.T) {
	spec := flow.Spec{Source: parameterized(making(texts{"Text": "#{Batch Size}/##{kept}"}), object{"name": "Batch Size", "value": "file"})}
	text := func() string { return node(t, compile(t, spec), "A").Properties["Text"].Text }
	equal(t, text(), "file/#{kept}")
	spec.Environment = []component.Properties{values(texts{"batch.size": "first"}), values(texts{"BATCH_SIZE": "second", "UNUSED": "x"})}
	equal(t, text(), "second/#{kept}")
	spec.Parameters = values(texts{"Batch Size": "inline"})
	equal(t, text(), "inline/#{kept}")

	spec.Parameters = values(texts{"Batch Sise": "x"})
	spec.Environment[1].Set("batch-size", "third")
	compile(t, spec, `error invalid: the keys ["BATCH_SIZE", "batch-size"]`, `warning invalid: nothing in the flow uses the parameter "Batch Sise"; did you mean "Batch Size"?`)
}

func TestContexts(t *testing.T) {
	context := func(inherits list, pairs ...string) object {
		var parameters list
		for i := 0; i < len(pairs); i += 2 {
			parameters = append(parameters, object{"name": pairs[i], "value": pairs[i+1]})
		}
		return object{"parameters": parameters, "inheritedParameterContexts": inherits}
	}
	in := func(name string) object {
		return group(name, making(texts{"Text": "#{a} #{b} #{c}"}), object{"parameterContextName": name})
	}
	spec := flow.Spec{Source: file(object{"processGroups": list{in("EU"), in("US")}}, object{"parameterContexts": object{
		"EU":     context(list{"First", "Second"}, "a", "eu"),
		"US":     context(list{"Second"}, "a", "us"),
		"First":  context(list{"EU"}, "a", "first", "b", "first"),
		"Second": context(nil, "b", "second", "c", "#{a}"),
	}})}
	both := func() []string {
		plan := compile(t, spec)
		return []string{node(t, plan, "EU/A").Properties["Text"].Text, node(t, plan, "US/A").Properties["Text"].Text}
	}
	equal(t, both(), []string{"eu first eu", "us second us"})
	spec.Parameters = values(texts{"a": "all", "US/a": "one"})
	equal(t, both(), []string{"all first all", "one second one"})
}

func TestAValueStillToBeSuppliedIsReportedOnce(t *testing.T) {
	plan := compile(t, flow.Spec{Source: parameterized(
		calling(texts{"host": "#{Hots}", "Method": "#{verb}", "Request Password": "#{key}"}),
		object{"name": "Host", "value": "h"}, object{"name": "verb", "provided": true}, object{"name": "key", "sensitive": true})},
		`error missing-value: A (Call): property "Method": the parameter "verb" came from a parameter provider`,
		`error missing-value: …"Request Password": the parameter "key" is sensitive`,
		`error missing-value: …"URL": the parameter "Hots" is not defined…did you mean "Host"?`)
	equal(t, node(t, plan, "A").Properties["URL"].Unknown, true)

	// A property whose dependency is unmet needs nothing.
	compile(t, flow.Spec{Source: file(calling(texts{"host": "h", "Body Pool": "#{missing}"}))})
}

func TestAParameterWithNoValueUnsetsItsProperty(t *testing.T) {
	plan := compile(t, flow.Spec{Source: parameterized(making(texts{"Batch Size": "#{p}", "Text": "a#{p}b"}), object{"name": "p"})},
		`warning missing-value: …"Batch Size": the parameter "p" has no value`, `warning missing-value: …"Text"`)
	equal(t, node(t, plan, "A").Properties, values(texts{"Text": "ab"}))
	compile(t, flow.Spec{Source: parameterized(calling(texts{"URL": "#{p}"}), object{"name": "p"})}, `error missing-value: …"URL": the parameter "p" has no value`)
}

func TestParametersInsideExpressionsAndAnnotations(t *testing.T) {
	a := node(t, compile(t, flow.Spec{
		Source:     file(making(texts{"Text": "${#{p}:toUpper()}", "Batch Size": "1"}, object{"annotationData": "<v>#{q} #{s}</v>"})),
		Parameters: component.Properties{"p": {Text: "x"}, "q": {Text: "a<b"}, "s": secret("hunter2")},
	}), "A")
	equal(t, a.Settings, component.Settings{
		Properties: values(texts{"Text": "${#{p}:toUpper()}"}), Annotation: "<v>a&lt;b ${#{'s'}}</v>",
		Parameters: component.Properties{"p": {Text: "x"}, "s": secret("hunter2")},
	})
}

func TestParametersCannotBlowAFlowUp(t *testing.T) {
	compile(t, flow.Spec{Source: file(making(texts{"Text": strings.Repeat("#{p}", 1<<10)})), Parameters: values(texts{"p": strings.Repeat("x", 1<<20)})},
		"error unsupported-setting: A: parameters add more than the limit of 64 MiB")
}

func TestVariables(t *testing.T) {
	source := file(object{
		"variables":     texts{"a": "outer", "b": "outer", "c": "outer", "token": "old"},
		"processGroups": list{group("G", making(texts{"Text": "${a} ${token:trim()}"}), object{"variables": texts{"b": "inner"}})},
	})
	a := node(t, compile(t, flow.Spec{Source: source, Parameters: component.Properties{"c": {Text: "given"}, "token": secret("hunter2")}}), "G/A")
	equal(t, a.Settings, component.Settings{
		Properties: component.Properties{"Text": secret("${a} ${#{'token'}:trim()}")},
		Parameters: component.Properties{"token": secret("hunter2")},
		Variables:  texts{"a": "outer", "b": "inner", "c": "given"},
	})
}

func TestASensitiveParameterFeedsOnlySensitiveProperties(t *testing.T) {
	spec := flow.Spec{Parameters: values(texts{"key": "hunter2"})}
	marked := object{"propertyDescriptors": object{"X-Token": object{"sensitive": true, "dynamic": true}}}
	key := object{"name": "key", "sensitive": true}

	spec.Source = parameterized(calling(texts{"host": "h", "Request Password": "#{key}", "X-Token": "#{key}"}, marked), key)
	equal(t, node(t, compile(t, spec), "A").Properties,
		component.Properties{"URL": {Text: "http://h"}, "Request Password": secret("hunter2"), "X-Token": secret("hunter2")})
	spec.Source = parameterized(calling(texts{"host": "#{key}"}), key)
	compile(t, spec, `error invalid: …"URL": is not sensitive, so it may not use the sensitive parameter "key"`)
}

func TestStrippedSecretsAreWarnedOf(t *testing.T) {
	spec := flow.Spec{Source: file(calling(texts{"host": "h", "Request Username": "app", "X-Token": "enc{00ff}"}))}
	compile(t, spec, `warning missing-value: …"Request Password": has no value, though "Request Username" is set…processors["A"].propertyRefs`,
		`warning missing-value: …"X-Token": has no value, though it had a value in NiFi`)
	spec.Processors = processors{"A": {Layers: []flow.Layer{{Resolved: component.Properties{"X-Token": secret("t")}, Unset: []string{"Request Password"}}}}}
	compile(t, spec)
}

func TestASecretIsNeverShownWhereverItIsUsed(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		uses := rapid.SampledFrom([]string{"#{s}", "/x/#{s}", "${#{s}}", "${#{s}:toNumber()}", "${s}", "#{s}${a:nope()}", "#{s}#{missing}"})
		keys := rapid.SampledFrom([]string{"Text", "Plain", "Batch Size", "Pool", "URL", "host", "verb", "Port", "Directory", "Other"})
		plan, problems := flow.Compile(flow.Spec{
			Parameters: component.Properties{"s": secret("hunter2")}, Volumes: &flow.Volumes{},
			Processors: processors{"A": {
				Type:       rapid.SampledFrom([]string{"Make", "Call", "Listen", "Write", "Nope"}).Draw(t, "type"),
				Layers:     set(rapid.MapOfN(keys, uses, 1, 3).Draw(t, "properties")),
				Scheduling: flow.SchedulingSpec{Cron: uses.Draw(t, "cron"), Yield: uses.Draw(t, "yield")},
				Annotation: new(uses.Draw(t, "annotation")), Variables: texts{"s": ""},
			}, "B": {Type: "Funnel"}},
			Connections: connections{"in": {From: "B", To: "A"}},
		}, registry)
		var shown strings.Builder
		if err := plan.Describe(&shown); err != nil {
			t.Fatal(err)
		}
		report, _ := json.Marshal(problems)
		if text := shown.String() + string(report); strings.Contains(text, "hunter2") {
			t.Fatal(text)
		}
	})
}
