// Package objectstore gives S3, Azure Storage, Google Cloud Storage, HDFS and
// the local file system one interface, configured as Hadoop's clients are.
//
// A [Site] holds the settings of core-site.xml, and [Stores] opens the [Store]
// that a URI names. Where a site gives no key, a cloud store uses the pod's
// workload identity. Nothing connects before the first operation.
//
// Errors wrap [fs.ErrNotExist], [fs.ErrExist], [fs.ErrPermission] or
// [fs.ErrInvalid] when a request is wrong in that way. Any other is a fault of
// the moment: see [Transient].
package objectstore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"syscall"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// A File is an object, a file or a directory.
type File struct {
	// Path starts with a slash.
	Path     string
	Size     int64
	Modified time.Time
	Dir      bool
	// Version changes with the content, where the store has such a thing.
	Version      string
	Owner, Group string
	Mode         fs.FileMode
	Replication  int
}

// A Store is one bucket, container or file system. Its paths are clean and
// start with a slash. It is safe for concurrent use.
type Store interface {
	// List visits the entries of a directory or, if recursive, all the files
	// below it. It stops at visit's first error, and returns that.
	List(ctx context.Context, dir string, recursive bool, visit func(File) error) error
	Stat(ctx context.Context, path string) (File, error)
	// Open returns a stream that fails, rather than ends, if it is cut short.
	Open(ctx context.Context, path string) (io.ReadCloser, error)
	// Put makes a file appear whole, with any missing directories, and returns
	// once the store has confirmed it.
	Put(ctx context.Context, path string, content component.Content, options PutOptions) error
	// Remove deletes a file, or a directory with all that it holds.
	Remove(ctx context.Context, f File) error
}

// An Appender is a Store that can add to an existing file. Such a store also has
// real directories, where the others only have keys with slashes in them.
type Appender interface {
	Append(ctx context.Context, path string, content component.Content) error
}

// PutOptions adjust [Store.Put]. A store ignores those for which it has no use.
type PutOptions struct {
	// Replace overwrites an existing file, which is otherwise [fs.ErrExist].
	Replace      bool
	Mode         fs.FileMode
	Owner, Group string
	Replication  int
	BlockSize    int64
}

// Transient reports whether the same request may succeed later.
func Transient(err error) bool {
	return err != nil && !slices.ContainsFunc([]error{
		fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid,
		syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG, syscall.EINVAL,
	}, func(kind error) bool { return errors.Is(err, kind) })
}

// silence is how long a store may keep a request waiting without a byte moving.
const silence = time.Minute

// TransferSourceProperty is the choice, on NiFi's Put processors, of what is uploaded.
func TransferSourceProperty() component.Property {
	return component.Property{
		Name: "Resource Transfer Source", Default: "FLOWFILE_CONTENT", Description: "Where the data to write comes from.",
		Choices: []component.Choice{
			{Value: "FLOWFILE_CONTENT", Aliases: []string{"FlowFile Content"}},
			{Value: "FILE_RESOURCE_SERVICE", Aliases: []string{"File Resource Service"}, Unsupported: "fetch the file into the FlowFile first"},
		},
	}
}
