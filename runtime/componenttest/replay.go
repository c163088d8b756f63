package componenttest

import (
	"context"

	"millrace.dev/millrace/runtime/component"
)

// Replaying returns a processor's definition changed so that every FlowFile is
// handled twice, as after a crash: by one instance whose session is lost, and
// then by another. What the first did outside its session stands.
func Replaying(d *component.Definition) *component.Definition {
	changed := *d
	changed.NewProcessor = func(c *component.Config) (component.Processor, error) {
		crashing, err := d.NewProcessor(c)
		if err != nil {
			return nil, err
		}
		restarted, err := d.NewProcessor(c)
		return replaying{crashing, restarted}, err
	}
	return &changed
}

type replaying struct{ crashing, restarted component.Processor }

func (r replaying) Trigger(ctx context.Context, s component.Session) error {
	lost := &lostSession{Session: s}
	if err := r.crashing.Trigger(ctx, lost); err != nil {
		return err
	}
	return r.restarted.Trigger(ctx, replaySession{s, lost.taken})
}

// A lostSession hands out copies of its inputs, and forgets what is done with them.
type lostSession struct {
	component.Session
	taken []*component.FlowFile
}

func (s *lostSession) Get(limit int) (copies []*component.FlowFile) {
	s.taken = s.Session.Get(limit)
	for _, f := range s.taken {
		copies = append(copies, new(*f))
	}
	return copies
}

func (*lostSession) Transfer(*component.FlowFile, string)  {}
func (*lostSession) Remove(*component.FlowFile)            {}
func (*lostSession) Requeue(*component.FlowFile)           {}
func (*lostSession) Fail(*component.FlowFile, error)       {}
func (*lostSession) AfterSync(func(context.Context) error) {}

func (s *lostSession) State(scope component.Scope) component.State {
	return lostState{s.Session.State(scope)}
}

type lostState struct{ component.State }

func (lostState) Set(string, string) {}
func (lostState) Delete(string)      {}

type replaySession struct {
	component.Session
	taken []*component.FlowFile
}

func (s replaySession) Get(int) []*component.FlowFile { return s.taken }
