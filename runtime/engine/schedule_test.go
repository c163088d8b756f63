package engine_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// ticker is a source of FlowFiles that hold the time.
var ticker = processor(func(_ ctx, s session) error {
	s.Transfer(newFile(time.Now().UTC().Format("02 15:04:05")), "success")
	return nil
})

func (r *rig) wantOut(want ...string) {
	r.Helper()
	r.wantIn("out", want...)
}

func (r *rig) wantIn(queue string, want ...string) {
	r.Helper()
	if _, got := r.take(queue); !slices.Equal(got, want) {
		r.Errorf("%s = %q, want %q\n%s", queue, got, want, r.logged())
	}
}

func TestAnUnfinishedRunDoesNotWaitForTheSchedule(t *testing.T) {
	simulate(t, func(r *rig) {
		triggers := 0
		n, _ := r.add("p", processor(func(c ctx, s session) error {
			if triggers++; triggers < 3 {
				s.Continue()
			}
			return ticker(c, s)
		}))
		n.Schedule.Period = time.Hour
		r.connect("out", "p", "success", "end")
		r.start()
		r.pass(90 * time.Minute)
		r.wantOut("01 00:00:00", "01 00:00:00", "01 00:00:00", "01 01:00:00")
	})
}

// The simulated clock starts at midnight UTC on the first of the month.
func TestSchedulesRememberTheirLastFiring(t *testing.T) {
	for name, test := range map[string]struct {
		schedule flow.Schedule
		want     []string
	}{
		"timer": {flow.Schedule{Period: 24 * time.Hour}, []string{"01 00:00:00", "02 00:00:00", "03 00:00:00"}},
		// The second firing falls while the worker is down for a roll.
		"cron": {flow.Schedule{Cron: "0  30 2 * * ?"}, []string{"01 01:30:00", "02 01:31:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(r *rig) {
				r.plan.TimeZone = "Europe/Paris"
				n, _ := r.add("p", ticker)
				n.Schedule = test.schedule
				r.connect("out", "p", "success", "end")
				r.start()
				r.pass(25*time.Hour + 29*time.Minute)
				r.must(r.stop())
				time.Sleep(2 * time.Minute)
				r.start()
				r.pass(23 * time.Hour)
				r.wantOut(test.want...)
			})
		})
	}
}

func TestAStopIsNoFiring(t *testing.T) {
	simulate(t, func(r *rig) {
		n, _ := r.add("p", buffering{ticker})
		n.Schedule.Period = 24 * time.Hour
		r.connect("out", "p", "success", "end")
		r.start()
		r.pass(20 * time.Hour)
		r.must(r.stop())
		r.start()
		r.pass(5 * time.Hour)
		r.wantOut("01 00:00:00", "last", "02 00:00:00")
	})
}

func TestAScheduleThrottlesAProcessorWithInput(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(forward).Schedule.Period = time.Second
		r.start("a", "b", "c", "d", "e")
		r.pass(2500 * time.Millisecond)
		r.wantOut("a", "b", "c")
	})
}

func TestBackPressureStopsASourceUntilThereIsRoom(t *testing.T) {
	simulate(t, func(r *rig) {
		var taken atomic.Int64
		r.add("source", ticker)
		n, _ := r.add("slow", transformer(func(_ ctx, s session, f *flowFile) error {
			taken.Add(1)
			s.Remove(f)
			return nil
		}))
		n.Schedule.Period = time.Second
		r.connect("q", "source", "success", "slow").MaxCount = 5
		r.start()
		r.pass(100 * time.Second)
		if r.wantLen("q", 5); taken.Load() != 101 {
			r.Errorf("%d taken", taken.Load())
		}
	})
}

func TestConcurrentTasksShareSlowWork(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(transformer(func(c ctx, s session, f *flowFile) error {
			time.Sleep(time.Second)
			return forward(c, s, f)
		})).Schedule.Concurrency = 4
		r.start(slices.Repeat([]string{"a"}, 40)...)
		r.pass(10*time.Second + time.Millisecond)
		r.wantLen("out", 40)
	})
}

func TestAnIdleProcessorIsNeverTriggered(t *testing.T) {
	simulate(t, func(r *rig) {
		triggers := 0
		r.between(processor(func(_ ctx, s session) error {
			triggers++
			for _, f := range s.Get(10) {
				s.Remove(f)
				s.WakeAt(time.Now().Add(time.Minute))
			}
			return nil
		}))
		r.start("a")
		if r.pass(time.Hour); triggers != 2 {
			r.Errorf("%d triggers, want one for the FlowFile and one that it asked for", triggers)
		}
	})
}

func TestPrioritizers(t *testing.T) {
	for prioritizer, want := range map[flow.Prioritizer]string{
		flow.FirstInFirstOut:   "b 10 a 9",
		flow.OldestFirst:       "b 10 a 9",
		flow.NewestFirst:       "9 a 10 b",
		flow.PriorityAttribute: "9 10 a b",
	} {
		simulate(t, func(r *rig) {
			r.between(forward)
			r.plan.Connections[0].Prioritizers = []flow.Prioritizer{prioritizer}
			r.must(r.open())
			for _, text := range []string{"b", "10", "a", "9"} {
				r.put("in", text)
				time.Sleep(time.Second)
			}
			r.run()
			r.pass(0)
			r.wantOut(strings.Fields(want)...)
		})
	}
}

func TestFlowFilesExpireEvenAtADeadEnd(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(forward)
		r.plan.Connections[1].Expiration = time.Minute
		r.start("a")
		r.pass(59 * time.Second)
		r.wantLen("out", 1)
		r.pass(3 * time.Second)
		r.wantLen("out", 0)
		r.must(r.stop())
		r.start()
		r.wantLen("out", 0)
	})
}

func TestUntilIdleDrainsSourcesAndFlushesBinsInOrder(t *testing.T) {
	simulate(t, func(r *rig) {
		left := []string{"a", "b", "c", "d"}
		// The bins are listed downstream first.
		for _, id := range []string{"second", "first"} {
			_, d := r.add(id, &bin{})
			d.Serial = true
		}
		n, _ := r.add("source", processor(func(_ ctx, s session) error {
			if len(left) > 0 {
				s.Transfer(newFile(left[0]), "success")
				left = left[1:]
			}
			return nil
		}))
		n.Schedule.Period = time.Hour
		_, d := r.add("endless", ticker)
		d.Repeats = component.Always
		r.connect("1", "source", "success", "first")
		r.connect("2", "first", "success", "second")
		r.connect("out", "second", "success", "end")
		r.connect("ticks", "endless", "success", "end")
		r.must(r.open())
		r.must(r.engine.RunUntilIdle(r.Context()))
		r.wantOut("abcd")
		r.wantLen("ticks", 1)
	})
}
