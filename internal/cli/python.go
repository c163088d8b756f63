package cli

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/python"
	"millrace.dev/millrace/runtime/trial"
)

func installFlag(cmd *cobra.Command, install *bool) {
	cmd.Flags().BoolVar(install, "install-dependencies", false, "have pip install what a Python processor declares, into your cache")
}

// localPython loads processors to run on this machine. Their dependencies go in the user's cache.
func localPython(class string, code *component.Python, keys []string) (*component.Definition, error) {
	cache, err := os.UserCacheDir()
	if err != nil && code.Install {
		return nil, err
	}
	return python.Loader{Packages: filepath.Join(cache, "millrace", "python")}.Load(class, code, keys)
}

// pythonFile reads a TYPE argument of the form FILE.py, FILE.py:CLASS or
// FOLDER:CLASS. code is nil for any other.
func pythonFile(argument string) (class string, code *component.Python) {
	if strings.EqualFold(filepath.Ext(argument), ".py") {
		return "", &component.Python{Path: argument}
	}
	if at := strings.LastIndexByte(argument, ':'); at > 0 {
		return argument[at+1:], &component.Python{Path: argument[:at]}
	}
	return "", nil
}

// loadSubject returns a registry that has the subject's type, and renames that
// if it is a Python file.
func loadSubject(registry *component.Registry, subject *trial.Subject, install bool) (*component.Registry, error) {
	class, code := pythonFile(subject.Type)
	if code == nil {
		return registry, nil
	}
	code.Install = install
	d, err := localPython(class, code, slices.AppendSeq([]string{}, maps.Keys(subject.Properties)))
	if err != nil {
		return nil, err
	}
	subject.Type = d.Type
	return registry.With(d), nil
}
