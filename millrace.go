// Package millrace is the entry point of a worker that has components of its
// own. They are written with [millrace.dev/millrace/runtime/component], and
// tested with [millrace.dev/millrace/runtime/componenttest].
package millrace

import (
	"os"
	_ "time/tzdata" // The worker's image has no zone files.

	"millrace.dev/millrace/internal/cli"
	"millrace.dev/millrace/runtime/builtin"
	"millrace.dev/millrace/runtime/component"
)

// Main runs the millrace command, which is also the worker, with the built-in
// components and these. It does not return.
func Main(custom ...*component.Definition) {
	os.Exit(cli.Main(builtin.Registry().With(custom...)))
}
