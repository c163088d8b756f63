//go:build unix

package store

import (
	"os"

	"golang.org/x/sys/unix"
)

func syncDir(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

func (d *dir) Space() (free, total int64, err error) {
	var stat unix.Statfs_t
	err = unix.Statfs(d.path, &stat)
	// Blocks that are reserved for others count as neither used nor free, as in df.
	usable := stat.Blocks - stat.Bfree + stat.Bavail
	return int64(stat.Bavail * uint64(stat.Bsize)), int64(usable * uint64(stat.Bsize)), err
}
