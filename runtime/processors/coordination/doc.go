// Package coordination holds the processors through which FlowFiles affect each
// other by way of a map cache.
//
// The cache is outside the session, so a crash can replay a FlowFile for which it
// has been changed already. Each processor therefore acts only on FlowFiles that
// are on disk, and leaves a mark by which it knows such a one again. While the
// cache is out of reach, FlowFiles stay in their queue.
package coordination
