package hadoop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/confine"
	"millrace.dev/millrace/runtime/processors/objectstore"
)

func (k flavor) delete() *component.Definition {
	target := component.Property{
		Name: "Path", Aliases: []string{"file_or_directory"}, Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
		Description: "The file or directory, as a path or a URI. It may be a pattern with *, ?, [a-z] and {a,b}.",
	}
	if k == cdp {
		target.Default, target.Aliases = "${path}/${filename}", append(target.Aliases, "path")
	}
	return k.define("Delete", "Path", component.Definition{
		Summary: "Deletes files or directories in an object store or HDFS, for each FlowFile or on a schedule. One that is already gone counts as deleted.",
		Input:   component.InputAllowed, Repeats: component.Always,
		// A replay from before a fetch would no longer find the file.
		SyncedInput: true,
		Properties: []component.Property{
			target,
			component.RequiredFlag("Recursive", "true", "Also deletes a directory that is not empty.", "recursive"),
		},
		Relationships: []component.Relationship{
			{Name: "success", Description: "FlowFiles whose files are gone."},
			{Name: "failure", Description: "FlowFiles whose files may not be deleted. A store that is down keeps them queued instead."},
		},
		Attributes: map[string]string{
			"hdfs.filename":      "The name of the last file that was deleted.",
			"hdfs.path":          "The URI of its directory.",
			"hadoop.file.url":    "Its URI.",
			"hdfs.error.message": "On failure, what went wrong.",
		},
		NewProcessor: func(c *component.Config) (component.Processor, error) {
			cl, err := k.newClient(c)
			p := &remover{client: cl, path: confine.Property(c, "Path"), recursive: c.Bool("Recursive"), fed: c.HasInput}
			bare, _ := c.Expression("Path").Eval(nil) // One that needs its attributes has no pattern of its own.
			p.patterned = isPattern(bare)
			return p, err
		},
	})
}

type remover struct {
	client
	path           confine.Path
	recursive, fed bool
	// patterned: the flow's author wrote a pattern.
	patterned bool
}

func (p *remover) Trigger(ctx context.Context, s component.Session) error {
	files := s.Get(1)
	if !p.fed && len(files) == 0 {
		files = append(files, component.NewFlowFile())
	}
	for _, f := range files {
		switch err := p.delete(ctx, s, f); {
		case err == nil:
			s.Transfer(f, "success")
		case !p.fed:
			return err
		default:
			s.Fail(f, p.failure("error.message", err))
		}
	}
	return nil
}

func (p *remover) delete(ctx context.Context, s component.Session, f *component.FlowFile) error {
	text, err := p.path.Eval(f)
	if err != nil {
		return err
	}
	store, at, err := p.resolve(text)
	if err != nil {
		return err
	}
	if at.Path == "/" {
		return fmt.Errorf("%s is a whole store, which is never deleted; check the attributes that Path uses", at)
	}
	remove := func(target objectstore.File) error {
		if target.Dir && !p.recursive {
			err := store.List(ctx, target.Path, false, func(objectstore.File) error {
				return fmt.Errorf("%w: %s is not empty, and Recursive is false", fs.ErrInvalid, target.Path)
			})
			if err != nil {
				return err
			}
		}
		p.set(f, "filename", path.Base(target.Path))
		p.set(f, "path", at.At(path.Dir(target.Path)).String())
		f.Set("hadoop.file.url", at.At(target.Path).String())
		return gone(store.Remove(ctx, target))
	}
	// A listed file that happens to be called "*" must not take its neighbours with it.
	filename, _ := f.Attribute("filename")
	if isPattern(at.Path) && (p.patterned || !strings.HasSuffix(at.Path, "/"+filename)) {
		err = glob(ctx, store, "/", strings.Split(at.Path[1:], "/"), remove)
	} else {
		err = glob(ctx, store, at.Path, nil, remove)
	}
	if err == nil {
		return nil
	}
	if err = fmt.Errorf("deleting %s: %w", at, err); objectstore.Transient(err) {
		return retry(s, err)
	}
	return err
}

// gone takes a missing file for success.
func gone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func isPattern(text string) bool { return strings.ContainsAny(text, "*?[{") }

// glob visits what lies below dir and matches the patterns, one for each level.
func glob(ctx context.Context, store objectstore.Store, dir string, patterns []string, visit func(objectstore.File) error) error {
	for ; len(patterns) > 0 && !isPattern(patterns[0]); patterns = patterns[1:] {
		dir = path.Join(dir, patterns[0])
	}
	if len(patterns) == 0 {
		f, err := store.Stat(ctx, dir)
		if err != nil {
			return gone(err)
		}
		return visit(f)
	}
	return gone(store.List(ctx, dir, false, func(f objectstore.File) error {
		switch ok, err := matches(patterns[0], path.Base(f.Path)); {
		case err != nil:
			return fmt.Errorf("%w: %q is not a pattern", fs.ErrInvalid, patterns[0])
		case ok && len(patterns) == 1:
			return visit(f)
		case ok && f.Dir:
			return glob(ctx, store, f.Path, patterns[1:], visit)
		}
		return nil
	}))
}

// maxBraces bounds the alternatives of a pattern, which multiply.
const maxBraces = 4

// matches is [path.Match] with Hadoop's {a,b} and [!a].
func matches(pattern, name string) (bool, error) {
	open := strings.LastIndexByte(pattern, '{')
	if open < 0 {
		return path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	}
	choices, after, closed := strings.Cut(pattern[open+1:], "}")
	if !closed || strings.Count(pattern, "{") > maxBraces {
		return false, path.ErrBadPattern
	}
	for choice := range strings.SplitSeq(choices, ",") {
		if ok, err := matches(pattern[:open]+choice+after, name); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}
