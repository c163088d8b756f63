package store

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Prepare starts writing the file out without waiting. A failure shows in Sync.
func (f osFile) Prepare() {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

// Sync leaves out the file's times, so that overwriting changes no metadata.
func (f osFile) Sync() error {
	for {
		if err := unix.Fdatasync(int(f.Fd())); !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("sync "+f.Name(), err)
		}
	}
}

func (d *dir) Exchange(a, b string) error {
	err := unix.Renameat2(unix.AT_FDCWD, filepath.Join(d.path, a), unix.AT_FDCWD, filepath.Join(d.path, b), unix.RENAME_EXCHANGE)
	// NFS answers EINVAL, and a sandbox may answer EPERM.
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EPERM) {
		return errors.ErrUnsupported
	}
	return os.NewSyscallError("exchange "+a+" and "+b, err)
}
