package main

import (
	"fmt"
	"os/exec"
	"strings"
)

// formats times each record reader and writer by itself, and Jolt, on one core.
func formats(b *bench) error {
	cmd := exec.Command("go", "test", "-run", "^$", "-bench", "Formats|Chain", "-cpu", "1", "-p", "1", "./test/formats", "./runtime/jolt")
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	names := strings.NewReplacer("BenchmarkFormats/", "", "BenchmarkChain", "Jolt")
	for line := range strings.Lines(string(output)) {
		if cells := strings.Fields(line); len(cells) > 5 && cells[3] == "ns/op" {
			b.row("formats", names.Replace(cells[0]), cells[4]+" "+cells[5], "", "", "")
		}
	}
	return nil
}
