package store

import "golang.org/x/sys/windows"

// syncDir does nothing: Windows has no such call, and NTFS journals names.
func syncDir(string) error { return nil }

func (d *dir) Space() (free, total int64, err error) {
	path, err := windows.UTF16PtrFromString(d.path)
	if err != nil {
		return 0, 0, err
	}
	var available, size uint64
	err = windows.GetDiskFreeSpaceEx(path, &available, &size, nil)
	return int64(available), int64(size), err
}
