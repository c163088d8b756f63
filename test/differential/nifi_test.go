//go:build differential

package differential

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/builtin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/trial"
)

// A jvm is hack/nifi-mock, started at the first question.
type jvm struct {
	cmd          *exec.Cmd
	in           io.WriteCloser
	out          *json.Decoder
	descriptions map[string]*description
}

var nifi = jvm{descriptions: map[string]*description{}}

func TestMain(m *testing.M) {
	time.Local = time.UTC // as the JVM's
	m.Run()
	nifi.stop()
}

func (j *jvm) start(t *testing.T) {
	cmd := exec.Command("../../hack/nifi-mock")
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	j.cmd, j.in, j.out = cmd, in, json.NewDecoder(out)
}

func (j *jvm) stop() {
	if j.cmd != nil {
		_ = j.cmd.Process.Kill()
		_ = j.cmd.Wait()
		j.cmd = nil
	}
}

func (j *jvm) ask(t *testing.T, question, answer any) {
	t.Helper()
	patience := 3 * time.Minute
	if j.cmd == nil {
		j.start(t)
		patience = 15 * time.Minute // the first start fetches the jars
	}
	process := j.cmd.Process
	defer time.AfterFunc(patience, func() { _ = process.Kill() }).Stop()
	err := json.NewEncoder(j.in).Encode(question)
	if err == nil {
		err = j.out.Decode(answer)
	}
	if err != nil {
		j.stop()
		t.Fatalf("hack/nifi-mock ended, or gave no answer in %v: %v", patience, err)
	}
}

// describe returns NiFi's descriptors for a component, or nil if its class is not on the class path.
func (j *jvm) describe(t *testing.T, d *component.Definition) *description {
	if known, ok := j.descriptions[d.Type]; ok {
		return known
	}
	var answer struct {
		description
		Error string
		Log   []string
	}
	j.ask(t, map[string]any{"type": d.Type, "describe": true}, &answer)
	switch answer.Error {
	case "":
		j.descriptions[d.Type] = &answer.description
	case "unavailable":
		j.descriptions[d.Type] = nil
	default:
		t.Fatalf("NiFi cannot describe %s: %s", d.Name(), answer.Log)
	}
	return j.descriptions[d.Type]
}

// translate gives a subject the property keys of the jars' version of NiFi.
func (j *jvm) translate(t *testing.T, s trial.Subject) trial.Subject {
	d, _ := builtin.Registry().Find(s.Type)
	if d == nil {
		t.Fatalf("Millrace has no %s", s.Type)
	}
	var theirs []descriptor
	if described := j.describe(t, d); described != nil {
		theirs = described.Properties
	}
	translated := trial.Subject{Type: s.Type, Annotation: s.Annotation, Properties: props{}, Services: services{}}
	for key, value := range s.Properties {
		if ours := d.Property(key); ours != nil {
			if i := slices.IndexFunc(theirs, func(p descriptor) bool { return d.Property(p.Name) == ours }); i >= 0 {
				key = theirs[i].Name
			}
		}
		translated.Properties[key] = value
	}
	for id, service := range s.Services {
		translated.Services[id] = j.translate(t, service)
	}
	return translated
}

// run returns NiFi's answer and its CPU time, which if timed is that of the fastest warm run.
// With resume, it starts from the state and the map cache of the run before.
func (j *jvm) run(t *testing.T, s trial.Subject, inputs []file, timed, resume bool) answer {
	t.Helper()
	var got struct {
		Result  map[string][]componenttest.VectorFile
		Pending int
		Error   string
		Log     []string
		Nanos   time.Duration
	}
	j.ask(t, struct {
		trial.Subject
		Inputs []componenttest.VectorFile `json:"inputs"`
		Time   bool                       `json:"time"`
		Resume bool                       `json:"resume"`
	}{j.translate(t, s), vectorFiles(inputs), timed, resume}, &got)
	log := strings.Join(got.Log, "\n")
	switch got.Error {
	case "unavailable":
		t.Skipf("add the bundle to NIFI_CLASSPATH: %s", log)
	case "broken":
		t.Fatalf("NiFi could not run the case: %s", log)
	}
	a := answer{outputs: trial.Outputs{}, pending: got.Pending, invalid: got.Error != "", log: log, cpu: got.Nanos}
	for relationship, files := range got.Result {
		a.outputs[relationship] = times(len(files), func(i int) file { return files[i].File() })
	}
	return a
}

func vectorFiles(files []file) []componenttest.VectorFile {
	return times(len(files), func(i int) componenttest.VectorFile { return componenttest.NewVectorFile(files[i]) })
}

// jsonLine returns v as one line of JSON.
func jsonLine(v any) string {
	var b strings.Builder
	out := json.NewEncoder(&b)
	out.SetEscapeHTML(false)
	if err := out.Encode(v); err != nil {
		panic(fmt.Sprintf("encoding %T: %v", v, err))
	}
	return b.String()
}
