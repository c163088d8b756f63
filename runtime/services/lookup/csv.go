package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/csv"
)

// CSVValue looks one column of a CSV file up by another.
var CSVValue = &component.Definition{
	Type:    "org.apache.nifi.lookup.SimpleCsvFileLookupService",
	Summary: "Looks one column of a CSV file up by another. The file is held in memory, and read again when it changes.",
	Properties: append(csvProperties(), component.Property{
		Name: "Lookup Value Column", Aliases: []string{"lookup-value-column"}, Required: true, Validate: component.NonEmpty,
		Expressions: component.Environment, Description: "The name of the column that holds the values.",
	}),
	Ignored:  []string{"Quote Mode"},
	Provides: ProvidesStrings(),
	NewService: func(c *component.Config) (any, error) {
		name := c.Text("Lookup Value Column")
		return newCSVTable(c, func(schema *record.Schema, _ int) (func([]record.Value) record.Value, error) {
			at, err := column(schema, name)
			return func(row []record.Value) record.Value { return record.StringValue(row[at].Text()) }, err
		})
	},
}

// CSVRecord looks a row of a CSV file up by one of its columns.
var CSVRecord = &component.Definition{
	Type: "org.apache.nifi.lookup.CSVRecordLookupService",
	Summary: "Looks a row of a CSV file up by one column, and gives the others as a record of strings. " +
		"The file is held in memory, and read again when it changes.",
	Properties: csvProperties(),
	Ignored:    []string{"Quote Mode"},
	Provides:   ProvidesRecords(),
	NewService: func(c *component.Config) (any, error) {
		return newCSVTable(c, func(schema *record.Schema, key int) (func([]record.Value) record.Value, error) {
			rest := record.StringSchema(slices.DeleteFunc(schema.Without(key).Names(), java.IsBlank)...)
			return func(row []record.Value) record.Value {
				r := record.New(rest)
				for i, field := range rest.Fields {
					r.SetAt(i, record.StringValue(row[schema.Index(field.Name)].Text()))
				}
				return record.NestedValue(r)
			}, nil
		})
	},
}

// dialect names the properties that are CSVReader's, and passed on to one.
var dialect = []string{"CSV Format", "Character Set", "Value Separator", "Quote Character", "Escape Character", "Comment Marker", "Trim Fields"}

func csvProperties() []component.Property {
	properties := []component.Property{
		{
			Name: "CSV File", Aliases: []string{"csv-file"}, Required: true, Resource: component.File, Expressions: component.Environment,
			Description: "The file, whose first row names the columns.",
		},
		{
			Name: "Lookup Key Column", Aliases: []string{"lookup-key-column"}, Required: true, Validate: component.NonEmpty,
			Expressions: component.Environment, Description: "The name of the column that holds the keys.",
		},
		{
			Name: "Ignore Duplicates", Aliases: []string{"ignore-duplicates"}, Default: "true", Choices: component.OneOf("true", "false"),
			Description: "Whether the last row with a key wins. Otherwise a repeated key is an error.",
		},
	}
	for _, name := range dialect {
		p := *csv.Reader.Property(name)
		if name == "CSV Format" {
			p.Default, p.Aliases = "default", []string{"csv-format"}
			p.Choices = append(slices.Clone(p.Choices), component.Choice{Value: "default", Aliases: []string{"Default Format", "RFC4180"}})
		} else if p.Choices == nil {
			p.Expressions = component.Environment
		}
		properties = append(properties, p)
	}
	return properties
}

// A rowReader returns what makes a value of each row, given the columns and the key's position.
type rowReader func(schema *record.Schema, key int) (func([]record.Value) record.Value, error)

func newCSVTable(c *component.Config, values rowReader) (*fileTable, error) {
	settings := component.Properties{}
	settings.Set("Schema Access Strategy", "csv-header-derived")
	for _, name := range dialect {
		if c.Has(name) {
			settings.Set(name, c.Text(name))
		}
	}
	if c.Text("CSV Format") == "default" {
		// This is RFC 4180, but for trimming: a space before a key would make it never match.
		settings.Set("CSV Format", "custom")
		settings.Set("Escape Character", "")
	}
	config := csv.Reader.Configure(component.Settings{Properties: settings}, c.Host)
	if err := config.Problems().Err(); err != nil {
		return nil, err
	}
	factory, err := csv.Reader.NewService(config)
	if err != nil {
		return nil, err
	}
	keyColumn, unique := c.Text("Lookup Key Column"), !c.Bool("Ignore Duplicates")
	return newFileTable(c, "CSV File", func(data []byte) (table, error) {
		reader, err := factory.(record.ReaderFactory).NewReader(context.Background(), &component.FlowFile{Content: component.ContentOf(data)}, record.ReadOptions{})
		if err != nil {
			return nil, err
		}
		defer reader.Close()
		return readTable(reader, keyColumn, unique, values)
	})
}

func readTable(reader record.Reader, keyColumn string, unique bool, values rowReader) (table, error) {
	at, err := column(reader.Schema(), keyColumn)
	if err != nil {
		return nil, err
	}
	valueOf, err := values(reader.Schema(), at)
	if err != nil {
		return nil, err
	}
	t, projection, number := table{}, record.Projection{Onto: reader.Schema()}, 0
	for r, err := range record.All(reader) {
		if number++; err != nil {
			return nil, err
		}
		row := projection.Values(r)
		key := row[at].Text()
		switch _, repeated := t[key]; {
		case !slices.ContainsFunc(row, func(v record.Value) bool { return !java.IsBlank(v.Text()) }):
		case java.IsBlank(key):
			return nil, fmt.Errorf("record %d has nothing in the column %q", number, keyColumn)
		case repeated && unique:
			return nil, fmt.Errorf("record %d repeats the key %s; remove it, or set Ignore Duplicates", number, java.Excerpt(key))
		default:
			t[key] = valueOf(row)
		}
	}
	return t, nil
}

// column prefers an exact name, and otherwise overlooks letter case and spaces around it.
func column(schema *record.Schema, name string) (int, error) {
	at := schema.Index(name)
	if at < 0 {
		at = slices.IndexFunc(schema.Names(), func(known string) bool { return strings.EqualFold(strings.TrimSpace(known), name) })
	}
	if at < 0 {
		return 0, fmt.Errorf("there is no column %q; the columns are %.400q", name, schema.Names())
	}
	return at, nil
}
