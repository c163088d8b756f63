package main

import (
	"fmt"
	"os/exec"
	"strings"
)

// formats times each record reader and writer by itself, through BenchmarkFormats.
func formats(b *bench) error {
	output, err := exec.Command("go", "test", "-run", "^$", "-bench", "Formats", "-cpu", "1", "./test/formats").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		if cells := strings.Fields(line); len(cells) > 5 && cells[5] == "records/s" {
			b.row("formats", strings.TrimPrefix(cells[0], "BenchmarkFormats/"), cells[4]+" records/s", "", "", "")
		}
	}
	return nil
}
