package command

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
)

// hindered is ExecuteProcess with each of its writes going through hinder first.
func hindered(hinder func() error) *component.Definition {
	d := *ExecuteProcess
	d.NewProcessor = func(c *component.Config) (component.Processor, error) {
		p, err := ExecuteProcess.NewProcessor(c)
		return hinderedProcess{p.(*process), hinder}, err
	}
	return &d
}

type (
	hinderedProcess struct {
		*process
		hinder func() error
	}
	hinderedSession struct {
		component.Session
		hinder func() error
	}
	hinderedWriter struct {
		component.Writer
		hinder func() error
	}
)

func (p hinderedProcess) Trigger(ctx context.Context, s component.Session) error {
	return p.process.Trigger(ctx, hinderedSession{s, p.hinder})
}

func (s hinderedSession) NewWriter() component.Writer {
	return hinderedWriter{s.Session.NewWriter(), s.hinder}
}

func (w hinderedWriter) Write(p []byte) (int, error) {
	if err := w.hinder(); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}

func TestOutputOutlastsItsProgramWhileTheFlowIsBusy(t *testing.T) {
	t.Parallel()
	// This much fits in the pipes on the way, so the program ends long before it is read.
	const size = 90_000
	wait := lingering + time.Second
	h := componenttest.New(t, hindered(func() error {
		time.Sleep(wait)
		wait = 0
		return nil
	}), map[string]string{"Command": "sh", "Command Arguments": `-c "yes | head -c 90000"`})
	if got := strings.Join(h.Run().Contents("success"), ""); len(got) != size {
		t.Errorf("got %d of %d bytes", len(got), size)
	}
}

func TestAChildThatKeepsTheOutputOpenIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	// The child ends at its first write to a closed pipe.
	h := componenttest.New(t, ExecuteStreamCommand, map[string]string{
		"Command Path": "sh", "Command Arguments": `-c;"printf a; while sleep 0.1 && printf b; do :; done &"`,
	})
	if got := h.Run(componenttest.File{}).Contents("output stream"); len(got) != 1 || strings.TrimRight(got[0], "b") != "a" {
		t.Errorf("got %q", got)
	}
}

func TestOutputThatLostItsStartDoesNotPassForTheWhole(t *testing.T) {
	full := errors.New("the disk is full")
	h := componenttest.New(t, hindered(func() error { return full }), map[string]string{"Command": "seq", "Command Arguments": "3"})
	if out := h.Run(); len(out) > 0 || h.Err() == nil {
		t.Fatalf("got %q and %v", out, h.Err())
	}
	full = nil
	if got := h.Run().Contents("success"); len(got) != 1 || got[0] != "1\n2\n3\n" {
		t.Errorf("got %q", got)
	}
}
