//go:build !linux

package store

import "errors"

// Prepare does nothing: only Linux can start writing without waiting.
func (osFile) Prepare() {}

func (*dir) Exchange(_, _ string) error { return errors.ErrUnsupported }
