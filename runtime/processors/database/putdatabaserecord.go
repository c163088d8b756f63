package database

import (
	"context"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
	db "millrace.dev/millrace/runtime/services/database"
)

const (
	statementType = "Statement Type"
	fromAttribute = "Use statement.type Attribute"
	fromPath      = "Use Record Path"
	// Small FlowFiles share a transaction, up to these limits.
	sharedFiles, sharedBytes = 1000, 1 << 20
)

// PutDatabaseRecord writes records to a table.
var PutDatabaseRecord = &component.Definition{
	Type:    standard + "PutDatabaseRecord",
	Summary: "Inserts, updates, upserts or deletes a row for each record. A FlowFile's records are committed together or not at all.",
	Properties: slices.Concat([]component.Property{
		record.ReaderProperty("put-db-record-record-reader"),
		db.ServiceProperty("put-db-record-dcbp-service"),
		{
			Name: statementType, Aliases: []string{"put-db-record-statement-type"}, Required: true,
			Choices:     component.OneOf("UPDATE", "INSERT", "UPSERT", "INSERT_IGNORE", "DELETE", fromAttribute, fromPath),
			Description: "What each record does. The attribute may also be SQL, which runs the statement that each record holds.",
		},
		{
			Name: "Statement Type Record Path", Required: true, Validate: recordpath.Valid, DependsOn: component.When(statementType, fromPath),
			Description: "Selects each record's statement type, which may be Debezium's c, r, u or d.",
		},
		{Name: "Data Record Path", Validate: recordpath.Valid, Description: "Selects the nested records to write in place of the record itself."},
		text("Database Name", "The catalogue of the table.", "put-db-record-catalog-name", "Catalog Name"),
		text("Schema Name", "The schema of the table.", "put-db-record-schema-name"),
		required(text("Table Name", "The table to change.", "put-db-record-table-name")),
		{
			Name: "Binary String Format", Aliases: []string{"put-db-record-binary-format"}, Default: "UTF-8", Expressions: component.FlowFileAttributes,
			Choices: component.OneOf("UTF-8", "Hexadecimal", "Base64"), Description: "How text becomes the bytes of a binary column.",
		},
		dependent(text("Update Keys", "The columns that find the row to update, separated by commas. The default is the primary key.", "put-db-record-update-keys"),
			statementType, "UPDATE", "UPSERT", "INSERT_IGNORE", fromAttribute, fromPath),
		dependent(text("Delete Keys", "The columns that find the rows to delete. The default is all that have a field."), statementType, "DELETE", fromAttribute, fromPath),
		dependent(text("Field Containing SQL", "The field that holds the statement, for the type SQL.", "put-db-record-field-containing-sql"), statementType, fromAttribute, fromPath),
		component.Flag("Allow Multiple SQL Statements", "false", "Splits that field at semicolons.", "put-db-record-allow-multiple-statements"),
		text("Pre-Processing SQL", "Statements to run before each FlowFile's records, separated by semicolons."),
		text("Post-Processing SQL", "Statements to run after them."),
		timeLimit("put-db-record-query-timeout"),
		count("Maximum Batch Size", "1000", "The most rows that are sent at once. Zero leaves it to their size.", "put-db-record-max-batch-size"),
		rollbackOnFailure, autoCommit,
	}, matchingProperties("put-db-record-"), unmatchedProperties),
	Ignored: slices.Concat(dialectKeys, []string{
		"Quote Column Identifiers", "put-db-record-quoted-identifiers", "Quote Table Identifiers", "put-db-record-quoted-table-identifiers",
		"Table Schema Cache Size", "table-schema-cache-size",
	}),
	Check:         checkSink,
	Relationships: sinkRelationships,
	Attributes:    map[string]string{"putdatabaserecord.error": "Why the FlowFile went to retry or failure."},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		p := &putRecord{
			sink: newSink(c, db.PoolProperty), matcher: newMatcher(c, c.Text(translationStrategy)).strict(c),
			reader: component.Service[record.ReaderFactory](c, "Record Reader"), action: c.Text(statementType),
			data:  component.Parsed(c, "Data Record Path", recordpath.Compile),
			table: tableOf(c, "Database Name"), binary: textOf(c, "Binary String Format"), updateKeys: textOf(c, "Update Keys"), deleteKeys: textOf(c, "Delete Keys"),
			sqlField: textOf(c, "Field Containing SQL"), scripts: c.Bool("Allow Multiple SQL Statements"),
			before: c.Expression("Pre-Processing SQL"), after: c.Expression("Post-Processing SQL"),
			timeout: component.PerFlowFile(c, "Max Wait Time", component.ParseDuration), batchSize: countOf(c, "Maximum Batch Size"),
		}
		if p.action == fromPath {
			p.actionPath = component.Parsed(c, "Statement Type Record Path", recordpath.Compile)
		}
		p.write = p.load
		p.describe = func(err error) map[string]string { return map[string]string{"putdatabaserecord.error": err.Error()} }
		return p, nil
	},
}

type putRecord struct {
	sink
	matcher                                  matcher
	reader                                   record.ReaderFactory
	action                                   string
	actionPath, data                         *recordpath.Path
	table                                    setting[db.TableName]
	binary, updateKeys, deleteKeys, sqlField setting[string]
	scripts                                  bool
	before, after                            *expression.Template
	timeout                                  setting[time.Duration]
	batchSize                                setting[int]
}

func (p *putRecord) Trigger(ctx context.Context, s component.Session) error {
	limit := 1
	if p.shares() && !p.rollback && p.before == nil && p.after == nil {
		limit = sharedFiles
	}
	var units []unit
	for size := int64(0); len(units) < limit && size < sharedBytes; {
		files := s.Get(1)
		if len(files) == 0 {
			break
		}
		units, size = append(units, unit{files[0]}), size+files[0].Content.Size()
	}
	return p.deliver(ctx, s, units)
}

func (p *putRecord) load(ctx context.Context, conn *db.Conn, files []*component.FlowFile) error {
	l := &loader{putRecord: p, ctx: ctx, conn: conn}
	defer l.close()
	for _, f := range files {
		if err := l.file(f); err != nil {
			return err
		}
	}
	return l.flush()
}
