package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"millrace.dev/millrace/runtime/component"
)

const (
	defaultTimeout = 5 * time.Minute
	// startTimeout is the least time allowed for importing, installing and onScheduled.
	startTimeout = 15 * time.Minute
)

// A Loader makes definitions of Python classes.
type Loader struct {
	// Packages is the folder under which dependencies are installed, for code that allows it.
	Packages string
	// Inspect is for checking a flow that runs elsewhere. It installs nothing,
	// refuses the code's network connections, and answers whatever this machine
	// lacks with [component.ErrUnchecked]. It is no sandbox.
	Inspect bool
}

// Load is a [component.PythonLoader]. An empty class stands for the only
// processor of a file. With nil keys, the definition takes any dynamic property.
func (l Loader) Load(class string, code *component.Python, keys []string) (*component.Definition, error) {
	prog := &program{Loader: l, class: class, code: code, keys: keys}
	p, described, err := prog.launch(context.Background(), "", slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	p.close()
	prog.class = described.Name
	return described.definition(prog)
}

// A program is a class and all that it takes to start a process for it.
type program struct {
	Loader
	class string
	code  *component.Python
	keys  []string
}

func (prog *program) timeout() time.Duration { return cmp.Or(prog.code.Timeout, defaultTimeout) }

// launch starts a process that holds an instance of the class.
func (prog *program) launch(ctx context.Context, id string, log *slog.Logger) (*process, *class, error) {
	p, err := spawn(prog.code.Files, log)
	if err != nil {
		return nil, nil, prog.explain(err)
	}
	request := loadRequest{
		Op: "load", Path: prog.code.Path, Class: prog.class, Keys: prog.keys, Probe: prog.keys == nil,
		ID: id, LogLevel: leastLevel(log), Offline: prog.Inspect,
	}
	if len(prog.code.Files) > 0 {
		request.Path = p.codeDir()
	}
	if prog.code.Install && !prog.Inspect {
		request.Packages, err = filepath.Abs(prog.Packages)
	}
	var m *message
	if err == nil {
		m, _, err = p.request(&call{ctx: ctx}, max(prog.timeout(), startTimeout), request)
	}
	if err == nil {
		return p, m.Class, nil
	}
	p.close()
	if _, died := errors.AsType[*death](err); died && p.lastLine != "" {
		err = fmt.Errorf("%w, after printing: %s", err, p.lastLine)
	}
	return nil, nil, prog.explain(err)
}

// explain shortens an error from before the first FlowFile to what suits a flow's status.
func (prog *program) explain(err error) error {
	unavailable := errors.Is(err, errNoPython)
	if e, ok := errors.AsType[*exception](err); ok {
		unavailable, err = e.Unavailable, errors.New(e.Summary)
		if e.MissingModule && !prog.Inspect {
			err = fmt.Errorf("%w; install it in the image, or list it in ProcessorDetails.dependencies and set installDependencies (--install-dependencies for try and explain)", err)
		}
	}
	if unavailable && prog.Inspect {
		return fmt.Errorf("%w: %w", component.ErrUnchecked, err)
	}
	return err
}
