package trial

import (
	"context"
	"errors"
	"log/slog"

	"millrace.dev/millrace/runtime/component"
)

// A Result is what a processor did with its inputs.
type Result struct {
	Outputs Outputs
	// Pending counts the inputs that were put back or are still held.
	Pending  int
	Warnings component.Problems
}

// Run gives a processor its inputs and triggers it until it makes no more
// progress. The processor's own errors go to the log.
func Run(ctx context.Context, registry *component.Registry, subject Subject, inputs []File, log *slog.Logger) (result Result, err error) {
	t, err := Start(ctx, registry, subject, len(inputs) > 0, log)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	if err := t.Enqueue(inputs...); err != nil {
		return result, err
	}
	_ = t.Settle()
	result.Outputs, err = t.Collect()
	result.Pending, result.Warnings = t.Pending(), t.Warnings
	return result, err
}
