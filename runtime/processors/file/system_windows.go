package file

import (
	"io/fs"
	"os"
	"syscall"
	"time"

	"millrace.dev/millrace/runtime/component"
)

func describeAccess(f *component.FlowFile, _ *os.File, info fs.FileInfo) {
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		f.Set("file.lastAccessTime", time.Unix(0, data.LastAccessTime.Nanoseconds()).Format(TimeLayout))
	}
}

// writable cannot tell beforehand, so a failed removal is what reports it.
func writable(string) error { return nil }

// syncDirectory does nothing: Windows cannot flush a directory opened for reading.
func syncDirectory(*os.File) error { return nil }

// Owners returns nothing: Windows does not give a file's owners with its other details.
func Owners(fs.FileInfo) (owner, group string) { return "", "" }
