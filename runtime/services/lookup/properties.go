package lookup

import (
	"bytes"
	"unicode/utf8"

	"github.com/magiconair/properties"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// PropertiesFile looks keys up in a Java properties file.
var PropertiesFile = &component.Definition{
	Type:    "org.apache.nifi.lookup.PropertiesFileLookupService",
	Summary: "Looks a key up in a Java properties file, which is read again when it changes.",
	Properties: []component.Property{{
		Name: "Configuration File", Aliases: []string{"configuration-file"}, Required: true, Resource: component.File,
		Expressions: component.Environment, Description: "The file, in UTF-8 or ISO 8859-1.",
	}},
	Provides: ProvidesStrings(),
	NewService: func(c *component.Config) (any, error) {
		return newFileTable(c, "Configuration File", parseProperties)
	},
}

func parseProperties(data []byte) (table, error) {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	if !utf8.Valid(data) {
		loader.Encoding = properties.ISO_8859_1
	}
	// The library drops the rest of a value that is continued after a CRLF.
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
	parsed, err := loader.LoadBytes(data)
	if err != nil {
		return nil, err
	}
	t := table{}
	for key, value := range parsed.Map() {
		t[key] = record.StringValue(value)
	}
	return t, nil
}
