// Package logging holds the processors that write to the worker's log. They pass
// every FlowFile on unchanged, and do no work when their level is not logged.
package logging

import (
	"errors"
	"log/slog"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// levelTrace is one step below slog's lowest level.
const levelTrace = slog.LevelDebug - 4

var passedOn = []component.Relationship{{Name: "success", Description: "Every FlowFile, unchanged."}}

func parseLevel(text string) (slog.Level, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "trace":
		return levelTrace, nil
	case "debug":
		return slog.LevelDebug, nil
	case "info":
		return slog.LevelInfo, nil
	case "warn":
		return slog.LevelWarn, nil
	case "error":
		return slog.LevelError, nil
	}
	return 0, errors.New("use trace, debug, info, warn or error")
}
