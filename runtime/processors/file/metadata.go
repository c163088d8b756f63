package file

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// TimeLayout is Java's yyyy-MM-dd'T'HH:mm:ssZ.
const TimeLayout = "2006-01-02T15:04:05-0700"

// describe sets the file.* attributes. Call it before reading the file.
func describe(f *component.FlowFile, source *os.File, info fs.FileInfo) {
	f.Set("file.lastModifiedTime", info.ModTime().Format(TimeLayout))
	f.Set("file.creationTime", created(source, info).Format(TimeLayout))
	describeAccess(f, source, info)
}

// metadata is what PutFile sets on the files and directories that it makes.
// A nil field is left as the system makes it.
type metadata struct {
	modified     *time.Time
	mode         *fs.FileMode
	owner, group *int
}

// metadataReader returns a function that gives a FlowFile's metadata. As in
// NiFi, a value that cannot be used costs a warning and not the file.
func metadataReader(c *component.Config) func(*component.FlowFile) metadata {
	modified := optional(c, "Last Modified Time", func(text string) (time.Time, error) {
		t, err := time.Parse(TimeLayout, text)
		if err != nil {
			return t, fmt.Errorf("%q is not a time in the form yyyy-MM-dd'T'HH:mm:ssZ", text)
		}
		return t, nil
	})
	mode := optional(c, "Permissions", ParsePermissions)
	owner := optional(c, "Owner", numberOr(func(name string) (string, error) {
		found, err := user.Lookup(name)
		if err != nil {
			return "", err
		}
		return found.Uid, nil
	}))
	group := optional(c, "Group", numberOr(func(name string) (string, error) {
		found, err := user.LookupGroup(name)
		if err != nil {
			return "", err
		}
		return found.Gid, nil
	}))
	return func(f *component.FlowFile) metadata { return metadata{modified(f), mode(f), owner(f), group(f)} }
}

func optional[T any](c *component.Config, name string, parse func(string) (T, error)) func(*component.FlowFile) *T {
	log := c.Log
	read := component.PerFlowFile(c, name, func(text string) (*T, error) {
		if text = strings.TrimSpace(text); text == "" {
			return nil, nil
		}
		value, err := parse(text)
		if err != nil {
			log.Warn("writing files without a setting that cannot be used", "property", name, "error", err)
			return nil, nil
		}
		return &value, nil
	})
	return func(f *component.FlowFile) *T {
		value, err := read(f)
		if err != nil {
			log.Warn("writing a file without a setting that cannot be evaluated", "error", err)
		}
		return value
	}
}

// numberOr returns a parser of user or group IDs, given as such or by name.
func numberOr(lookup func(name string) (id string, err error)) func(string) (int, error) {
	return func(text string) (int, error) {
		if id, err := strconv.Atoi(text); err == nil {
			return id, nil
		}
		id, err := lookup(text)
		if err != nil {
			return 0, err
		}
		return strconv.Atoi(id)
	}
}

// ParsePermissions reads a mode written as rw-r--r-- or 644.
func ParsePermissions(text string) (fs.FileMode, error) {
	if n, err := strconv.ParseUint(text, 8, 9); err == nil && len(text) >= 3 {
		return fs.FileMode(n), nil
	}
	var mode fs.FileMode
	for _, letter := range []byte(text) {
		if mode <<= 1; letter != '-' {
			mode |= 1
		}
	}
	if mode.Perm().String()[1:] != text {
		return 0, errors.New("write them as rw-r--r-- or as 644")
	}
	return mode, nil
}

// directoryMode lets whoever may use the files enter their directory.
func (m metadata) directoryMode() fs.FileMode {
	mode := m.createMode()
	return mode | 0o100 | mode&0o444>>2 | mode&0o222>>1
}

// createMode is never more open than the file will end up.
func (m metadata) createMode() fs.FileMode {
	if m.mode != nil {
		return *m.mode
	}
	return 0o666
}

func (m metadata) apply(root *os.Root, name string, log *slog.Logger) {
	warn := func(property string, err error) {
		if err != nil {
			log.Warn(fmt.Sprintf("cannot apply %s", property), "directory", root.Name(), "error", err)
		}
	}
	if m.modified != nil {
		warn("Last Modified Time", root.Chtimes(name, time.Time{}, *m.modified))
	}
	if m.mode != nil {
		warn("Permissions", root.Chmod(name, *m.mode))
	}
	if m.group != nil {
		warn("Group", root.Chown(name, -1, *m.group))
	}
	if m.owner != nil {
		warn("Owner", root.Chown(name, *m.owner, -1))
	}
}
