// Package version holds the version of this build, for the CLI, the worker and the operator.
package version

// Version is set by the linker, with -X.
var Version = "dev"
