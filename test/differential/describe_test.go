//go:build differential

package differential

import (
	"os"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/builtin"
)

// TestDescribe checks that the saved descriptors are those of the jars.
func TestDescribe(t *testing.T) {
	saved, err := os.ReadFile(descriptorsFile)
	must(t, err)
	var lines strings.Builder
	for _, d := range builtin.Registry().All() {
		if theirs := nifi.describe(t, d); theirs != nil {
			line := jsonLine(theirs)
			lines.WriteString(line)
			if !*save && !strings.Contains(string(saved), line) {
				t.Errorf("%s lacks the descriptors of %s; -save adds them", descriptorsFile, d.Name())
			}
			continue
		}
		// What an earlier NIFI_CLASSPATH gave stays.
		for line := range strings.Lines(string(saved)) {
			if strings.HasPrefix(line, `{"type":"`+d.Type+`"`) {
				lines.WriteString(line)
			}
		}
	}
	if *save {
		must(t, os.WriteFile(descriptorsFile, []byte(lines.String()), 0o644))
	}
}
