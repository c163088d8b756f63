package store

import "golang.org/x/sys/unix"

// Prepare starts writing the file out without waiting. A failure shows in Sync.
func (f osFile) Prepare() {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
