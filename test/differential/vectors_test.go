package differential

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/builtin"
	"millrace.dev/millrace/runtime/componenttest"
)

const vectorsDir = "testdata/vectors"

func TestVectors(t *testing.T) {
	files, err := os.ReadDir(vectorsDir)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		t.Run(strings.TrimSuffix(f.Name(), ".jsonl"), func(t *testing.T) {
			componenttest.Vectors(t, filepath.Join(vectorsDir, f.Name()), builtin.Registry().All()...)
		})
	}
}
