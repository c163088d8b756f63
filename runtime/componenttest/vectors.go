package componenttest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/trial"
)

// A Vector is a processor's settings and inputs, with the answer that NiFi gave.
type Vector struct {
	Group string `json:"group"`
	trial.Subject
	Inputs  []VectorFile            `json:"inputs,omitempty"`
	Want    map[string][]VectorFile `json:"want,omitempty"`
	Error   string                  `json:"error,omitempty"`
	Pending int                     `json:"pending,omitempty"`
	// Compare is "json" where content is compared as parsed JSON.
	Compare   string `json:"compare,omitempty"`
	Unordered bool   `json:"unordered,omitempty"`
	// Lossy marks an answer in which NiFi loses data. Millrace keeps it.
	Lossy bool `json:"lossy,omitempty"`
}

// A VectorFile is a FlowFile as JSON. A wanted one's attributes are a subset of the actual ones.
type VectorFile struct {
	Attributes map[string]string `json:"attributes,omitempty"`
	Content    string            `json:"content,omitempty"`
	// Base64 takes the place of content that is not UTF-8.
	Base64 []byte   `json:"base64,omitempty"`
	Absent []string `json:"absent,omitempty"`
}

// NewVectorFile returns f in a form that JSON can carry.
func NewVectorFile(f File) VectorFile {
	if utf8.ValidString(f.Content) {
		return VectorFile{Attributes: f.Attributes, Content: f.Content}
	}
	return VectorFile{Attributes: f.Attributes, Base64: []byte(f.Content)}
}

// File undoes [NewVectorFile].
func (f VectorFile) File() File {
	return File{Attributes: f.Attributes, Content: f.Content + string(f.Base64)}
}

// Vectors checks each line of a file of recorded NiFi answers, except the lossy
// ones, which need tests of their own.
func Vectors(t *testing.T, path string, definitions ...*component.Definition) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 {
		t.Fatalf("no vectors in %s: %v", path, err)
	}
	registry := component.NewRegistry(definitions...)
	for i, line := range slices.Collect(bytes.Lines(data)) {
		var v Vector
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatalf("%s:%d: %v", path, i+1, err)
		}
		if !v.Lossy {
			t.Run(fmt.Sprintf("%s/%d", v.Group, i+1), func(t *testing.T) {
				if err := v.check(t, registry); err != nil {
					t.Errorf("%v\nvector: %s", err, line)
				}
			})
		}
	}
}

func (v *Vector) check(t *testing.T, registry *component.Registry) error {
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	var inputs []File
	for _, f := range v.Inputs {
		inputs = append(inputs, f.File())
	}
	result, err := trial.Run(t.Context(), registry, v.Subject, inputs, log)
	var invalid *trial.InvalidError
	switch {
	case v.Error != "" && errors.As(err, &invalid):
		return nil
	case v.Error != "" && err == nil:
		return errors.New("the settings were accepted")
	case err != nil:
		return err
	case result.Pending != v.Pending:
		return fmt.Errorf("%d inputs are pending, want %d; got %q", result.Pending, v.Pending, result.Outputs)
	case !maps.EqualFunc(v.Want, result.Outputs, v.sameFiles):
		return fmt.Errorf("got %q", result.Outputs)
	}
	return nil
}

func (v *Vector) sameFiles(want []VectorFile, got []File) bool {
	got = slices.Clone(got)
	for _, w := range want {
		at := slices.IndexFunc(got, func(f File) bool { return v.sameFile(w, f) })
		if at < 0 || at > 0 && !v.Unordered {
			return false
		}
		got = slices.Delete(got, at, at+1)
	}
	return len(got) == 0
}

func (v *Vector) sameFile(want VectorFile, got File) bool {
	for key, value := range want.Attributes {
		if actual, ok := got.Attributes[key]; !ok || actual != value {
			return false
		}
	}
	for _, key := range want.Absent {
		if _, ok := got.Attributes[key]; ok {
			return false
		}
	}
	var a, b any
	return want.File().Content == got.Content || v.Compare == "json" &&
		json.Unmarshal([]byte(want.Content), &a) == nil && json.Unmarshal([]byte(got.Content), &b) == nil && reflect.DeepEqual(a, b)
}
