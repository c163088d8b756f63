package lookup

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

func open(t *testing.T, d *component.Definition, content string, pairs ...string) (*fileTable, error) {
	path, properties := filepath.Join(t.TempDir(), "table"), component.Properties{}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	properties.Set(d.Properties[0].Name, path)
	for i := 0; i < len(pairs); i += 2 {
		properties.Set(pairs[i], pairs[i+1])
	}
	c := d.Configure(component.Settings{Properties: d.Migrated(d.Type, properties)}, &component.Host{Log: slog.New(slog.DiscardHandler)})
	if err := c.Problems().Err(); err != nil {
		t.Fatal(err)
	}
	service, err := d.NewService(c)
	return service.(*fileTable), err
}

func find(t *testing.T, s Service, key string) string {
	v, err := s.Lookup(t.Context(), Coordinates{{Key: Key, Value: record.StringValue(key)}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return v.String()
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for _, content := range []string{
		"id,city\n007,old\n007,Zürich\n", "\uFEFFid,city\r\n\r\n007,Zürich\r\n,\r\n", "id;city\n007;Zürich", "city, id\nZürich, 007", "ID\tCity\n007\tZürich\n",
		"Our cities\n\nid,city\n007,Zürich\n8,Rome\n",
	} {
		s, err := open(t, CSVValue, content, "lookup-key-column", "id", "lookup-value-column", "city")
		if err != nil || find(t, s, "007") != "Zürich" || find(t, s, "7") != "null" {
			t.Errorf("%q: %v", content, err)
		}
	}
	s, err := open(t, CSVRecord, "a#id#b#\n1#k##\n", "Lookup Key Column", "id", "CSV Format", "custom", "Value Separator", "#")
	if err != nil || find(t, s, "k") != "MapRecord[{a=1, b=}]" {
		t.Errorf("the record is wrong, %v", err)
	}
}

func TestBadCSVNamesTheCause(t *testing.T) {
	for content, want := range map[string]string{"a,b\n1,2\n": `no column "id"`, "id,b\n,2\n": "record 1 has nothing", "id,b\n1,2\n1,3\n": "record 2 repeats"} {
		if _, err := open(t, CSVRecord, content, "Lookup Key Column", "id", "Ignore Duplicates", "false"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestAChangedFileIsReadAgainUnlessItIsBroken(t *testing.T) {
	s, err := open(t, PropertiesFile, "\uFEFF# note\r\na\\ b = ${x} \\\r\n  Zo\\u00eb\r\n")
	if err != nil || find(t, s, "a b") != "${x} Zoë" {
		t.Fatalf("got %q, %v", find(t, s, "a b"), err)
	}
	for _, content := range []string{"a\\ b: caf\xe9", "a\\ b: \\uZZZZ"} {
		if err := os.WriteFile(s.path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if s.nextCheck.Store(0); find(t, s, "a b") != "café" {
			t.Errorf("after %q: got %q", content, find(t, s, "a b"))
		}
	}
}
