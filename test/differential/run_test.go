//go:build differential

package differential

import (
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/builtin"
	"millrace.dev/millrace/runtime/trial"
)

// placed returns the values with dir for {dir}.
func placed(p props, dir string) props {
	p = maps.Clone(p)
	for key, value := range p {
		p[key] = strings.ReplaceAll(value, "{dir}", dir)
	}
	return p
}

// subject returns the case's settings, with dir for {dir}.
func (c *Case) subject(dir string) trial.Subject {
	s := trial.Subject{Type: c.Type, Properties: placed(c.Properties, dir), Annotation: c.Annotation, Services: services{}}
	for id, service := range c.Services {
		service.Properties = placed(service.Properties, dir)
		s.Services[id] = service
	}
	return s
}

// A side answers one step of a case. With resume, it goes on from the step before.
type side func(s trial.Subject, inputs []file, resume bool) answer

// run sends the case through both sides.
func (c *Case) run(t *testing.T, timed bool) (theirs, ours answer) {
	dir := "{dir}"
	if c.Files != nil {
		dir = filepath.Join(t.TempDir(), "files")
	}
	// The JVM repeats a timed run by itself, unless something has to be set up for each.
	repeats := timed && c.Files == nil && c.Before == nil
	theirRounds, ourRounds := 1, 1
	if timed {
		ourRounds = 3
	}
	if timed && !repeats {
		theirRounds = 6
	}
	theirs = fastest(theirRounds, func() answer {
		return c.play(t, dir, func(s trial.Subject, inputs []file, resume bool) answer {
			return nifi.run(t, s, inputs, repeats, resume)
		})
	})
	ours = fastest(ourRounds, func() answer {
		m := millrace{t: t, timed: timed}
		defer m.close()
		return c.play(t, dir, m.run)
	})
	return theirs, ours
}

func fastest(rounds int, run func() answer) answer {
	best := run()
	for range rounds - 1 {
		if a := run(); a.cpu < best.cpu {
			best = a
		}
	}
	return best
}

// play takes one side through the case's steps. It returns the last answer, with
// the outputs of the others and the files that are left in dir.
func (c *Case) play(t *testing.T, dir string, run side) (a answer) {
	outputs := trial.Outputs{}
	for i, step := range append(slices.Clone(c.Before), *c) {
		if step.Services = c.Services; step.Type == "" {
			step.Type, step.Properties = c.Type, c.Properties
		}
		if c.Files != nil {
			writeFiles(t, dir, step.Files, longAgo.AddDate(0, 0, i))
			step.Inputs = times(len(step.Inputs), func(i int) file {
				return file{Attributes: placed(step.Inputs[i].Attributes, dir), Content: step.Inputs[i].Content}
			})
		}
		if a = run(step.subject(dir), step.Inputs, i > 0); a.invalid {
			break
		}
		for relationship, files := range a.outputs {
			if i < len(c.Before) {
				relationship = fmt.Sprintf("(before %d) %s", i, relationship)
			}
			outputs[relationship] = files
		}
	}
	if a.outputs = outputs; c.Files != nil {
		outputs["(files)"] = readFiles(t, dir)
		// Deleting them now would slow the next run, since ext4 steps over the inodes that were just freed.
		must(t, os.Rename(dir, filepath.Join(t.TempDir(), "left")))
	}
	return a
}

// longAgo is when a case's first file was modified.
var longAgo = time.Date(2020, 2, 29, 12, 0, 0, 0, time.UTC)

// writeFiles dates the files a second apart, in the order of their names.
func writeFiles(t *testing.T, dir string, files map[string]string, at time.Time) {
	must(t, os.MkdirAll(dir, 0o755))
	for _, name := range sortedKeys(files) {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(files[name]), 0o644))
		must(t, os.Chtimes(path, at, at))
		at = at.Add(time.Second)
	}
}

// readFiles describes what is in dir, with the times that are not just those of writing.
func readFiles(t *testing.T, dir string) (files []file) {
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		must(t, err)
		f := file{Attributes: props{"name": name, "mode": info.Mode().String()}}
		if time.Since(info.ModTime()).Abs() > 24*time.Hour {
			f.Attributes["modified"] = info.ModTime().String()
		}
		if !entry.IsDir() {
			content, err := os.ReadFile(filepath.Join(dir, name))
			must(t, err)
			f.Content = string(content)
		}
		files = append(files, f)
		return nil
	}))
	return files
}

// millrace is our side of one case.
type millrace struct {
	t     *testing.T
	timed bool
	trial *trial.Trial
	log   strings.Builder
}

func (m *millrace) run(subject trial.Subject, inputs []file, resume bool) (a answer) {
	var err error
	if resume {
		err = m.trial.Replace(m.t.Context(), subject, len(inputs) > 0)
	} else {
		logger := slog.New(slog.NewTextHandler(&m.log, &slog.HandlerOptions{Level: slog.LevelWarn}))
		m.trial, err = trial.Start(m.t.Context(), builtin.Registry(), subject, len(inputs) > 0, logger)
	}
	if err != nil {
		return answer{invalid: true, log: err.Error()}
	}
	must(m.t, m.trial.Enqueue(inputs...))
	if m.timed {
		a.cpu = cpuTime(m.t, func() { _ = m.trial.Settle() })
	} else {
		_ = m.trial.Settle() // the error is in the log
	}
	a.outputs, err = m.trial.Collect()
	must(m.t, err)
	a.pending, a.log = m.trial.Pending(), m.log.String()
	return a
}

func (m *millrace) close() {
	if m.trial != nil {
		must(m.t, m.trial.Close())
	}
}
