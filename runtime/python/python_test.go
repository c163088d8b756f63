package python_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/python"
)

type (
	props = map[string]string
	file  = componenttest.File
)

// preamble is one line, so the first line of a test's own source is line 2.
const preamble = "import os, sys, time; from nifiapi.flowfiletransform import *; from nifiapi.flowfilesource import *; " +
	"from nifiapi.recordtransform import *; from nifiapi.properties import *; from nifiapi.componentstate import *; " +
	"from nifiapi.relationship import Relationship; Result = FlowFileTransformResult"

func code(source string) *component.Python {
	return &component.Python{Files: map[string][]byte{"p.py": []byte(preamble + source)}}
}

func load(t testing.TB, loader python.Loader, code *component.Python, properties props) *component.Definition {
	t.Helper()
	d, err := loader.Load("P", code, slices.AppendSeq([]string{}, maps.Keys(properties)))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// start runs the class P of source.
func start(t testing.TB, source string, properties props, options ...componenttest.Option) *componenttest.Harness {
	t.Helper()
	return componenttest.New(t, load(t, python.Loader{}, code(source), properties), properties, options...)
}

func files(contents ...string) (files []file) {
	for _, content := range contents {
		files = append(files, file{Content: content})
	}
	return files
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%.3000s", diff)
	}
}

func expectText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

func TestResults(t *testing.T) {
	t.Parallel()
	h := start(t, `
class P(FlowFileTransform):
    def __init__(self, jvm):
        pass
    def getRelationships(self):
        return [Relationship("big", ""), Relationship("same", "")]
    def transform(self, context, flowfile):
        match flowfile.getContentsAsBytes():
            case b"keep": return Result("same", {"n": 1, "flag": True, "none": None})
            case b"empty": return Result("same", contents=b"")
            case b"refuse": return Result("failure", {"why": "because"}, "dropped")
            case b"raise": return 1 / 0
            case b"exit": sys.exit(3)
            case b"nothing": return None
            case b"astray": return Result("elsewhere")
            case text: return Result("big", contents=text.decode().upper())
`, nil)
	out := h.Run(files("é", "keep", "raise", "empty", "refuse", "exit", "nothing", "astray", "z")...)

	expect(t, out.Contents("big"), []string{"É", "Z"})
	expect(t, out.Contents("same"), []string{"keep", ""})
	expect(t, out.Contents("failure"), []string{"raise", "refuse", "exit", "nothing"})
	expect(t, out.Contents("original"), []string{"é", "keep", "empty", "z"})
	expect(t, h.Pending(), 1)
	kept := out["same"][0].Attributes
	_, none := kept["none"]
	expect(t, []any{kept["n"], kept["flag"], none, out["failure"][1].Attributes["why"]}, []any{"1", "true", false, "because"})
	expectText(t, h.Log(), "p.py, line 12: ZeroDivisionError", "Traceback", "return 1 / 0")
}

func TestPropertyValues(t *testing.T) {
	t.Parallel()
	h := start(t, `
Scope = ExpressionLanguageScope
class P(FlowFileTransform):
    MODE = PropertyDescriptor("Mode", allowable_values=["a", "b"], default_value="a")
    def getPropertyDescriptors(self):
        return [
            self.MODE,
            PropertyDescriptor("Only b", required=True, dependencies=[PropertyDependency(self.MODE, "b")]),
            PropertyDescriptor("count", display_name="Count", default_value=3),
            PropertyDescriptor("Empty", required=True, default_value=""),
            PropertyDescriptor("Plain"),
            PropertyDescriptor("Text", resource_definition=ResourceDefinition(allow_text=True)),
            PropertyDescriptor("Env", expression_language_scope=Scope.ENVIRONMENT),
        ]
    def getDynamicPropertyDescriptor(self, name):
        return PropertyDescriptor(name, expression_language_scope=Scope.FLOWFILE_ATTRIBUTES)
    def transform(self, context, flowfile):
        get = context.getProperty
        value = lambda name, against=flowfile: get(name).evaluateAttributeExpressions(against)
        return Result("success", contents="\n".join(map(repr, [
            get(self.MODE).getValue(), bool(get("Only b")), get("Only b").asInteger(), get("unknown"),
            get("count").asInteger(), get("count").asFloat(), get("Empty").getValue(), value("Plain").getValue(),
            get("Text").asResource().read().readAllBytes(), value("Env", None).asBoolean(),
            get("suffix").getValue(), value("suffix").getValue(), value("suffix", {"a": "other"}).getValue(),
            value("wait").asTimePeriod(TimeUnit.SECONDS), value("size").asDataSize(DataUnit.KB),
            value("id").getValue() != value("id").getValue(),
            context.newPropertyValue("${a:toUpper()}").evaluateAttributeExpressions(flowfile).getValue(),
            [d.name for d in context.getProperties() if d.dynamic],
            {d.name: d.evaluateAttributeExpressions().value for d in context.getProperties().keys()
             if d.expression_language_scope == Scope.ENVIRONMENT},
            flowfile.getAttributes().containsKey("uuid"), flowfile.getAttribute("absent"),
        ])))
`, props{
		"Count": "7", "Plain": "${a}", "Text": "some text", "Env": "${literal(1):equals(1)}",
		"suffix": "${a}-suffix", "wait": "${n} mins", "size": "${fileSize} MB", "id": "${UUID()}",
	})
	out := h.Run(file{Attributes: props{"a": "x", "n": "2"}, Content: "123"})
	expect(t, strings.Split(strings.Join(out.Contents("success"), ""), "\n"), []string{
		"'a'", "False", "None", "None",
		"7", "7.0", "''", "'${a}'",
		"b'some text'", "True",
		"'${a}-suffix'", "'x-suffix'", "'other-suffix'",
		"120", "3072.0",
		"True",
		"'X'",
		"['id', 'size', 'suffix', 'wait']",
		"{'Env': 'true'}",
		"True", "None",
	})
}

func TestLifecycleLogAndState(t *testing.T) {
	t.Parallel()
	h := start(t, `
import logging
class P(FlowFileSource):
    def getPropertyDescriptors(self):
        return [PropertyDescriptor("Token", sensitive=True)]
    def onScheduled(self, context):
        self.state = context.getStateManager()
        self.starts = int(self.state.getState(Scope.LOCAL).get("starts") or 0) + 1
        self.state.setState({"starts": self.starts}, Scope.LOCAL)
        print("printed", context.getProperty("Token").getValue())
        os.system("echo from a child")
        self.logger.warn("{} of {}", 1, context.getName())
        logging.getLogger("library").error("from a library")
    def onStopped(self, context):
        print("stopped")
    def create(self, context):
        old = self.state.getState(Scope.CLUSTER)
        n = int(old.get("n") or 0) + 1
        swaps = [self.state.replace(old, {"n": value}, Scope.CLUSTER) for value in (n, -1)]
        if n < 3:
            return FlowFileSourceResult("success", contents=f"{self.starts} {n} {swaps}")
`, props{"Token": "hunter22"})
	expect(t, h.Run().Contents("success"), []string{"1 1 [True, False]"})
	h.Restart()
	expect(t, h.Run().Contents("success"), []string{"2 2 [True, False]"})
	expect(t, len(h.Run()), 0)
	expectText(t, h.Log(), `INFO msg="printed ********"`, "from a child", `WARN msg="1 of processor"`, `ERROR msg="from a library"`, "stopped")
}

func TestAnOutageAtStartIsWaitedOut(t *testing.T) {
	t.Parallel()
	h := start(t, `
class P(FlowFileSource):
    def onScheduled(self, context):
        state = context.getStateManager()
        if state.getState(Scope.LOCAL).getStateVersion() is None:
            state.setState({"tried": "once"}, Scope.LOCAL)
            raise RuntimeError("no database") from ConnectionRefusedError()
    def create(self, context):
        return FlowFileSourceResult("success", contents="up")
`, nil)
	expectText(t, h.Log(), "will try again", "no database")
	expect(t, h.Run().Contents("success"), []string{"up"})
}

func TestLargeContentStreams(t *testing.T) {
	t.Parallel()
	h := start(t, `
class P(FlowFileTransform):
    def transform(self, context, flowfile):
        lines = sum(1 for _ in iter(flowfile.getContentsAsReader().readLine, None))
        return Result("success", {"lines": lines}, flowfile.getContentsAsBytes().upper())
`, nil)
	large := strings.Repeat("some line\n", 300_000)
	out := h.Run(files("a", large, "b\nc", "")...)
	if !slices.Equal(out.Contents("success"), []string{"A", strings.ToUpper(large), "B\nC", ""}) {
		t.Fatal("the content differs")
	}
	expect(t, []string{out["success"][1].Attributes["lines"], out["success"][2].Attributes["lines"]}, []string{"300000", "2"})
}

const fragile = `
class P(FlowFileTransform):
    calls = 0
    def transform(self, context, flowfile):
        self.calls += 1
        text = flowfile.getContentsAsBytes()
        if text == b"crash" or self.calls > 20:
            os._exit(9)
        if text == b"hang":
            time.sleep(3600)
        return Result("success")
`

func TestACrashLosesNothingAndBlocksNothing(t *testing.T) {
	t.Parallel()
	good := strings.Split("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN", "")
	inputs := files(slices.Insert(slices.Clone(good), 9, "crash")...)

	h := start(t, fragile, nil)
	out := h.Run(inputs...)
	expect(t, out.Contents("success"), good)
	expect(t, out.Contents("failure"), []string{"crash"})
	expectText(t, h.Log(), "exit status 9")

	h = start(t, fragile, nil, componenttest.Terminate("failure"))
	expect(t, h.Run(inputs...).Contents("success"), good)
	expect(t, h.Pending(), 1)
}

func TestAHangIsEnded(t *testing.T) {
	t.Parallel()
	hanging := code(fragile)
	hanging.Timeout = 2 * time.Second
	h := componenttest.New(t, load(t, python.Loader{}, hanging, nil), nil)
	out := h.Run(files("a", "hang", "b")...)
	expect(t, out.Contents("success"), []string{"a", "b"})
	expect(t, out.Contents("failure"), []string{"hang"})
	expectText(t, h.Log(), "did not answer within python.timeout")
}

// Each operation is one FlowFile of 1 KB, through the real store.
func BenchmarkTransform(b *testing.B) {
	h := start(b, `
class P(FlowFileTransform):
    def transform(self, context, flowfile):
        return Result("success", {"seen": "true"}, flowfile.getContentsAsBytes().upper())
`, nil, componenttest.Terminate("success", "original"))
	inputs := slices.Repeat(files(strings.Repeat("x", 1024)), b.N)
	b.ResetTimer()
	h.Run(inputs...)
}
