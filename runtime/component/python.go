package component

import (
	"errors"
	"time"
)

// PythonPrefix starts the type name of every Python processor, as in NiFi.
const PythonPrefix = "python."

// Python is the code of a processor that is written against NiFi's Python API.
type Python struct {
	// Files holds a package by file name. If there are none, the code is at Path.
	Files map[string][]byte `json:"files,omitempty"`
	// Path is a file or a folder of the machine that runs the flow.
	Path string `json:"path,omitempty"`
	// Install allows the dependencies that the code declares to be downloaded.
	Install bool `json:"install,omitempty"`
	// Timeout is how long one call may take. Zero is the loader's default.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// A PythonLoader runs code to find out what a class in it declares. keys are
// the properties that the flow sets, since a class describes each dynamic one
// separately.
type PythonLoader func(class string, code *Python, keys []string) (*Definition, error)

// ErrUnchecked is how a [PythonLoader] leaves a class to the worker, when what
// it lacks is something that the worker may have.
var ErrUnchecked = errors.New("only the worker will check this processor")

// WithPython returns a registry that loads Python processors. The operator's
// has no loader, and so cannot run a flow's code.
func (r *Registry) WithPython(load PythonLoader) *Registry {
	with := *r
	with.python = load
	return &with
}

// Python returns the registry's loader, or nil.
func (r *Registry) Python() PythonLoader { return r.python }
