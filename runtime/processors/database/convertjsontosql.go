package database

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	db "millrace.dev/millrace/runtime/services/database"
)

// ConvertJSONToSQL writes the statements that PutSQL runs.
var ConvertJSONToSQL = &component.Definition{
	Type:    standard + "ConvertJSONToSQL",
	Summary: "Makes an INSERT, UPDATE or DELETE for PutSQL from a flat JSON object, or from each in an array. The values go in attributes.",
	Properties: slices.Concat([]component.Property{
		jdbcPool,
		{Name: statementType, Required: true, Choices: component.OneOf("UPDATE", "INSERT", "DELETE", fromAttribute), Description: "The kind of statement."},
		required(text("Table Name", "The table to change.")),
		text("Catalog Name", "The catalogue of the table."),
		text("Schema Name", "The schema of the table."),
		component.Flag(translateNames, "true", "Matches a field to a column in any letter case, and without underscores."),
		text("Update Keys", "The columns that find the row to update, separated by commas. The default is the primary key."),
		component.Flag("jts-quoted-identifiers", "false", "Quotes every column's name, even one that needs no quotes.", "Quote Column Identifiers"),
		component.Flag("jts-quoted-table-identifiers", "false", "Does the same for the table's name.", "Quote Table Identifiers"),
		{
			Name: "jts-sql-param-attr-prefix", Aliases: []string{"SQL Parameter Attribute Prefix"}, Default: "sql", Required: true,
			Expressions: component.FlowFileAttributes, Validate: component.NonEmpty, Description: "What the attributes start with.",
		},
	}, unmatchedProperties),
	Ignored: []string{"table-schema-cache-size", "Table Schema Cache Size"},
	Relationships: []component.Relationship{
		{Name: "sql", Description: "The statements."}, {Name: "original", Description: "The JSON, once it is converted."},
		{Name: failure, Description: "Content that is not JSON objects, or does not suit the table."},
	},
	Attributes: map[string]string{
		"sql.table": "The table.", "sql.catalog": "Its catalogue, if one is set.", "sql.args.N.type": "The JDBC type of the Nth argument.",
		"sql.args.N.value": "Its value, unless that is null.", "mime.type": "text/plain.",
		"fragment.identifier": "Shared by the statements of one FlowFile.", "fragment.index": "The statement's place, from 0.", "fragment.count": "The number of statements.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &convertJSON{
			host: c.Host, service: component.Service[db.Service](c, jdbcPool.Name), matcher: newMatcher(c, "REMOVE_UNDERSCORE").strict(c),
			action: c.Text(statementType), table: tableOf(c, "Catalog Name"), keys: textOf(c, "Update Keys"), prefix: textOf(c, "jts-sql-param-attr-prefix"),
			quoteColumns: c.Bool("jts-quoted-identifiers"), quoteTable: c.Bool("jts-quoted-table-identifiers"),
		}, nil
	},
}

type convertJSON struct {
	host                     *component.Host
	service                  db.Service
	matcher                  matcher
	action                   string
	table                    setting[db.TableName]
	keys, prefix             setting[string]
	quoteColumns, quoteTable bool
}

func (p *convertJSON) Transform(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	name, prefix := get(p.table, f, &err), get(p.prefix, f, &err)
	objects := get(objectsOf, f, &err)
	if err != nil {
		return err
	}
	conn, err := db.Connect(ctx, p.service, f)
	if err != nil {
		return err
	}
	defer conn.Close()
	var (
		id, total = p.host.FragmentID(f), strconv.Itoa(len(objects))
		planned   []string
		statement component.Content
		bindings  []binding
	)
	for i, object := range objects {
		var fields []string
		var values []gjson.Result
		for key, value := range object.ForEach {
			fields, values = append(fields, key.Str), append(values, value)
		}
		if i == 0 || !slices.Equal(fields, planned) {
			if statement, bindings, err = p.plan(ctx, conn, f, name, fields); err != nil {
				return err
			}
			planned = fields
		}
		child := f.Child()
		child.Content = statement
		for n, b := range bindings {
			key := prefix + ".args." + strconv.Itoa(n+1)
			child.Set(key+".type", strconv.Itoa(int(b.column.Type)))
			switch value := values[b.field]; value.Type {
			case gjson.Null:
				child.Delete(key + ".value") // It may be left from an earlier statement.
			case gjson.String:
				child.Set(key+".value", strings.Clone(value.Str))
			default:
				child.Set(key+".value", strings.Clone(value.Raw))
			}
		}
		if child.Set(prefix+".table", name.Table); name.Catalog != "" {
			child.Set(prefix+".catalog", name.Catalog)
		}
		child.Set("mime.type", "text/plain")
		child.Set("fragment.identifier", id)
		child.Set("fragment.count", total)
		child.Set("fragment.index", strconv.Itoa(i))
		s.Transfer(child, "sql")
	}
	f.Set("fragment.identifier", id)
	f.Set("fragment.count", total)
	s.Transfer(f, "original")
	return nil
}

func objectsOf(f *component.FlowFile) ([]gjson.Result, error) {
	content, err := f.Content.Bytes()
	if err != nil {
		return nil, err
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if !jsontext.Value(content).IsValid(jsontext.AllowDuplicateNames(true)) {
		return nil, errors.New("the content is not one JSON object or array")
	}
	root := gjson.Parse(record.View(content))
	objects := []gjson.Result{root}
	if root.IsArray() {
		objects = root.Array()
	}
	if at := slices.IndexFunc(objects, func(item gjson.Result) bool { return !item.IsObject() }); at >= 0 {
		return nil, fmt.Errorf("item %d of the JSON is not an object", at+1)
	}
	return objects, nil
}

func (p *convertJSON) plan(ctx context.Context, conn *db.Conn, f *component.FlowFile, name db.TableName, fields []string) (_ component.Content, _ []binding, err error) {
	kind, keys := p.action, get(p.keys, f, &err)
	if kind == fromAttribute {
		kind, _ = f.Get("statement.type")
	}
	action, unknown := actionNamed(kind)
	if err = errors.Join(err, unknown); err != nil {
		return component.Content{}, nil, err
	}
	if action == db.Delete {
		keys = ""
	}
	table, err := conn.Table(ctx, name, p.matcher.covers(fields))
	if err != nil {
		return component.Content{}, nil, err
	}
	// Flows go on to edit the statement as text, so plain names stay as bare as in NiFi.
	bare := func(name string) bool {
		return name == conn.Fold(name) && name != "" && !unicode.IsDigit(rune(name[0])) &&
			!strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	change, bindings, err := p.matcher.plan(table, action, fields, keys, func(column string) string {
		if !p.quoteColumns && bare(column) {
			return column
		}
		return conn.Quote(column)
	})
	if err != nil {
		return component.Content{}, nil, err
	}
	if at := conn.Locate(name); !p.quoteTable && at.Catalog == "" && bare(table.Name) && bare(table.Schema) {
		if change.Table = table.Name; at.Schema != "" {
			change.Table = table.Schema + "." + table.Name
		}
	}
	statement, err := conn.Statement(change, 1)
	return component.ContentOf([]byte(statement)), bindings, err
}
