package ui

import (
	"context"
	"errors"
	"sync/atomic"

	"millrace.dev/millrace/runtime/admin"
)

// Local is the [Source] of one flow that runs in this process.
type Local struct {
	Name   string
	worker atomic.Pointer[admin.Worker]
}

// Started supplies the flow's worker.
func (l *Local) Started(w admin.Worker) { l.worker.Store(&w) }

// Flows implements [Source].
func (l *Local) Flows(context.Context) ([]string, error) { return []string{l.Name}, nil }

// Crew implements [Source].
func (l *Local) Crew(context.Context, string) (admin.Crew, error) {
	if w := l.worker.Load(); w != nil {
		return admin.Crew{"local": *w}, nil
	}
	return nil, errors.New("the flow is starting")
}
