package window

import "testing"

// SetPartSize makes parts small for one test, so that they are cut in many more places.
func SetPartSize(t *testing.T, size int64) {
	usual := partBlock
	partBlock = size
	t.Cleanup(func() { partBlock = usual })
}
