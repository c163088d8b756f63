// Package component is the SDK in which every processor and controller service
// is written, built-in or not.
//
// A [Definition] declares a component once: its type names, its properties,
// its relationships and its documentation. Validation, migration, `millrace
// explain` and the reference pages all derive from it. Its constructor reads a
// validated [Config] and returns one of four things:
//
//   - a [Transformer], which turns one FlowFile into a few. The engine does the
//     batching, the rollback and the routing to failure. Most processors are these.
//   - a [Processor], which decides for itself how many FlowFiles to take:
//     sources that poll, merges, and sinks that write in batches.
//   - a [Listener], a source to which data is pushed.
//   - a service, which other components reach only through an interface.
//
// Processors work in a [Session], a transaction whose effects all happen or
// none do. A [Registry] is the explicit list of definitions that a program knows.
package component
