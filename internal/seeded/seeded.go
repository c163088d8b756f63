// Package seeded runs property tests on the same cases every time, so that none
// fails by chance. To try other cases, pass -rapid.seed=N or set RAPID_SEED=N;
// 0 picks a seed at random.
package seeded

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// This runs after rapid has read RAPID_SEED, and before the command line is parsed.
func init() {
	if _, chosen := os.LookupEnv("RAPID_SEED"); !chosen {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			panic(err)
		}
	}
}

// Check is [rapid.Check] with a fixed seed.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property) //nolint:forbidigo // the one call
}
