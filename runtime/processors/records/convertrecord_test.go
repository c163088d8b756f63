package records_test

import (
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/records"
	"millrace.dev/millrace/runtime/services/csv"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/runtime/services/registry"
)

func TestConvertRecordVectors(t *testing.T) {
	componenttest.Vectors(t, "testdata/convertrecord.jsonl",
		records.ConvertRecord, csv.Reader, csv.Writer, json.TreeReader, json.Writer, registry.AvroSchemaRegistry)
}
