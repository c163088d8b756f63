package sftp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"strconv"
	"syscall"
	"time"

	"github.com/pkg/sftp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/processors/confine"
	"millrace.dev/millrace/runtime/processors/file"
	"millrace.dev/millrace/runtime/processors/listing"
)

// Put is PutSFTP.
var Put = define("PutSFTP", component.Definition{
	Summary: "Writes each FlowFile to an SFTP server, under its filename attribute. The FlowFile moves on once the server has the file, on disk if it can say so.",
	Properties: []component.Property{
		{Name: "Remote Path", Default: ".", Expressions: component.FlowFileAttributes, Description: `The directory to write to. An attribute in it cannot climb with "..".`},
		component.Flag("Create Directory", "false", "Creates the directory if it is missing."),
		{Name: "Conflict Resolution", Required: true, Default: "NONE", Description: "What to do when the file already exists.",
			Choices: []component.Choice{
				{Value: "NONE", Description: "Writes without looking, which replaces the file."},
				{Value: "REPLACE", Description: "Puts the new file in its place."},
				{Value: "IGNORE", Description: "Keeps the old file, and routes to success."},
				{Value: "RENAME", Description: "Puts a number from 1 to 99, and a dot, before the name."},
				{Value: "REJECT", Description: "Routes to reject."},
				{Value: "FAIL", Description: "Routes to failure."},
			}},
		component.Flag("Reject Zero-Byte Files", "true", "Routes empty FlowFiles to reject."),
		component.Flag("Dot Rename", "true", "Writes under a name that starts with a dot, and renames the file when it is whole."),
		{Name: "Temporary Filename", Expressions: component.FlowFileAttributes, Description: "The name to write under, in place of the dotted one."},
		{Name: "Last Modified Time", Expressions: component.FlowFileAttributes, Description: "The file's modification time, written as 2024-05-31T17:30:00+0200."},
		{Name: "Permissions", Expressions: component.FlowFileAttributes, Description: "The file's permissions, written as rw-r--r-- or 644."},
		{Name: "Remote Owner", Expressions: component.FlowFileAttributes, Description: "The number of the user to own the file."},
		{Name: "Remote Group", Expressions: component.FlowFileAttributes, Description: "The number of the group to own the file."},
	},
	Ignored: []string{"Batch Size"},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles that are on the server, or were ignored."},
		{Name: "failure", Description: "FlowFiles that cannot be written under their name. A server that is down, full or forbids it keeps them queued instead."},
		{Name: "reject", Description: "FlowFiles that are empty, or whose name is taken."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		optional := func(name string) *expression.Template { return cmp.Or(c.Expression(name), expression.Literal("")) }
		p := &put{
			pool: newPool(c), Replays: listing.NewReplays(), directory: confine.Property(c, "Remote Path"), log: c.Log,
			conflict: c.Text("Conflict Resolution"), create: c.Bool("Create Directory"), rejectEmpty: c.Bool("Reject Zero-Byte Files"), dotted: c.Bool("Dot Rename"),
			modified: optional("Last Modified Time"), mode: optional("Permissions"), owner: optional("Remote Owner"), group: optional("Remote Group"),
		}
		if c.Text("Temporary Filename") != "" {
			p.temporary = new(confine.Property(c, "Temporary Filename"))
		}
		return p, nil
	},
})

type put struct {
	*pool
	*listing.Replays
	directory                    confine.Path
	temporary                    *confine.Path
	conflict                     string
	create, rejectEmpty, dotted  bool
	modified, mode, owner, group *expression.Template
	log                          *slog.Logger
}

func (p *put) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	if p.rejectEmpty && f.Content.Size() == 0 {
		return &component.Failure{Err: errors.New("it is empty, and Reject Zero-Byte Files is true"), Relationship: "reject", Penalize: true}
	}
	server, loginErr := p.login(f)
	dir, dirErr := p.directory.Eval(f)
	name, nameErr := confine.Filename(f)
	err := cmp.Or(loginErr, dirErr, nameErr)
	var temporary string
	if err == nil && p.temporary != nil {
		temporary, err = p.temporary.Eval(f)
		temporary = path.Join(dir, temporary)
	}
	if err != nil {
		return err
	}

	target, relationship, suspect := path.Join(dir, name), "success", p.Suspect(f)
	err = p.with(ctx, server, func(client *sftp.Client) (err error) {
		var free string
		if free, relationship, err = p.resolve(client, target, f.Content, suspect); err != nil || free == "" {
			return err
		}
		return p.write(client, f, free, temporary)
	})
	status, _ := errors.AsType[*sftp.StatusError](err)
	switch {
	case err == nil && relationship == "success":
		s.Transfer(f, relationship)
		return nil
	case err == nil:
		return &component.Failure{Err: fmt.Errorf("%s already exists", target), Relationship: relationship, Penalize: relationship == "failure"}
	case component.IsRetry(err), errors.Is(err, fs.ErrPermission), status != nil && status.FxCode() == sftp.ErrSSHFxFailure:
		// The protocol has only that general failure for a full disk.
		p.Unanswered(f)
		s.Yield()
		return component.Retry(fmt.Errorf("writing %s: %w", target, err))
	}
	return &component.Failure{Err: fmt.Errorf("writing %s: %w", target, err), Penalize: true}
}

// resolve returns the name to write under, if any, and where the FlowFile then goes.
func (p *put) resolve(client *sftp.Client, target string, content component.Content, suspect bool) (name, relationship string, err error) {
	if p.conflict == "NONE" {
		return target, "success", nil
	}
	name = target
	for n := 1; n <= 100; n++ {
		info, err := client.Stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return name, "success", nil
		case err != nil:
			return "", "", err
		case info.IsDir():
			return "", "reject", nil
		case p.conflict == "REPLACE":
			return name, "success", nil
		case p.conflict == "IGNORE":
			return "", "success", nil
		case suspect && info.Size() == content.Size():
			if same, err := holds(client, name, content); same || err != nil {
				return "", "success", err
			}
		}
		switch p.conflict {
		case "FAIL":
			return "", "failure", nil
		case "REJECT":
			return "", "reject", nil
		}
		name = path.Join(path.Dir(target), strconv.Itoa(n)+"."+path.Base(target))
	}
	return "", "reject", nil
}

func holds(client *sftp.Client, name string, content component.Content) (bool, error) {
	existing, err := client.Open(name)
	if errors.Is(err, fs.ErrPermission) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer existing.Close()
	return listing.Holds(existing, content)
}

func (p *put) write(client *sftp.Client, f *component.FlowFile, target, temporary string) error {
	if temporary == "" && p.dotted {
		// The FlowFile's ID keeps two tasks with one name apart, and lets a replay clear up after a crash.
		temporary = path.Join(path.Dir(target), "."+path.Base(target)+"."+f.ID.String()[:8])
	}
	written := cmp.Or(temporary, target)
	const flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	out, err := client.OpenFile(written, flags)
	if errors.Is(err, fs.ErrNotExist) {
		if !p.create {
			return fmt.Errorf("%w; create the directory, or set Create Directory", err)
		}
		if err = client.MkdirAll(path.Dir(target)); errors.Is(err, syscall.ENOTDIR) {
			return fmt.Errorf("%w: %w", fs.ErrInvalid, err)
		} else if err == nil {
			out, err = client.OpenFile(written, flags)
		}
	}
	if err != nil {
		return err
	}
	if _, err = out.ReadFrom(f.Content.Reader()); err == nil {
		if _, syncs := client.HasExtension("fsync@openssh.com"); syncs {
			err = out.Sync()
		}
	}
	if err = cmp.Or(err, out.Close()); err == nil {
		p.apply(client, f, written)
		if written != target {
			err = p.rename(client, written, target)
		}
	}
	if err != nil {
		_ = client.Remove(written) // The error that matters is the first.
	}
	return err
}

func (p *put) rename(client *sftp.Client, from, to string) error {
	err := client.Rename(from, to)
	if err == nil || p.conflict != "NONE" && p.conflict != "REPLACE" {
		return err
	}
	if info, statErr := client.Stat(to); statErr != nil {
		return err
	} else if info.IsDir() {
		return fmt.Errorf("%w: it is a directory", fs.ErrInvalid)
	}
	if _, atomic := client.HasExtension("posix-rename@openssh.com"); atomic {
		return client.PosixRename(from, to)
	}
	if err := client.Remove(to); err != nil {
		return err
	}
	return client.Rename(from, to)
}

// apply sets a file's metadata. As in NiFi, a value that cannot be used costs a warning and not the file.
func (p *put) apply(client *sftp.Client, f *component.FlowFile, name string) {
	set := func(property string, value *expression.Template, apply func(string) error) {
		text, err := value.Eval(f)
		if err == nil && text != "" {
			err = apply(text)
		}
		if err != nil {
			p.log.Warn("cannot apply "+property, "error", err)
		}
	}
	chown := func(field func(*sftp.FileStat) *uint32) func(string) error {
		return func(text string) error {
			id, parseErr := strconv.ParseUint(text, 10, 32)
			info, err := client.Stat(name)
			if err := cmp.Or(parseErr, err); err != nil {
				return err
			}
			stat := info.Sys().(*sftp.FileStat)
			*field(stat) = uint32(id)
			return client.Chown(name, int(stat.UID), int(stat.GID))
		}
	}
	set("Last Modified Time", p.modified, func(text string) error {
		modified, err := time.Parse(file.TimeLayout, text)
		if err != nil {
			return err
		}
		return client.Chtimes(name, modified, modified)
	})
	set("Permissions", p.mode, func(text string) error {
		mode, err := file.ParsePermissions(text)
		if err != nil {
			return err
		}
		return client.Chmod(name, mode)
	})
	set("Remote Group", p.group, chown(func(s *sftp.FileStat) *uint32 { return &s.GID }))
	set("Remote Owner", p.owner, chown(func(s *sftp.FileStat) *uint32 { return &s.UID }))
}
