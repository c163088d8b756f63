package sftp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path"
	"strings"
	"time"

	"github.com/pkg/sftp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/confine"
	"millrace.dev/millrace/runtime/processors/listing"
)

const notFoundLevel = "Log Level When File Not Found"

// Fetch is FetchSFTP.
var Fetch = define("FetchSFTP", component.Definition{
	Summary: "Replaces a FlowFile's content with that of a file on an SFTP server, which it may move or delete once the content is safely stored.",
	Properties: []component.Property{
		{Name: "Remote File", Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: `The file's path. An attribute in it cannot climb with "..".`},
		listing.CompletionProperty(),
		{Name: "Move Destination Directory", Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			DependsOn: component.When("Completion Strategy", listing.Move), Description: "The directory to move the file to. A file of the same name there is kept, and the move fails."},
		component.Flag("Create Directory", "false", "Creates that directory if it is missing."),
		listing.LevelProperty(notFoundLevel, "a missing file", "fetchfiletransfer-notfound-loglevel", "Log level when file not found"),
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles with their file's content."},
		{Name: "not.found", Description: "FlowFiles whose file does not exist."},
		{Name: "permission.denied", Description: "FlowFiles whose file the user may not read, or whose path is refused."},
		{Name: "comms.failure", Description: "FlowFiles for which the server failed or could not be reached. If it leads nowhere, they stay queued."},
	},
	Attributes: map[string]string{
		"filename":             "The file's name.",
		"path":                 "Its directory.",
		"sftp.remote.host":     "The server.",
		"sftp.remote.port":     "Its port.",
		"sftp.remote.filename": "The file's path.",
		"fetch.failure.reason": "The relationship, if it is not success.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &fetch{
			pool: newPool(c), path: confine.Property(c, "Remote File"), destination: confine.Property(c, "Move Destination Directory"),
			completion: c.Text("Completion Strategy"), create: c.Bool("Create Directory"),
			notFound: listing.Diversion(c, notFoundLevel, "not.found"), log: c.Log,
		}, nil
	},
})

type fetch struct {
	*pool
	path, destination confine.Path
	completion        string
	create            bool
	notFound          listing.Divert
	log               *slog.Logger
}

func failure(relationship string, err error) error {
	return &component.Failure{Err: err, Relationship: relationship, Penalize: true, Attributes: map[string]string{"fetch.failure.reason": relationship}}
}

func (p *fetch) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	server, loginErr := p.login(f)
	name, err := p.path.Eval(f)
	var destination string
	if err == nil && p.completion == listing.Move {
		destination, err = p.destination.Eval(f)
	}
	if err := errors.Join(loginErr, err); err != nil {
		return failure("permission.denied", err)
	}

	var read fs.FileInfo
	err = p.with(ctx, server, func(client *sftp.Client) (err error) {
		read, err = download(s, client, name, f)
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		f.Set("fetch.failure.reason", "not.found")
		return p.notFound(ctx, s, f, err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrInvalid):
		return failure("permission.denied", err)
	case err != nil:
		if s.Yield(); s.Connected("comms.failure") {
			return failure("comms.failure", errors.New(err.Error()))
		}
		return component.Retry(err)
	}

	f.Set("sftp.remote.host", server.host)
	f.Set("sftp.remote.port", server.port)
	f.Set("sftp.remote.filename", name)
	if f.Set("filename", path.Base(name)); strings.Contains(name, "/") {
		f.Set("path", directory(name))
	}
	s.Transfer(f, "success")
	if p.completion != listing.Leave {
		s.AfterSync(func(ctx context.Context) error {
			err := p.with(ctx, server, func(client *sftp.Client) error { return p.complete(client, name, read, destination) })
			if err != nil {
				p.log.Warn("a file was fetched, but stays where it was", "path", name, "error", err)
			}
			return nil
		})
	}
	return nil
}

func (p *fetch) complete(client *sftp.Client, name string, read fs.FileInfo, destination string) error {
	switch same, err := unchanged(client, name, read.Size(), read.ModTime()); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !same:
		return fmt.Errorf("%w: it has changed since it was read", fs.ErrInvalid)
	case p.completion == listing.Delete:
		return client.Remove(name)
	case p.create:
		if err := client.MkdirAll(destination); err != nil {
			return err
		}
	}
	return client.Rename(name, path.Join(destination, path.Base(name)))
}

func unchanged(client *sftp.Client, name string, size int64, modified time.Time) (bool, error) {
	now, err := client.Stat(name)
	return err == nil && now.Size() == size && now.ModTime().Equal(modified), err
}

// download gives f the content of a file, and describes the file as it was just before.
func download(s component.Session, client *sftp.Client, name string, f *component.FlowFile) (info fs.FileInfo, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("reading %s: %w", name, err)
		}
	}()
	if info, err = client.Stat(name); err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: it is not an ordinary file", fs.ErrInvalid)
	}
	remote, err := client.Open(name)
	if err != nil {
		return nil, err
	}
	defer remote.Close()
	content, err := component.Write(s, func(w io.Writer) error {
		_, err := remote.WriteTo(w)
		return err
	})
	if err == nil && content.Size() < info.Size() {
		err = io.ErrUnexpectedEOF
	}
	if err == nil {
		f.Content = content
	}
	return info, err
}
