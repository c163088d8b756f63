package engine

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/admin"
)

// maxBulletin is the length, in bytes, to which a problem's message is cut.
const maxBulletin = 2000

// A board keeps the warnings and errors that one component has lately logged.
type board struct {
	errors atomic.Int64

	mu       sync.Mutex
	problems []admin.Problem
}

func (b *board) post(p admin.Problem) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.problems = slices.DeleteFunc(b.problems, func(old admin.Problem) bool { return old.Message == p.Message })
	b.problems = slices.Insert(b.problems[:min(len(b.problems), admin.MaxProblems-1)], 0, p)
}

// last returns the latest problem however old it is, or "".
func (b *board) last() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.problems) == 0 {
		return ""
	}
	return b.problems[0].Message
}

func (b *board) recent(now time.Time) []admin.Problem {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.problems), func(p admin.Problem) bool { return now.Sub(p.Time) > admin.ProblemAge })
}

// A postingHandler posts warnings and errors on a board, whatever the log's level.
type postingHandler struct {
	slog.Handler
	board *board
	mask  *strings.Replacer
}

func (h postingHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn || h.Handler.Enabled(ctx, level)
}

func (h postingHandler) Handle(ctx context.Context, r slog.Record) error {
	if r.Level >= slog.LevelError {
		h.board.errors.Add(1)
	}
	if r.Level >= slog.LevelWarn {
		h.board.post(admin.Problem{Time: r.Time, Warning: r.Level < slog.LevelError, Message: h.describe(r)})
	}
	if !h.Handler.Enabled(ctx, r.Level) {
		return nil
	}
	return h.Handler.Handle(ctx, r)
}

// describe puts the error first, since a table has room for little more.
func (h postingHandler) describe(r slog.Record) string {
	text, details := r.Message, []string(nil)
	for attr := range r.Attrs {
		switch attr.Key {
		case "error":
			text += ": " + attr.Value.String()
		case "unlogged":
		default:
			details = append(details, attr.String())
		}
	}
	if len(details) > 0 {
		text += " (" + strings.Join(details, ", ") + ")"
	}
	if text = h.mask.Replace(text); len(text) > maxBulletin {
		text = strings.ToValidUTF8(text[:maxBulletin], "") + "…"
	}
	return text
}

func (h postingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return postingHandler{h.Handler.WithAttrs(attrs), h.board, h.mask}
}

func (h postingHandler) WithGroup(name string) slog.Handler {
	return postingHandler{h.Handler.WithGroup(name), h.board, h.mask}
}
