package engine_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

func TestAFailureUndoesOnlyItsOwnFlowFile(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(transformer(func(_ ctx, s session, f *flowFile) error {
			text := contentOf(f)
			s.State(component.Local).Set(text, "seen")
			s.Transfer(f.Clone(), "success")
			f.Set("changed", "yes")
			if s.Remove(f); text == "bad" {
				return &component.Failure{Err: errors.New("no good"), Attributes: map[string]string{"why": "no good"}}
			}
			return nil
		}))
		r.start("a", "b", "bad", "c")

		_, out := r.take("out")
		failed, _ := r.take("failed")
		_, changed := failed[0].Attribute("changed")
		why, _ := failed[0].Attribute("why")
		if !slices.Equal(out, []string{"a", "b", "c"}) || changed || why != "no good" {
			r.Errorf("out = %q; the failed one has changed=%v, why=%q", out, changed, why)
		}
		if state := r.store.AllState("local/p"); len(state) != 3 || state["bad"] != "" {
			r.Errorf("state = %v", state)
		}
	})
}

func TestAFaultOfTheWorkerNeverLeadsToFailure(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	for name, fault := range map[string]func(r *rig, s session, f *flowFile) error{
		"retry":     func(*rig, session, *flowFile) error { return component.Retry(errors.New("later")) },
		"panic":     func(*rig, session, *flowFile) error { panic("bug") },
		"unsettled": func(*rig, session, *flowFile) error { return nil },
		"a read that the processor calls bad data": func(r *rig, _ session, f *flowFile) error {
			flip := func(data []byte) { data[0] ^= 1 }
			r.fs.Edit("1.blob", flip)
			defer r.fs.Edit("1.blob", flip)
			_, err := f.Content.Bytes()
			return fmt.Errorf("not JSON: %s", err.Error())
		},
		"a write that the processor ignores": func(r *rig, s session, f *flowFile) error {
			f.Content, _ = component.Write(s, func(w io.Writer) error {
				_, err := w.Write(make([]byte, r.fs.Capacity))
				return err
			})
			s.Transfer(f, "success")
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(r *rig) {
				r.fs.Capacity = 4 << 20
				attempts := 0
				r.between(transformer(func(c ctx, s session, f *flowFile) error {
					if attempts++; attempts == 1 {
						return fault(r, s, f)
					}
					return forward(c, s, f)
				}))
				r.start(large)
				r.pass(penalty - time.Second)
				r.wantLen("in", 1)
				r.pass(2 * time.Second)
				r.wantLen("failed", 0)
				if _, out := r.take("out"); !slices.Equal(out, []string{large}) {
					r.Errorf("%d FlowFiles came out\n%s", len(out), r.logged())
				}
			})
		})
	}
}

func TestARollbackReturnsInputsAndDiscardsTheRest(t *testing.T) {
	simulate(t, func(r *rig) {
		undone, acknowledged := false, false
		r.between(processor(func(_ ctx, s session) error {
			for _, f := range s.Get(10) {
				f.Set("changed", "yes")
				s.Transfer(f, "success")
			}
			s.State(component.Local).Set("k", "v")
			s.AfterRollback(func() { undone = true })
			s.AfterSync(func(ctx) error { acknowledged = true; return nil })
			return errors.New("the sink is down")
		}))
		r.start("a", "b")
		r.wantLen("out", 0)
		files, in := r.take("in")
		_, changed := files[0].Attribute("changed")
		if !slices.Equal(in, []string{"a", "b"}) || changed || !undone || acknowledged || len(r.store.AllState("local/p")) > 0 {
			r.Errorf("in = %q, changed = %v, undone = %v, acknowledged = %v", in, changed, undone, acknowledged)
		}
	})
}

func TestEachConnectionOfARelationshipGetsItsOwnFlowFile(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(forward)
		r.connect("copy", "p", "success", "funnel")
		r.connect("beyond", "funnel", "", "end")
		r.start("a")
		first, _ := r.take("out")
		second, contents := r.take("beyond")
		if contents[0] != "a" || first[0].ID == second[0].ID {
			r.Errorf("got %q, with ids %v and %v", contents, first[0].ID, second[0].ID)
		}
	})
}

func TestRetriesBackOffAndThenGiveUp(t *testing.T) {
	for _, yield := range []bool{false, true} {
		simulate(t, func(r *rig) {
			began := time.Now()
			var at []time.Duration
			n := r.between(transformer(func(_ ctx, s session, f *flowFile) error {
				at = append(at, time.Since(began))
				s.Transfer(f.Clone(), "success")
				s.Transfer(f, "failure")
				return nil
			}))
			n.Schedule.Yield = penalty
			n.Retry = flow.Retry{Relationships: []string{"failure"}, Count: 3, Yield: yield, MaxBackoff: 100 * time.Second}
			r.start("a")
			r.pass(time.Hour)
			r.wantLen("out", 1)
			r.wantLen("failed", 1)
			if want := []time.Duration{0, 30 * time.Second, 90 * time.Second, 190 * time.Second}; !slices.Equal(at, want) {
				r.Errorf("yield %v: attempts at %v, want %v", yield, at, want)
			}
		})
	}
}

func TestAFailureThatLoopsBackWaits(t *testing.T) {
	simulate(t, func(r *rig) {
		attempts := 0
		r.add("p", transformer(func(ctx, session, *flowFile) error { attempts++; return errors.New("no") }))
		r.connect("in", "feed", "", "p")
		r.connect("loop", "p", "failure", "p")
		r.start("a")
		if r.pass(2*penalty + time.Second); attempts != 3 {
			r.Errorf("%d attempts", attempts)
		}
	})
}

func split(pieces int) transformer {
	return func(_ ctx, s session, f *flowFile) error {
		for i := range pieces {
			piece := f.Child()
			piece.Content = component.ContentOf([]byte(strconv.Itoa(i)))
			s.Transfer(piece, "success")
			if err := s.Publish(); err != nil {
				return err
			}
		}
		s.Remove(f)
		return nil
	}
}

func TestALongSplitKeepsPaceWithItsTaker(t *testing.T) {
	simulate(t, func(r *rig) {
		var deepest int64
		next := 0
		r.add("split", split(20_000))
		r.add("take", transformer(func(_ ctx, s session, f *flowFile) error {
			deepest = max(deepest, r.store.Queue("pieces").Len())
			if contentOf(f) == strconv.Itoa(next) {
				next++
			}
			time.Sleep(time.Microsecond)
			s.Remove(f)
			return nil
		}))
		r.connect("in", "feed", "", "split")
		r.connect("pieces", "split", "success", "take")
		r.start("a")
		if r.pass(time.Minute); next != 20_000 || deepest > 3000 {
			r.Errorf("%d pieces came in order, from a queue up to %d deep", next, deepest)
		}
	})
}

func TestALongSplitFinishesWhenNothingTakes(t *testing.T) {
	simulate(t, func(r *rig) {
		r.add("split", split(5000))
		r.add("stuck", processor(func(ctx, session) error { return nil }))
		r.connect("in", "feed", "", "split")
		r.connect("pieces", "split", "success", "stuck").MaxCount = 10
		r.start("a")
		r.pass(5 * time.Second)
		r.wantLen("pieces", 5000)
	})
}

// A bin holds FlowFiles until it has three, and fails when asked to.
type bin struct {
	files []*flowFile
	fail  bool
}

func (b *bin) Reset() { b.files = nil }

func (b *bin) Trigger(c ctx, s session) error {
	for _, f := range s.Get(1) {
		s.Hold(f)
		b.files = append(b.files, f)
	}
	if len(b.files) < 3 {
		return nil
	}
	return b.Flush(c, s)
}

func (b *bin) Flush(_ ctx, s session) error {
	if b.fail {
		b.fail = false
		return errors.New("no room")
	}
	merged := ""
	for _, f := range b.files {
		merged += contentOf(f)
		s.Remove(f)
	}
	s.Transfer(newFile(merged), "success")
	b.Reset()
	return nil
}

func TestHeldFlowFilesSurviveARollbackAndARestart(t *testing.T) {
	simulate(t, func(r *rig) {
		b := &bin{fail: true}
		r.between(b)
		r.definitions[0].Serial = true
		r.start("a", "b", "c", "d")
		r.pass(2 * penalty)
		r.wantLen("in", 0)
		r.must(r.stop())

		b.Reset()
		r.start("e", "f")
		_, out := r.take("out")
		all := strings.Split(strings.Join(out, ""), "")
		if slices.Sort(all); strings.Join(all, "") != "abcdef" {
			r.Errorf("out = %q", out)
		}
	})
}

func TestSensitiveValuesStayOutOfLogsAndAttributes(t *testing.T) {
	simulate(t, func(r *rig) {
		n := r.between(transformer(func(ctx, session, *flowFile) error {
			err := errors.New("cannot log in with hunter22")
			return &component.Failure{Err: err, Attributes: map[string]string{"why": err.Error()}}
		}))
		n.Properties["Password"] = component.Value{Text: "hunter22", Sensitive: true}
		r.start(slices.Repeat([]string{"a"}, 100)...)
		failed, _ := r.take("failed")
		why, _ := failed[0].Attribute("why")
		if strings.Contains(why+r.logged(), "hunter2") || strings.Count(r.logged(), "cannot log in with "+component.Mask) != 10 {
			r.Errorf("why = %q, and the log is\n%s", why, r.logged())
		}
	})
}
