package listing

import (
	"bytes"
	"crypto/sha256"
	"io"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// Replays keeps a Put processor from taking a file of its own for a conflict,
// when it wrote that file just before a crash or a lost answer.
type Replays struct {
	started int64
	// unanswered holds the IDs of FlowFiles whose last try may have worked.
	unanswered sync.Map
}

// NewReplays is for a processor that is starting now.
func NewReplays() *Replays { return &Replays{started: time.Now().UnixMilli()} }

// Unanswered notes that f is to be tried again, and may have been written.
func (r *Replays) Unanswered(f *component.FlowFile) { r.unanswered.Store(f.ID, nil) }

// Suspect reports whether f may have been written before. Call it once for each try.
func (r *Replays) Suspect(f *component.FlowFile) bool {
	_, unanswered := r.unanswered.LoadAndDelete(f.ID)
	return unanswered || f.LineageStart < r.started
}

// Holds reports whether existing holds exactly content.
func Holds(existing io.Reader, content component.Content) (bool, error) {
	theirs, ours := sha256.New(), sha256.New()
	if n, err := io.Copy(theirs, io.LimitReader(existing, content.Size()+1)); err != nil || n != content.Size() {
		return false, err
	}
	_, err := content.WriteTo(ours)
	return bytes.Equal(theirs.Sum(nil), ours.Sum(nil)), err
}
