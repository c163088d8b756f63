package file

import (
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func created(source *os.File, info fs.FileInfo) time.Time {
	var stat unix.Statx_t
	if unix.Statx(int(source.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return info.ModTime()
	}
	return time.Unix(stat.Btime.Sec, 0)
}

// renameExclusive renames a file unless its new name is taken, in one step
// where the file system can, so that another worker's file is never replaced.
func (d *directory) renameExclusive(from, to string) error {
	fd := int(d.handle.Fd())
	if unix.Renameat2(fd, from, fd, to, unix.RENAME_NOREPLACE) == nil {
		return nil
	}
	return d.linkExclusive(from, to)
}

// startWriteBack starts writing a file out without waiting. A failure shows in its sync.
func startWriteBack(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

// preallocate finds a file's room in one step, which makes its writes cheaper. A failure shows in them.
func preallocate(f *os.File, size int64) {
	_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, size)
}
