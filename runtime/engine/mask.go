package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// minMasked is the shortest sensitive value that is hidden in text. Hiding every
// "1" or "no" would garble each message, and show the value by what is missing.
const minMasked = 4

// maskedRun is the length of the parts of a long value that are hidden by
// themselves, since a message may quote only its beginning.
const maskedRun = 16

// newMask returns a replacer that hides the plan's sensitive values.
func newMask(plan *flow.Plan) *strings.Replacer {
	var secrets []string
	collect := func(c flow.Component) {
		for _, values := range []component.Properties{c.Properties, c.Parameters} {
			for _, value := range values {
				if text := strings.TrimSpace(value.Text); value.Sensitive && len(text) >= minMasked {
					secrets = append(secrets, text, url.QueryEscape(text))
					for ; len(text) >= maskedRun; text = text[maskedRun:] {
						secrets = append(secrets, text[:maskedRun])
					}
				}
			}
		}
	}
	for _, s := range plan.Services {
		collect(s.Component)
	}
	for _, n := range plan.Nodes {
		collect(n.Component)
	}
	// The longest goes first, in case it starts with another.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, component.Mask)
	}
	return strings.NewReplacer(pairs...)
}

// masked returns err with no sensitive value in it.
func (e *Engine) masked(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(e.mask.Replace(err.Error()))
}

// A maskingHandler hides sensitive values in messages and attributes.
type maskingHandler struct {
	slog.Handler
	mask *strings.Replacer
}

func (h maskingHandler) Handle(ctx context.Context, r slog.Record) error {
	masked := slog.NewRecord(r.Time, r.Level, h.mask.Replace(r.Message), r.PC)
	for attr := range r.Attrs {
		masked.AddAttrs(h.hide(attr))
	}
	return h.Handler.Handle(ctx, masked)
}

func (h maskingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return maskingHandler{h.Handler.WithAttrs(h.hideAll(attrs)), h.mask}
}

func (h maskingHandler) WithGroup(name string) slog.Handler {
	return maskingHandler{h.Handler.WithGroup(name), h.mask}
}

func (h maskingHandler) hideAll(attrs []slog.Attr) []slog.Attr {
	hidden := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		hidden[i] = h.hide(attr)
	}
	return hidden
}

func (h maskingHandler) hide(attr slog.Attr) slog.Attr {
	switch value := attr.Value.Resolve(); value.Kind() {
	case slog.KindGroup:
		attr.Value = slog.GroupValue(h.hideAll(value.Group())...)
	case slog.KindString, slog.KindAny:
		if text := h.mask.Replace(value.String()); text != value.String() {
			attr.Value = slog.StringValue(text)
		}
	}
	return attr
}
