// Package file holds the processors that move data between a flow and a file
// system.
//
// Data is always in at least one durable place. A source file is removed only
// after the store has synced its content, and a FlowFile is released only after
// its file, and the directory entries that lead to it, are synced.
package file
