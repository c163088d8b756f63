package differential

import (
	"os"
	"strings"
	"sync"
	"testing"
)

var compatibility = sync.OnceValues(func() ([]byte, error) { return os.ReadFile("../../docs/compatibility.md") })

// requireRow fails unless a table row of docs/compatibility.md holds these words.
func requireRow(t *testing.T, words string) {
	t.Helper()
	page, err := compatibility()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, "| ") && strings.Contains(line, words) {
			return
		}
	}
	t.Errorf("no row of docs/compatibility.md says %q", words)
}
