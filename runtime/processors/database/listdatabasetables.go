package database

import (
	"cmp"
	"context"
	"log/slog"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	db "millrace.dev/millrace/runtime/services/database"
)

// ListDatabaseTables lists tables.
var ListDatabaseTables = &component.Definition{
	Type:    standard + "ListDatabaseTables",
	Summary: "Sends a FlowFile, or a record, for each table of a database that it has not listed yet.",
	Input:   component.InputForbidden,
	Properties: []component.Property{
		db.ServiceProperty("list-db-tables-db-connection"),
		{Name: "Catalog", Aliases: []string{"list-db-tables-catalog"}, Description: "Lists only this catalogue, which in MySQL is a database."},
		{Name: "Schema Pattern", Aliases: []string{"list-db-tables-schema-pattern"}, Description: "Lists only the schemas that match this pattern of LIKE."},
		{Name: "Table Name Pattern", Aliases: []string{"list-db-tables-name-pattern"}, Description: "Lists only the tables that match this pattern of LIKE."},
		{Name: "Table Types", Aliases: []string{"list-db-tables-types"}, Default: "TABLE", Description: "The types to list, such as TABLE and VIEW, separated by commas."},
		component.Flag("Include Count", "false", "Counts each table's rows.", "list-db-include-count"),
		{
			Name: "Refresh Interval", Aliases: []string{"list-db-refresh-interval"}, Default: "0 sec", Validate: component.TimePeriod,
			Description: "How long until a table is listed again. Zero is never.",
		},
		{
			Name: "Record Writer", Aliases: []string{"record-writer"}, Service: component.Interface[record.WriterFactory](),
			Description: "Writes the tables as the records of one FlowFile.",
		},
	},
	Relationships: []component.Relationship{{Name: success, Description: "The tables."}},
	Attributes: map[string]string{
		"db.table.name": "The table.", "db.table.catalog": "Its catalogue.", "db.table.schema": "Its schema.", "db.table.fullname": "Those three, with dots between.",
		"db.table.type": "Its type.", "db.table.remarks": "Its comment.", "db.table.count": "The number of its rows.",
	},
	Serial: true, PrimaryOnly: true, Period: time.Minute,
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		return &listTables{
			service: component.Service[db.Service](c, db.PoolProperty), writer: component.Service[record.WriterFactory](c, "Record Writer"),
			catalog: c.Text("Catalog"), schemas: like(c.Text("Schema Pattern")), names: like(c.Text("Table Name Pattern")),
			types: component.SplitList(strings.ToUpper(c.Text("Table Types"))), counts: c.Bool("Include Count"), refresh: c.Duration("Refresh Interval"), log: c.Log,
		}, nil
	},
}

// like compiles a pattern of SQL's LIKE. An empty one matches anything.
func like(pattern string) *regexp.Regexp {
	translate := strings.NewReplacer(`\\_`, "_", `\\%`, "%", "_", ".", "%", ".*")
	return regexp.MustCompile("(?s)^" + translate.Replace(regexp.QuoteMeta(strings.ToValidUTF8(cmp.Or(pattern, "%"), ""))) + "$")
}

type listTables struct {
	service        db.Service
	writer         record.WriterFactory
	catalog        string
	schemas, names *regexp.Regexp
	types          []string
	counts         bool
	refresh        time.Duration
	log            *slog.Logger
}

func (p *listTables) wants(t db.Listing) bool {
	return (p.catalog == "" || t.Catalog == "" || strings.EqualFold(t.Catalog, p.catalog)) && (t.Schema == "" || p.schemas.MatchString(t.Schema)) &&
		p.names.MatchString(t.Name) && (len(p.types) == 0 || slices.Contains(p.types, t.Type))
}

func (p *listTables) Trigger(ctx context.Context, s component.Session) error {
	conn, err := db.Connect(ctx, p.service, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	tables, err := conn.Tables(ctx)
	if err != nil {
		return err
	}
	schema := record.NewSchema(append(record.StringSchema("tableName", "catalog", "schemaName", "fullName", "tableType", "remarks").Fields,
		record.Field{Name: "rowCount", Type: record.Of(record.Long)})...)
	state, now := s.State(component.Cluster), time.Now().UnixMilli()
	var found []*record.Record
	for _, t := range tables {
		full := strings.Join(slices.DeleteFunc([]string{t.Catalog, t.Schema, t.Name}, func(part string) bool { return part == "" }), ".")
		text, listed := state.Get(full)
		if then, _ := strconv.ParseInt(text, 10, 64); !p.wants(t) || listed && (p.refresh == 0 || now < then+p.refresh.Milliseconds()) {
			continue
		}
		r := record.New(schema)
		for i, part := range []string{t.Name, t.Catalog, t.Schema, full, t.Type, t.Remarks} {
			if part != "" {
				r.SetAt(i, record.StringValue(part))
			}
		}
		if p.counts {
			row, err := conn.First(ctx, "SELECT COUNT(*) FROM "+conn.Qualify(t.Catalog, t.Schema, t.Name))
			if unavailable(err) {
				return err
			} else if row == nil {
				p.log.Error("A table is not listed, since its rows could not be counted", "table", full, "error", err)
				continue
			}
			r.Set("rowCount", record.LongValue(row.At(0).Int64()))
		}
		found = append(found, r)
		state.Set(full, strconv.FormatInt(now, 10))
	}
	if p.writer != nil && found != nil {
		return p.sendRecords(ctx, s, found)
	}
	for _, r := range found {
		f := component.NewFlowFile()
		for i, key := range []string{"name", "catalog", "schema", "fullname", "type", "remarks", "count"} {
			if !r.At(i).IsNull() {
				f.Set("db.table."+key, r.At(i).Text())
			}
		}
		s.Transfer(f, success)
	}
	return nil
}

func (p *listTables) sendRecords(ctx context.Context, s component.Session, found []*record.Record) error {
	f := component.NewFlowFile()
	out, err := record.IO{Writer: p.writer}.Create(ctx, s, f, found[0].Schema())
	if err != nil {
		return err
	}
	for _, r := range found {
		if err := out.Write(r); err != nil {
			return err
		}
	}
	if err := out.Finish(f); err != nil {
		return err
	}
	s.Transfer(f, success)
	return nil
}
