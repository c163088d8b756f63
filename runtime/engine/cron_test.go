package engine_test

import (
	"testing"
	"time"
)

func TestAMissedCronFiringIsMadeUpForTheInputThatWaitedForIt(t *testing.T) {
	simulate(t, func(r *rig) {
		r.plan.TimeZone = "UTC"
		r.between(forward).Schedule.Cron = "0 0 * * * ?"
		r.start("a", "b")
		r.pass(119 * time.Minute)
		r.must(r.stop())
		time.Sleep(2 * time.Minute)
		r.start()
		r.wantOut("a", "b")
	})
}
