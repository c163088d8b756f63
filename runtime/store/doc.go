// Package store keeps a worker's queues, content and local state through power loss.
//
// A commit only changes memory. The journal then records, in one synced write,
// the net effect of every commit since the last one: when an edge of the flow
// asks for it with [Store.Sync], and otherwise five times a second. What is on
// disk is therefore always the state just after some commit. A FlowFile that
// crosses several processors between two syncs is written once, and one that
// reaches its sink in that time is never written at all.
//
// A listener asks with [Store.SyncIntake] instead. While the flow has much work in
// progress, that writes only what was received, and the rest waits for its turn.
// The disk then holds the state after some commit, and the intake since.
//
// Small content travels inside its FlowFile's record. Large content is a blob:
// an immutable, checksummed file, of which FlowFiles hold counted ranges. A blob
// is synced before the first record that names it, and removed only after the
// record that releases it. The back of a deep queue is packed into pages, which
// are blobs too, so memory, checkpoints and recovery do not grow with the backlog.
//
// docs/architecture.md describes the files.
package store
