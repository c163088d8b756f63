//go:build unix

package file

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"millrace.dev/millrace/runtime/component"
)

// userNames and groupNames spare a read of the system's lists for each file.
var userNames, groupNames sync.Map

func describeAccess(f *component.FlowFile, source *os.File, info fs.FileInfo) {
	f.Set("file.permissions", info.Mode().Perm().String()[1:])
	var stat unix.Stat_t
	if unix.Fstat(int(source.Fd()), &stat) != nil {
		return
	}
	f.Set("file.lastAccessTime", time.Unix(stat.Atim.Unix()).Format(TimeLayout))
	owner, group := Owners(info)
	f.Set("file.owner", owner)
	f.Set("file.group", group)
}

// Owners returns the names of a file's user and group, or else their numbers.
func Owners(info fs.FileInfo) (owner, group string) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return "", ""
	}
	owner = remembered(&userNames, stat.Uid, func(id string) string {
		if found, err := user.LookupId(id); err == nil {
			return found.Username
		}
		return id
	})
	group = remembered(&groupNames, stat.Gid, func(id string) string {
		if found, err := user.LookupGroupId(id); err == nil {
			return found.Name
		}
		return id
	})
	return owner, group
}

func remembered(names *sync.Map, id uint32, lookup func(id string) string) string {
	name, ok := names.Load(id)
	if !ok {
		name = lookup(strconv.FormatUint(uint64(id), 10))
		names.Store(id, name)
	}
	return name.(string)
}

func writable(dir string) error { return unix.Access(dir, unix.W_OK) }

func syncDirectory(dir *os.File) error {
	err := dir.Sync()
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		// Some network file systems leave this to their server.
		return nil
	}
	return err
}
