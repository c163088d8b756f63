// Package python runs processors that are written against NiFi's Python API.
//
// A [Loader] starts Python once to ask what a class declares, and returns that
// as an ordinary [component.Definition]. The processor that the definition
// makes keeps a pool of Python processes, one for each task, and replaces any
// that crashes or hangs. The nifiapi package and the program that hosts a class
// are under src, and are embedded here.
//
// The two sides exchange frames over the process's standard input and output:
// the sizes of a JSON header (4 bytes) and of a binary body (8 bytes), both
// little-endian, then the two. A request gets one reply, or one for each
// FlowFile of a batch. Before a reply Python may ask questions, each of which is
// answered at once: validators, Expression Language, state and services all stay
// in Go. Standard error carries whatever is printed or logged.
package python
