//go:build !linux

package store

// Prepare does nothing: only Linux can start writing without waiting.
func (osFile) Prepare() {}
