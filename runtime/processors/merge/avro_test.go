package merge

import (
	"bytes"
	"encoding/binary"
	"log/slog"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/avro/container"
	"millrace.dev/millrace/runtime/component"
)

const markerSize = 16

const (
	schema      = `{"type":"record","name":"r","fields":[{"name":"s","type":"string"}]}`
	laidOut     = `{"name": "r", "doc": "text", "type": "record", "fields": [{"name": "s", "type": {"type": "string"}}]}`
	otherSchema = `{"type":"record","name":"r","fields":[{"name":"t","type":"string"}]}`
)

func avroString(s string) string { return string(binary.AppendVarint(nil, int64(len(s)))) + s }

// avroFile lays out a file as the Avro specification does, with a block for each record.
func avroFile(marker string, metadata []string, records ...string) string {
	text := "Obj\x01" + string(binary.AppendVarint(nil, int64(len(metadata)/2)))
	for _, s := range metadata {
		text += avroString(s)
	}
	text += "\x00" + marker
	for _, record := range records {
		text += "\x02" + avroString(avroString(record)) + marker
	}
	return text
}

func mergeAvro(strategy string, contents ...string) (merged string, omitted int, err error) {
	var files []*component.FlowFile
	for _, content := range contents {
		files = append(files, &component.FlowFile{Content: component.ContentOf([]byte(content))})
	}
	var out bytes.Buffer
	left, err := avroMerger{strategy, slog.New(slog.DiscardHandler)}.write(&out, files)
	return out.String(), len(left), err
}

func TestAvro(t *testing.T) {
	long := strings.Repeat("long", 5000)
	header := []string{container.SchemaKey, schema, "owner", "ana"}
	first := avroFile(strings.Repeat("1", markerSize), header, "a", long)
	for name, test := range map[string]struct {
		strategy string
		second   []string
		joins    bool
	}{
		"the same header":           {sameMetadata, header, true},
		"the schema in other words": {sameMetadata, []string{container.SchemaKey, laidOut, container.CodecKey, "null"}, true},
		"another schema":            {noMetadata, []string{container.SchemaKey, otherSchema}, false},
		"another codec":             {noMetadata, []string{container.SchemaKey, schema, container.CodecKey, "deflate"}, false},
		"more metadata":             {sameMetadata, []string{container.SchemaKey, schema, "more", "x"}, false},
		"more metadata, dropped":    {commonMetadata, []string{container.SchemaKey, schema, "more", "x"}, true},
		"other metadata":            {commonMetadata, []string{container.SchemaKey, schema, "owner", "bo"}, false},
		"other metadata, dropped":   {firstMetadata, []string{container.SchemaKey, schema, "owner", "bo"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			got, omitted, err := mergeAvro(test.strategy, first, avroFile(strings.Repeat("2", markerSize), test.second, "b"))
			if err != nil {
				t.Fatal(err)
			}
			kept, records := header, []string{"a", long}
			if test.strategy == noMetadata {
				kept = header[:2]
			}
			if test.joins {
				records = append(records, "b")
			}
			if want := avroFile(got[len(got)-markerSize:], kept, records...); got != want || test.joins != (omitted == 0) {
				t.Errorf("left %d out, and got %.200q, want %.200q", omitted, got, want)
			}
		})
	}
}

func TestDamagedAvroIsRefused(t *testing.T) {
	marker := strings.Repeat("m", markerSize)
	whole := avroFile(marker, []string{container.SchemaKey, schema}, "a")
	damaged := []string{`{"s":"a"}`, whole[:len(whole)-1] + "x"}
	for size := range len(whole) {
		if !strings.HasSuffix(whole[:size], marker) {
			damaged = append(damaged, whole[:size])
		}
	}
	for _, content := range damaged {
		if _, _, err := mergeAvro(sameMetadata, whole, content); err == nil || !strings.Contains(err.Error(), "not a whole Avro file") {
			t.Errorf("%q gave %v", content, err)
		}
	}
}

func FuzzAvro(f *testing.F) {
	f.Add(avroFile(strings.Repeat("m", markerSize), []string{container.SchemaKey, schema}, "a", "b"))
	f.Fuzz(func(t *testing.T, content string) {
		merged, _, err := mergeAvro(sameMetadata, content, content)
		if err != nil {
			return
		}
		if again, _, err := mergeAvro(sameMetadata, merged); err != nil || len(again) != len(merged) {
			t.Errorf("%q does not read back: %v", merged, err)
		}
	})
}
