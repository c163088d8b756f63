package engine

import (
	"context"
	"slices"
	"strconv"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

const (
	// A source that finds nothing rests for firstRest, doubling up to lastRest.
	firstRest, lastRest = 5 * time.Millisecond, 250 * time.Millisecond
	// Schedules at least this slow remember their last firing across restarts.
	rememberedPeriod = time.Minute
	// A CRON firing that was missed no longer ago than this, as in a roll, is made up.
	missedFiring = 10 * time.Minute
	// Input that comes this long after a CRON firing waits for the next.
	lateFiring = time.Second

	scheduleOwner = "schedule"
)

// A task is one goroutine's share of a node.
type task struct {
	*node
	// The task begins nothing once scheduling ends, and is interrupted once working does.
	scheduling, working context.Context

	session session
	timer   *time.Timer
	// next is when the schedule allows the next trigger, in Unix milliseconds.
	next  int64
	rest  time.Duration
	batch int
}

func (n *node) runTask(scheduling, working context.Context) {
	if !n.await(scheduling) || n.isSource() && !n.engine.awaitAdmission() {
		return
	}
	if n.definition != nil && n.definition.Watchful {
		n.wakeAt.Store(1)
	}
	t := newTask(n)
	t.scheduling, t.working = scheduling, working
	t.next = t.firstFiring(time.Now())
	for t.awaitWork() {
		t.fire()
		t.keepPace()
	}
	t.finish()
}

func newTask(n *node) *task {
	return &task{node: n, scheduling: n.engine.scheduling, working: n.engine.working, timer: time.NewTimer(0), batch: 1}
}

// awaitWork sleeps until the node should be triggered, or reports that it is to stop.
func (t *task) awaitWork() bool {
	stop := t.scheduling
	for stop.Err() == nil {
		if t.backPressured() {
			t.awaitRoom()
			continue
		}
		now := time.Now().UnixMilli()
		due := t.due(now)
		if due <= now {
			return true
		}
		wake := t.wake
		if t.next > now {
			// Leave the call for a task that can answer it, and pass on any just taken.
			wake, due = nil, t.next
			signal(t.wake)
		}
		t.timer.Reset(time.Duration(min(due-now, time.Hour.Milliseconds())) * time.Millisecond)
		select {
		case <-wake:
		case <-t.timer.C:
		case <-stop.Done():
		}
	}
	return false
}

func (t *task) awaitRoom() {
	t.blocked.Add(1)
	defer t.blocked.Add(-1)
	// Looking again, once counted, catches room that was made in between.
	if t.backPressured() {
		select {
		case <-t.wake:
		case <-t.scheduling.Done():
		}
	}
}

// due returns when the next trigger is, unless something wakes the task sooner.
func (t *task) due(now int64) int64 {
	due := t.inputDue()
	if t.isSource() && !t.isSpent() || t.flushing.Load() {
		due = 0
	}
	if at := t.wakeAt.Load(); at != 0 {
		due = min(due, at)
	}
	if t.isSource() && due <= now && t.inputDue() > now && t.engine.Store.Full() {
		due = now + lastRest.Milliseconds()
	}
	if t.valve != nil && due <= now && !t.valve.isOpen(t.node) {
		due = now + valveCheck.Milliseconds()
	}
	return max(due, t.next, t.restUntil.Load())
}

// fire triggers the node and works out when it may run again.
func (t *task) fire() {
	now := time.Now()
	if t.followsCron() && !t.isSource() && now.UnixMilli()-t.next > lateFiring.Milliseconds() {
		// The firing passed with nothing to do, so what came since waits for the next.
		t.next = t.firingAfter(now)
		return
	}
	if t.concurrency() > 1 {
		signal(t.wake) // there may be work for another task too
	}
	moves := t.engine.moves.Load()
	work := t.work
	if t.flushing.Load() {
		work = t.flush
	}
	var outcome outcome
	if t.valve != nil {
		outcome = t.valve.pass(t)
	} else {
		outcome = t.trigger(work)
	}

	now = time.Now()
	if t.next = t.firingAfter(now); outcome.unfinished {
		t.next = 0
	}
	if outcome.progressed {
		t.rest = 0
	} else {
		t.rest = min(max(2*t.rest, firstRest), lastRest)
	}
	// A node that leaves its input waiting is rested like a source that finds nothing.
	if !outcome.progressed && (t.isSource() || !outcome.setAside && t.inputDue() == 0) {
		t.next = max(t.next, now.Add(t.rest).UnixMilli())
	}
	if t.hurried() && t.isSource() && (!outcome.moved && !outcome.unfinished || t.repeats && t.wakeAt.Load() == 0) {
		t.next = 0
		t.restUntil.Store(0)
		t.dryAt.Store(moves + 1)
	}
}

// hurried reports whether the schedule is set aside, because the flow is to run until idle.
func (t *task) hurried() bool { return t.engine.untilIdle && (t.isSource() || t.cron != nil) }

func (t *task) followsCron() bool { return t.cron != nil && !t.hurried() }

// paced reports whether the schedule limits how much the node does.
func (t *task) paced() bool { return !t.hurried() && (t.cron != nil || t.plan.Schedule.Period > 0) }

func (t *task) firingAfter(last time.Time) int64 {
	switch {
	case !t.paced():
		return 0
	case t.cron == nil:
		return last.Add(t.plan.Schedule.Period).UnixMilli()
	}
	if next, ok := t.cron(last); ok {
		return next.UnixMilli()
	}
	return store.Never
}

func (t *task) firstFiring(now time.Time) (next int64) {
	text, _ := t.engine.Store.State(t.firingOwner(), t.ID)
	millis, err := strconv.ParseInt(text, 10, 64)
	last := time.UnixMilli(min(millis, now.UnixMilli()))
	switch {
	case err != nil && t.cron == nil:
		return 0
	case err != nil:
		last = now
	case t.cron != nil && now.Sub(last) > missedFiring:
		last = now.Add(-missedFiring)
	}
	if next = t.firingAfter(last); next != store.Never && next > now.Add(time.Second).UnixMilli() {
		t.Log.Info("Waiting for its schedule", "next", time.UnixMilli(next))
	}
	waited := func(c *connection) bool { return c.queue.Any(func(e *store.Entry) bool { return e.Queued <= next }) }
	if t.followsCron() && slices.ContainsFunc(t.in, waited) {
		return max(next, now.UnixMilli()) // or a missed firing would pass for one that had nothing to do
	}
	return next
}

func (t *task) firingOwner() string {
	if t.firing != nil {
		return t.firing.owner
	}
	return scheduleOwner
}

// recordFiring commits the time of a slow schedule's firing with its work.
func (t *task) recordFiring(s *session) {
	if t.paced() && (t.cron != nil || t.plan.Schedule.Period >= rememberedPeriod) {
		s.changes = append(s.changes, store.StateChange{
			Owner: t.firingOwner(), Change: component.Change{Key: t.ID, Value: strconv.FormatInt(s.now, 10)},
		})
	}
}
