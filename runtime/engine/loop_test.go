package engine_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestAFullLoopKeepsNewInputOut(t *testing.T) {
	simulate(t, func(r *rig) {
		up := time.Now().Add(10 * time.Minute)
		r.between(transformer(func(c ctx, s session, f *flowFile) error {
			if time.Now().Before(up) {
				return errors.New("the server is down")
			}
			return forward(c, s, f)
		}))
		r.plan.Connections[2].To, r.plan.Connections[2].MaxCount = "p", 10
		r.start(slices.Repeat([]string{"a"}, 1000)...)
		r.pass(9 * time.Minute)
		if n := r.store.Queue("failed").Len(); n > 300 {
			r.Errorf("the loop has swallowed %d FlowFiles, so nothing upstream feels back pressure", n)
		}
		r.pass(2 * time.Minute)
		r.wantLen("out", 1000)
	})
}

func TestAFailureWithNoPenaltyIsNoHotLoop(t *testing.T) {
	simulate(t, func(r *rig) {
		var attempts atomic.Int64
		r.between(transformer(func(c ctx, s session, f *flowFile) error {
			if attempts.Add(1) < 1000 {
				return errors.New("the server is down")
			}
			return forward(c, s, f)
		})).Schedule.Penalty = 0
		r.plan.Connections[2].To = "p"
		r.start("a")
		if r.pass(time.Second); attempts.Load() > 20 {
			r.Errorf("%d attempts in a second", attempts.Load())
		}
	})
}
