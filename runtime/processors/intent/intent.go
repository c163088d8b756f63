// Package intent lets a processor recognise a FlowFile that a crash has replayed
// after the processor did something for it that cannot be done twice.
//
// The processor calls [Record] before it acts. The note is removed by [Clear] in
// the commit that settles the FlowFile, so one that arrives with a note is a replay.
package intent

import (
	"context"

	"millrace.dev/millrace/runtime/component"
)

// Record returns once the FlowFiles, and a note for each, are on disk. in is the
// processor's [component.Host.Inlet].
func Record(ctx context.Context, in component.Inlet, files []*component.FlowFile) error {
	if len(files) == 0 {
		return nil
	}
	return in.Accept(ctx, func(s component.Session) error {
		for _, f := range files {
			s.State(component.Local).Set(key(f), "")
		}
		return nil
	})
}

// Recorded reports whether f has a note.
func Recorded(s component.Session, f *component.FlowFile) bool {
	_, ok := s.State(component.Local).Get(key(f))
	return ok
}

// Clear removes f's note when the session commits, and reports whether it had one.
func Clear(s component.Session, f *component.FlowFile) bool {
	recorded := Recorded(s, f)
	if recorded {
		s.State(component.Local).Delete(key(f))
	}
	return recorded
}

func key(f *component.FlowFile) string { return "intent." + f.ID.String() }
