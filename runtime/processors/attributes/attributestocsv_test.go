package attributes_test

import (
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/attributes"
)

func TestCSVVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/csv.jsonl", attributes.AttributesToCSV)
}
