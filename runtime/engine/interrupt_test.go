package engine_test

import "testing"

func TestWhatAProcessorFailsAsItIsInterruptedStaysQueued(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(processor(func(c ctx, s session) error {
			files := s.Get(1)
			<-c.Done()
			s.Transfer(files[0], "failure")
			return nil
		}))
		r.start("a")
		r.must(r.stop())
		r.must(r.open())
		r.wantLen("failed", 0)
		r.wantLen("in", 1)
	})
}
