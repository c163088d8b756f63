package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// The test binary stands in for the worker.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_WORKER") != "" {
		main()
	}
	m.Run()
}

func TestTheFlowRuns(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "run", "flow.yaml", "--until-idle", "--data-dir", t.TempDir())
	cmd.Env = append(os.Environ(), "BE_THE_WORKER=1")
	out, err := cmd.CombinedOutput()
	if err != nil || !regexp.MustCompile(`order from [0-9a-f]{32}`).Match(out) {
		t.Errorf("the run ended with %v:\n%s", err, out)
	}
}
