package python

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
)

// relay logs what a process prints, until it ends, and returns the last line of that.
func relay(output io.Reader, log *slog.Logger) (last string) {
	// A longer line is logged in pieces. The host keeps its own records shorter.
	lines := bufio.NewReaderSize(output, 128<<10)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return last
		}
		var record struct {
			Level   int
			Message string
		}
		printed, marked, _ := bytes.Cut(line, []byte{0x1e})
		logged := len(marked) > 0 && json.Unmarshal(marked, &record) == nil
		if !logged {
			printed = line
		}
		if len(printed) > 0 {
			last = string(printed)
			log.Info(last)
		}
		if logged {
			log.Log(context.Background(), slogLevel(record.Level), record.Message)
		}
	}
}

// pythonLevels are trace, debug, info, warning and error.
var pythonLevels = [...]int{5, 10, 20, 30, 40}

func slogLevel(python int) slog.Level { return slog.Level(4 * (min(python/10, 4) - 2)) }

// leastLevel returns the lowest of Python's levels that log shows.
func leastLevel(log *slog.Logger) int {
	for _, level := range pythonLevels {
		if log.Enabled(context.Background(), slogLevel(level)) {
			return level
		}
	}
	return 100
}
