// Millrace is the command line and the worker. A build with components of its
// own is this file with a larger registry.
package main

import (
	"os"
	_ "time/tzdata" // The worker's image has no zone files.

	"millrace.dev/millrace/internal/cli"
	"millrace.dev/millrace/runtime/builtin"
)

func main() { os.Exit(cli.Main(builtin.Registry())) }
