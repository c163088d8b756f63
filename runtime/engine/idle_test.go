package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/file"
)

// untilIdle runs the flow on the given contents of the queue in, and stops it.
func (r *rig) untilIdle(contents ...string) error {
	r.Helper()
	r.must(r.open())
	r.put("in", contents...)
	patience, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	err := r.engine.RunUntilIdle(patience)
	if patience.Err() != nil {
		r.Error("the run did not end")
	}
	r.must(r.stop())
	return err
}

func TestUntilIdleFailsOnWhatIsStuckOnErrors(t *testing.T) {
	down := errors.New("the server is down")
	for name, implementation := range map[string]any{
		"retry":         transformer(func(ctx, session, *flowFile) error { return component.Retry(down) }),
		"failure loop":  transformer(func(ctx, session, *flowFile) error { return down }),
		"rollback":      processor(func(_ ctx, s session) error { s.Get(1); return down }),
		"before taking": processor(func(ctx, session) error { return down }),
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(r *rig) {
				r.between(implementation)
				r.plan.Connections[2].To = "p"
				err := r.untilIdle("a", "b")
				if err == nil || !strings.Contains(err.Error(), "p (p) is stuck with 2 queued") || !strings.Contains(err.Error(), down.Error()) {
					r.Errorf("got %v", err)
				}
			})
		})
	}
}

func TestUntilIdleSucceedsWithWhatOnlyWaits(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(transformer(func(c ctx, s session, f *flowFile) error {
			switch contentOf(f) {
			case "bad":
				return errors.New("it is malformed")
			case "early":
				f.Penalized = true
				s.Requeue(f)
				return nil
			}
			return forward(c, s, f)
		}))
		r.must(r.untilIdle("good", "bad", "early"))
	})
}

func TestUntilIdleTriesWhatAnEarlierRunLeftStuck(t *testing.T) {
	for _, pause := range []time.Duration{time.Second, time.Hour} {
		simulate(t, func(r *rig) {
			fault := errors.New("the server is down")
			r.between(transformer(func(c ctx, s session, f *flowFile) error {
				if fault != nil {
					return component.Retry(fault)
				}
				return forward(c, s, f)
			}))
			_ = r.untilIdle("a")
			time.Sleep(pause)
			fault = nil
			began := time.Now()
			if r.must(r.untilIdle()); time.Since(began) > time.Second {
				r.Errorf("it took %v", time.Since(began))
			}
			r.wantOut("a")
		})
	}
}

func TestUntilIdleFailsIfItIsInterrupted(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(forward).Schedule.Period = time.Hour
		r.must(r.open())
		r.put("in", "a", "b")
		brief, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		if err := r.engine.RunUntilIdle(brief); err == nil {
			r.Error("an unfinished run passed for a finished one")
		}
	})
}

func TestUntilIdlePassesMoreDataThanTheVolumeHolds(t *testing.T) {
	simulate(t, func(r *rig) {
		r.fs.Capacity = 8 << 20
		left := 40
		r.add("source", processor(func(_ ctx, s session) error {
			if left > 0 {
				s.Transfer(newFile(strings.Repeat("x", 1<<20)), "success")
				s.AfterSync(func(ctx) error { left--; return nil })
			}
			return nil
		}))
		sink, _ := r.add("sink", forward)
		sink.Schedule.Period = 10 * time.Millisecond
		r.connect("q", "source", "success", "sink")
		if r.must(r.untilIdle()); left > 0 {
			r.Errorf("%d were not taken in", left)
		}
	})
}

func TestUntilIdleComesBackToAFileThatThereWasNoRoomFor(t *testing.T) {
	dir := t.TempDir()
	simulate(t, func(r *rig) {
		r.fs.Capacity = 16 << 20
		for i := range 30 {
			r.must(os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), make([]byte, 1<<20), 0o600))
		}
		r.addType("source", file.GetFile, map[string]string{"Input Directory": dir})
		r.add("sink", forward)
		r.connect("q", "source", "success", "sink")
		r.must(r.untilIdle())
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			r.Errorf("%v are left: %v", left, err)
		}
	})
}
