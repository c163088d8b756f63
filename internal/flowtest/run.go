package flowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/trial"
)

// Options say which cases run, and on what.
type Options struct {
	Registry *component.Registry
	// Only, if set, picks cases by name.
	Only *regexp.Regexp
	// Timeout limits each case.
	Timeout time.Duration
}

// A Result is the outcome of one case, or of a file that could not be read.
type Result struct {
	File, Name string
	Line       int
	Took       time.Duration
	// Err is nil for a pass. Broken says that the case could not be run at all.
	Err    error
	Broken bool
	// Log is what the flow logged, and where it left FlowFiles.
	Log string
}

// Run runs the cases of a file, in turn. Like a worker, it sets the process's time zone to the flow's.
func Run(ctx context.Context, path string, options Options) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		suites, err := read(path)
		if err != nil {
			yield(Result{File: path, Name: "the file", Err: err, Broken: true})
			return
		}
		for _, s := range suites {
			cases := slices.DeleteFunc(s.Tests, func(c testCase) bool { return options.Only != nil && !options.Only.MatchString(c.Name) })
			if len(cases) == 0 {
				continue
			}
			subject, err := s.flow(ctx)
			if err != nil {
				yield(Result{File: path, Name: "the flow", Line: s.Line, Err: err, Broken: true})
				return
			}
			for _, c := range cases {
				result, began := Result{File: path, Name: c.Name, Line: c.Line, Broken: true}, time.Now()
				result.Err = s.run(ctx, subject, &c, options, &result)
				result.Took = time.Since(began)
				if !yield(result) {
					return
				}
			}
		}
	}
}

func (s *suite) run(ctx context.Context, subject manifest.Flow, c *testCase, options Options, result *Result) error {
	filesDir, err := os.MkdirTemp("", "millrace-files-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(filesDir)
	compiled, err := s.compile(ctx, subject, c, options.Registry, filesDir)
	if err != nil {
		return err
	}

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	plan := *compiled.Plan
	plan.Nodes, plan.Connections = slices.Clone(plan.Nodes), slices.Clone(plan.Connections)
	r := &rig{suite: s, registry: options.Registry, plan: &plan, abort: abort}
	mistakes := r.build(c)
	// A flow that did not compile may be the cause of what seems a mistake of the test's.
	if err := r.blocking(compiled.Plan, compiled.Problems); err != nil {
		return errors.Join(s.errorf(c.Line, "the flow is not valid:\n%w", err), mistakes)
	}
	patterns := make([][]pattern, len(c.Expect))
	for i, e := range c.Expect {
		patterns[i], err = s.patterns(e)
		mistakes = errors.Join(mistakes, err)
	}
	if mistakes != nil {
		return mistakes
	}

	result.Broken = false
	var log strings.Builder
	defer func() { result.Log = log.String() }()
	ctx, cancel := context.WithTimeoutCause(ctx, options.Timeout,
		fmt.Errorf("the flow was still busy after %v; look for a loop, or raise --timeout", options.Timeout))
	defer cancel()
	left, err := trial.RunFlow(ctx, options.Registry, &plan, r.queues, slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{ReplaceAttr: dropTime})))
	if err != nil {
		return err
	}
	noteLeftovers(&log, compiled.Plan, left)
	var failures []error
	for i, e := range c.Expect {
		var files []trial.File
		for _, id := range r.taps[i] {
			files = append(files, left[id]...)
		}
		failures = append(failures, s.compare(e, patterns[i], files, engine.Masker(compiled.Plan)))
	}
	return errors.Join(failures...)
}

func (s *suite) compile(ctx context.Context, subject manifest.Flow, c *testCase, registry *component.Registry, filesDir string) (*manifest.Compiled, error) {
	parameters := map[string]string{}
	maps.Copy(parameters, s.Parameters)
	maps.Copy(parameters, c.Parameters)
	resolution, err := manifest.Resolve(ctx, subject.Getter, subject.Definition, manifest.Options{FilesDir: filesDir, Parameters: parameters})
	if err != nil {
		return nil, err
	}
	// As on a cluster, so that a test gives the same result everywhere.
	resolution.Spec.TimeZone = cmp.Or(resolution.Spec.TimeZone, "UTC")
	if zone, err := time.LoadLocation(resolution.Spec.TimeZone); err == nil && zone.String() != time.Local.String() {
		time.Local = zone
	}
	compiled := resolution.Compile(registry)
	if compiled.Plan == nil {
		return nil, s.errorf(s.Line, "the flow is not valid:\n%w", compiled.Problems.Err())
	}
	return compiled, compiled.WriteFiles(filesDir)
}

func dropTime(groups []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey && len(groups) == 0 {
		return slog.Attr{}
	}
	return a
}

func noteLeftovers(log *strings.Builder, plan *flow.Plan, left trial.Queues) {
	for _, c := range plan.Connections {
		if count := len(left[c.ID]); count > 0 {
			fmt.Fprintf(log, "%d left in the queue %q\n", count, c.Name)
		}
	}
}
