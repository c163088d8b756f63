package objectstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/kerberos"
	"millrace.dev/millrace/runtime/stall"
)

// A cluster is an HDFS file system, reached over its own protocol.
type cluster struct {
	options     hdfs.ClientOptions
	replication int
	blockSize   int64
	log         *slog.Logger
	// secure says that the cluster asks for Kerberos, and user is who logs in then.
	secure bool
	user   kerberos.User

	mu     sync.Mutex
	client *hdfs.Client
}

func hadoopUser(site Site) string {
	return cmp.Or(site.Get("hadoop.user.name"), os.Getenv("HADOOP_USER_NAME"), "nifi")
}

func openHDFS(site Site, at Location, log *slog.Logger) (Store, error) {
	conf := hadoopconf.HadoopConf{}
	for name := range site {
		conf[name] = site.Get(name)
	}
	c := &cluster{options: hdfs.ClientOptionsFromConf(conf), log: log}
	c.secure, c.options.KerberosClient = c.options.KerberosClient != nil, nil
	if c.options.Addresses = conf.NamenodesForNameservice(at.Authority); len(c.options.Addresses) == 0 {
		c.options.Addresses = []string{at.Authority}
		if _, _, err := net.SplitHostPort(at.Authority); err != nil {
			c.options.Addresses[0] += ":8020"
		}
	}
	c.options.User = hadoopUser(site)
	c.options.NamenodeReadTimeout, c.options.NamenodeWriteTimeout = silence, silence
	c.options.NamenodeDialFunc = stall.Dialer{Connect: silence}.DialContext
	c.options.DatanodeDialFunc = stall.Dialer{Connect: silence, Silence: silence}.DialContext
	var sizeErr, replicationErr error
	c.blockSize, sizeErr = siteSize(site.Get("dfs.blocksize"), 0)
	c.replication, replicationErr = strconv.Atoi(cmp.Or(site.Get("dfs.replication"), "0"))
	return c, errors.Join(sizeErr, replicationErr)
}

// A remoteError is an exception that the name node threw.
type remoteError interface {
	error
	hdfs.Error
}

// with runs an operation on a client, which is replaced once it has lost its name node.
func (c *cluster) with(operation func(*hdfs.Client) error) (err error) {
	c.mu.Lock()
	if c.client == nil {
		err = c.connect()
	}
	client := c.client
	c.mu.Unlock()
	if err != nil {
		return err
	}
	err = operation(client)
	if remote, ok := errors.AsType[remoteError](err); ok {
		switch path.Ext(remote.Exception()) {
		case ".ParentNotDirectoryException", ".InvalidPathException", ".FSLimitException$PathComponentTooLongException":
			return kindedError{err, fs.ErrInvalid}
		}
	} else if Transient(err) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.client == client {
			_ = c.disconnect() // The error that matters is the first.
		}
	}
	return err
}

func (c *cluster) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.disconnect()
}

func (c *cluster) connect() (err error) {
	if c.secure {
		if c.user == nil {
			return errors.New("the cluster asks for Kerberos; set Kerberos User Service")
		}
		if c.options.KerberosClient, err = c.user.Login(); err != nil {
			return err
		}
		c.options.User = "" // the principal decides
	}
	if c.client, err = hdfs.NewClient(c.options); err != nil {
		return errors.Join(err, c.disconnect())
	}
	return nil
}

func (c *cluster) disconnect() (err error) {
	if c.client != nil {
		err = c.client.Close()
	}
	if c.options.KerberosClient != nil {
		c.options.KerberosClient.Destroy()
	}
	c.client, c.options.KerberosClient = nil, nil
	return err
}

func hdfsFile(path string, status fs.FileInfo) File {
	info := status.(*hdfs.FileInfo)
	return File{
		Path: path, Size: info.Size(), Modified: info.ModTime(), Dir: info.IsDir(),
		Owner: info.Owner(), Group: info.OwnerGroup(), Mode: info.Mode().Perm(), Replication: info.Replication(),
	}
}

func (c *cluster) List(ctx context.Context, dir string, recursive bool, visit func(File) error) error {
	return listTree(dir, recursive, func(dir string) (files []File, err error) {
		err = c.with(func(client *hdfs.Client) error {
			entries, err := client.ReadDir(dir)
			for _, entry := range entries {
				// Hadoop's shell writes under this suffix until a copy is whole.
				if !strings.HasSuffix(entry.Name(), "._COPYING_") {
					files = append(files, hdfsFile(path.Join(dir, entry.Name()), entry))
				}
			}
			return err
		})
		return files, cmp.Or(err, ctx.Err())
	}, visit)
}

func (c *cluster) Stat(_ context.Context, path string) (f File, err error) {
	err = c.with(func(client *hdfs.Client) error {
		info, err := client.Stat(path)
		if err == nil {
			f = hdfsFile(path, info)
		}
		return err
	})
	return f, err
}

func (c *cluster) Open(_ context.Context, path string) (reader io.ReadCloser, err error) {
	err = c.with(func(client *hdfs.Client) error {
		opened, err := client.Open(path)
		if err == nil && opened.Stat().IsDir() {
			return fmt.Errorf("%w: %s is a directory", fs.ErrInvalid, path)
		}
		reader = opened
		return err
	})
	return reader, err
}

func (c *cluster) Put(ctx context.Context, name string, content component.Content, options PutOptions) error {
	return c.with(func(client *hdfs.Client) error {
		defaults, err := client.ServerDefaults()
		if err != nil {
			return err
		}
		vacant := func() error {
			_, err := client.Stat(name)
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return cmp.Or(err, fs.ErrExist)
		}
		if !options.Replace {
			if err := vacant(); err != nil {
				return err
			}
		}
		if err := client.MkdirAll(path.Dir(name), options.Mode|options.Mode&0o444>>2); err != nil {
			return err
		}
		temporary := path.Join(path.Dir(name), temporaryPrefix+component.NewID().String())
		out, err := client.CreateFile(temporary,
			cmp.Or(options.Replication, c.replication, defaults.Replication), cmp.Or(options.BlockSize, c.blockSize, defaults.BlockSize), options.Mode)
		if err != nil {
			return err
		}
		if err = finish(ctx, out, content); err == nil && !options.Replace {
			err = vacant()
		}
		if err == nil {
			err = client.Rename(temporary, name)
		}
		if err != nil {
			_ = client.Remove(temporary) // The error that matters is the first.
			return err
		}
		if options.Owner != "" || options.Group != "" {
			if err := client.Chown(name, options.Owner, options.Group); err != nil {
				c.log.Warn("cannot apply Remote Owner and Remote Group", "error", err)
			}
		}
		return nil
	})
}

func (c *cluster) Append(ctx context.Context, path string, content component.Content) error {
	return c.with(func(client *hdfs.Client) error {
		out, err := client.Append(path)
		if err != nil {
			return err
		}
		return finish(ctx, out, content)
	})
}

// finish writes content, and waits until the name node knows of its replicas.
func finish(ctx context.Context, out *hdfs.FileWriter, content component.Content) error {
	// Even an empty write starts a block, which no data node would ever report.
	if content.Size() > 0 {
		if _, err := content.WriteTo(out); err != nil {
			return errors.Join(err, out.Abandon())
		}
	}
	for wait := time.Millisecond; ; wait *= 2 {
		err := out.Close()
		if !hdfs.IsErrReplicating(err) || wait > silence {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *cluster) Remove(_ context.Context, f File) error {
	return c.with(func(client *hdfs.Client) error { return client.RemoveAll(f.Path) })
}
