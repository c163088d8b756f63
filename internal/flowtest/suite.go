// Package flowtest runs the unit tests that users write for their flows.
//
// A test file names a flow and lists cases. For each case the flow is compiled
// as it would be to run, and its plan is then rigged: sources are switched off,
// whatever could reach outside the process is replaced by a stub or a guard, and
// a dead-end connection, a tap, is added beside each place that the case looks
// at. The real engine runs that plan until it is idle, and what the taps hold
// is compared with what the case expects.
package flowtest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"millrace.dev/millrace/internal/manifest"
)

// A suite is one document of a test file.
type suite struct {
	manifest.Located
	// Flow holds PATHs, and Name picks one of their flows.
	Flow      []string `json:"flow"`
	Name      string   `json:"name"`
	Kustomize string   `json:"kustomize"`
	// ConfigMapFiles holds paths, by ConfigMap and key.
	ConfigMapFiles map[string]map[string]string `json:"configMapFiles"`
	setting
	Tests []testCase `json:"tests"`

	path string
}

// A setting surrounds the flow. A case's is laid over its suite's.
type setting struct {
	Parameters map[string]string  `json:"parameters"`
	Stubs      map[string]stubbed `json:"stubs"`
	// Real lists the components that run although they may reach outside.
	Real []string `json:"real"`
}

type testCase struct {
	manifest.Located
	Name string `json:"name"`
	setting
	Input  []input       `json:"input"`
	Expect []expectation `json:"expect"`
}

// A place is a relationship of a node or, with none, the node's input.
type place struct {
	At           string `json:"at"`
	Relationship string `json:"relationship"`
}

func (p place) String() string {
	if p.Relationship == "" {
		return fmt.Sprintf("into %q", p.At)
	}
	return fmt.Sprintf("from %q to %s", p.At, p.Relationship)
}

// A flowFile is attributes, and content in one of three forms.
type flowFile struct {
	manifest.Located
	Attributes map[string]string `json:"attributes"`
	Content    *string           `json:"content"`
	JSON       yaml.Node         `json:"json"`
	File       string            `json:"file"`
}

type input struct {
	place
	flowFile
}

// A reply is what a stub makes of a FlowFile.
type reply struct {
	Relationship string `json:"relationship"`
	flowFile
}

// A stubbed processor answers with each of Replies in turn, and then with its own reply.
type stubbed struct {
	reply
	Replies []reply `json:"first"`
}

type expectation struct {
	manifest.Located
	place
	Count     *int     `json:"count"`
	Ordered   bool     `json:"ordered"`
	FlowFiles []wanted `json:"flowFiles"`
}

type wanted struct {
	flowFile
	Contains []string `json:"contains"`
	Without  []string `json:"without"`
}

// Find returns the test files among paths, and at any depth in those that are folders.
func Find(paths []string) (files []string, err error) {
	for _, root := range paths {
		// With the separator, a link to a folder is followed.
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator)
		}
		before := len(files)
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			name := strings.ToLower(entry.Name())
			switch {
			case entry.IsDir() && path != root && strings.HasPrefix(name, "."):
				return fs.SkipDir
			case entry.IsDir():
			case path == root, strings.HasSuffix(name, ".test.yaml"), strings.HasSuffix(name, ".test.yml"):
				files = append(files, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(files) == before {
			return nil, fmt.Errorf("there is no file named *.test.yaml in %s", filepath.Clean(root))
		}
	}
	return files, nil
}

func read(path string) ([]suite, error) {
	suites, problems := manifest.DecodeFile[suite](path)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	if len(suites) == 0 {
		return nil, fmt.Errorf("%s is empty; list some tests in it", path)
	}
	var errs []error
	for i := range suites {
		suites[i].path = path
		errs = append(errs, suites[i].check())
	}
	return suites, errors.Join(errs...)
}

// check finds the mistakes that show without the flow.
func (s *suite) check() error {
	var errs []error
	refuse := func(wrong bool, line int, message string) {
		if wrong {
			errs = append(errs, s.errorf(line, "%s", message))
		}
	}
	refuse(len(s.Tests) == 0, s.Line, "there are no tests; list some under tests")
	names := map[string]bool{}
	for _, c := range s.Tests {
		refuse(c.Name == "", c.Line, "the test needs a name")
		refuse(c.Name != "" && names[c.Name], c.Line, "an earlier test has the same name; change one")
		names[c.Name] = true
		refuse(len(c.Input) == 0, c.Line, "the test has no input, and sources never run; add some")
		refuse(len(c.Expect) == 0, c.Line, "the test expects nothing; add expect")
		for _, in := range c.Input {
			refuse(in.At == "", in.Line, "the input needs at, the processor to put it in at")
		}
		for _, e := range c.Expect {
			refuse(e.At == "", e.Line, "the expectation needs at, the processor to look at")
			refuse(e.Count == nil && e.FlowFiles == nil, e.Line, "the expectation needs count or flowFiles")
			refuse(e.Count != nil && *e.Count < len(e.FlowFiles), e.Line, "count is less than the number of flowFiles")
		}
	}
	return errors.Join(errs...)
}

func (s *suite) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", s.path, line, fmt.Errorf(format, args...))
}

// locate resolves a path that the file gives.
func (s *suite) locate(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(s.path), path)
}

// content returns the content that f gives, or nil.
func (s *suite) content(f flowFile) (*string, error) {
	var data []byte
	var err error
	switch hasJSON := !f.JSON.IsZero(); {
	case f.Content != nil && (hasJSON || f.File != "") || hasJSON && f.File != "":
		err = errors.New("give only one of content, json and file")
	case hasJSON:
		data, err = jsonText(&f.JSON)
	case f.File != "":
		data, err = manifest.ReadFile(s.locate(f.File), nil)
	default:
		return f.Content, nil
	}
	if err != nil {
		return nil, s.errorf(f.Line, "%w", err)
	}
	return new(string(data)), nil
}
