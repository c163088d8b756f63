//go:build !linux

package worker

// unmapStartupPages does nothing: workers run on Linux.
func unmapStartupPages() {}
