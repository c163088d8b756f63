package python_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/python"
	"millrace.dev/millrace/runtime/trial"
)

const passing = `
class P(FlowFileTransform):
    def transform(self, context, flowfile):
        return Result("success")
`

func TestMistakesNameTheirPlace(t *testing.T) {
	t.Parallel()
	declaring := func(descriptor string) string {
		return passing + "    def getPropertyDescriptors(self): return [" + descriptor + "]"
	}
	for source, want := range map[string]string{
		passing + "    def broken(:\n":                         "p.py, line 5: SyntaxError",
		"\n\nraise ValueError('no')":                           "p.py, line 3: ValueError: no",
		"\nimport absent_module":                               "No module named 'absent_module'; install it",
		"\nprint('last words'); os._exit(4)":                   "exit status 4), after printing: last words",
		"\nclass P(FlowFileTransform): pass":                   "abstract",
		"\nclass Q(FlowFileSource): pass":                      "p.py has no processor P; it has Q",
		"\nclass P: pass":                                      "has no subclass of FlowFileTransform",
		declaring("'text'"):                                    "not a PropertyDescriptor",
		declaring("PropertyDescriptor('a', validators=[len])"): "not one of StandardValidators",
		declaring("PropertyDescriptor('a', dependencies=[PropertyDependency(PropertyDescriptor('b'))])"): `"a" depends on "b"`,
		declaring("PropertyDescriptor('a', controller_service_definition='DBCPService')"):                "only lookup services",
	} {
		if _, err := (python.Loader{}).Load("P", code(source), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", source, err, want)
		}
	}
}

func TestEveryValidatorIsTheWorkers(t *testing.T) {
	t.Parallel()
	d := load(t, python.Loader{}, code(passing+`
    def getPropertyDescriptors(self):
        return [PropertyDescriptor(v.name, validators=[v]) for v in StandardValidators]
`), nil)
	for _, p := range d.Properties {
		if component.StandardValidator(p.Name) == nil {
			t.Errorf("the worker has no %s", p.Name)
		}
	}
	expect(t, componenttest.Problems(d, props{"PORT_VALIDATOR": "80"}).HasErrors(), false)
	expect(t, componenttest.Problems(d, props{"PORT_VALIDATOR": "http"}).HasErrors(), true)
	expect(t, componenttest.Problems(d, props{"Undeclared": "x"}).HasErrors(), true)
}

func TestCustomValidate(t *testing.T) {
	t.Parallel()
	source := code(passing + `
    def getPropertyDescriptors(self):
        return [PropertyDescriptor("Key", sensitive=True)]
    def customValidate(self, context):
        key = context.getProperty("Key").getValue()
        return [ValidationResult("Key", f"{key} is too short", valid=len(key) > 8)]
`)
	const want = `property "Key": ******** is too short`
	inspected := load(t, python.Loader{Inspect: true}, source, nil)
	expectText(t, fmt.Sprint(componenttest.Problems(inspected, props{"Key": "hunter2"}).Err()), want)
	expect(t, len(componenttest.Problems(inspected, props{"Key": "long enough"})), 0)

	registry := component.NewRegistry(load(t, python.Loader{}, source, nil))
	_, err := trial.Run(t.Context(), registry, trial.Subject{Type: "P", Properties: props{"Key": "hunter2"}}, nil, slog.New(slog.DiscardHandler))
	expectText(t, fmt.Sprint(err), want)
}

func TestInspectingLeavesToTheWorkerWhatIsNotHere(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for _, code := range []*component.Python{
		code("\nimport absent_module" + passing),
		code(fmt.Sprintf("\nimport socket; socket.create_connection(('127.0.0.1', %d))%s", listener.Addr().(*net.TCPAddr).Port, passing)),
		{Path: filepath.Join(t.TempDir(), "absent")},
	} {
		if _, err := (python.Loader{Inspect: true}).Load("P", code, nil); !errors.Is(err, component.ErrUnchecked) {
			t.Errorf("%s gave %v", code.Files["p.py"], err)
		}
	}
}

func TestAPackageWithADependency(t *testing.T) {
	t.Setenv("PIP_NO_INDEX", "1")
	wheel := filepath.Join(t.TempDir(), "tiny-1.0-py3-none-any.whl")
	writeWheel(t, wheel)
	pkg := &component.Python{Install: true, Files: map[string][]byte{
		"words.py":         []byte("\ufeffWORD = 'neighbour'\r\n"),
		"other.py":         []byte("raise SystemExit"),
		"requirements.txt": []byte("# Nothing more.\n"),
		"main.py": []byte(preamble + `
import tiny, words
class P(FlowFileTransform):
    class ProcessorDetails:
        dependencies = [r"` + wheel + `"]
    def transform(self, context, flowfile):
        return Result("success", contents=words.WORD + tiny.WORD)
`),
	}}
	d := load(t, python.Loader{Packages: t.TempDir()}, pkg, nil)
	// It is installed once.
	if err := os.Remove(wheel); err != nil {
		t.Fatal(err)
	}
	expect(t, componenttest.New(t, d, nil).Run(file{}).Contents("success"), []string{"neighbour installed"})
}

func writeWheel(t *testing.T, path string) {
	out, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	archive := zip.NewWriter(out)
	for name, text := range map[string]string{
		"tiny.py":                     "WORD = ' installed'",
		"tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
		"tiny-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"tiny-1.0.dist-info/RECORD":   "",
	} {
		w, err := archive.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(w, text)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
}
