package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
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

// secrets are the texts that are hidden, the longest first.
type secrets []string

func secretsOf(plan *flow.Plan) (secrets secrets) {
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
	return secrets
}

func (s secrets) replacer() *strings.Replacer {
	var pairs []string
	for _, secret := range s {
		pairs = append(pairs, secret, component.Mask)
	}
	return strings.NewReplacer(pairs...)
}

// hide is the replacer's Replace for text that seldom has anything to hide.
func (e *Engine) hide(text string) string {
	if slices.ContainsFunc(e.secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
		return e.mask.Replace(text)
	}
	return text
}

// hider returns hide, or nil if that would do nothing.
func (e *Engine) hider() func(string) string {
	if len(e.secrets) == 0 {
		return nil
	}
	return e.hide
}

// copyMasked copies a stream with its sensitive values hidden.
func (e *Engine) copyMasked(w io.Writer, r io.Reader) error {
	if len(e.secrets) == 0 {
		_, err := io.Copy(w, r)
		return err
	}
	longest := len(e.secrets[0])
	chunk, text := make([]byte, 64<<10+2*longest), ""
	for {
		n, err := io.ReadFull(r, chunk)
		if text += string(chunk[:n]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			_, err = io.WriteString(w, e.hide(text))
			return err
		} else if err != nil {
			return err
		}
		// The end is kept for the next round, from where no secret is cut in two.
		cut := len(text) - longest
		straddles := func(secret string) bool {
			return strings.Contains(text[max(cut-len(secret)+1, 0):cut+len(secret)-1], secret)
		}
		for cut > longest && slices.ContainsFunc(e.secrets, straddles) {
			cut--
		}
		if _, err := io.WriteString(w, e.hide(text[:cut])); err != nil {
			return err
		}
		text = text[cut:]
	}
}

// Masker returns a function that hides a plan's sensitive values in text.
func Masker(plan *flow.Plan) func(string) string { return secretsOf(plan).replacer().Replace }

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
