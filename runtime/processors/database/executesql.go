package database

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"time"

	"millrace.dev/millrace/runtime/avro"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/record"
	db "millrace.dev/millrace/runtime/services/database"
)

// ExecuteSQL writes a query's rows as Avro, and ExecuteSQLRecord through a record writer.
var (
	ExecuteSQL = defineExecute("ExecuteSQL", "as Avro", append(resultProperties(false), component.Property{
		Name: "Compression Format", Aliases: []string{"compression-format"}, Default: "NONE", Choices: component.OneOf("NONE", "BZIP2", "DEFLATE", "SNAPPY", "LZO"),
		Description: "The codec of the Avro file. As in NiFi, LZO means xz.",
	}), func(c *component.Config) string { return avro.CodecNamed(c.Text("Compression Format")) })
	ExecuteSQLRecord = defineExecute("ExecuteSQLRecord", "as records", resultProperties(true), func(*component.Config) string { return "" })
)

func defineExecute(name, how string, own []component.Property, codec func(*component.Config) string) *component.Definition {
	return &component.Definition{
		Type:    standard + name,
		Summary: "Runs a query, on a schedule or for each FlowFile, and streams its rows " + how + ". The attributes sql.args.N.type, .value and .format give its Nth argument.",
		Input:   component.InputAllowed,
		Properties: slices.Concat([]component.Property{
			db.ServiceProperty(),
			text("SQL Query", "The query. The default is the FlowFile's content.", "SQL select query"),
			text("SQL Pre-Query", "Statements to run before it on the same connection, separated by semicolons.", "sql-pre-query"),
			text("SQL Post-Query", "Statements to run after it.", "sql-post-query"),
			timeLimit(),
			component.Flag("Set Auto Commit", "true", "If false, the statements run in one transaction.", "esql-auto-commit"),
			{Name: "Content Output Strategy", Default: "EMPTY", Choices: component.OneOf("EMPTY", "ORIGINAL"), Description: "The content after a statement that gives no result."},
		}, own),
		Dynamic: &component.Property{Name: "sql.args.N.type, .value or .format", Description: "Stands in for that attribute."},
		Ignored: []string{"Fetch Size", "esql-fetch-size"},
		Relationships: []component.Relationship{
			{Name: success, Description: "The results."}, {Name: failure, Description: "FlowFiles whose query the database refused, or that ran out of time."},
		},
		Attributes: map[string]string{
			"executesql.row.count": "The number of rows.", "executesql.resultset.index": "Which of the query's results this is, from 0.",
			"executesql.query.duration": "The next two together.", "executesql.query.executiontime": "Milliseconds until the result began.",
			"executesql.query.fetchtime": "Milliseconds spent on the rows.", "executesql.error.message": "Why the FlowFile went to failure.",
			"input.flowfile.uuid": "The uuid of the incoming FlowFile.", "mime.type": "The format of the rows.", "record.count": "The number of rows.",
			"fragment.identifier": "Shared by the parts of a result.", "fragment.index": "The part's place, from 0.", "fragment.count": "The number of parts.",
		},
		Repeats: component.Always,
		NewProcessor: func(c *component.Config) (component.Processor, error) {
			p := &execute{
				host: c.Host, service: component.Service[db.Service](c, db.PoolProperty), format: newFormat(c, codec(c)),
				query: c.Expression("SQL Query"), before: c.Expression("SQL Pre-Query"), after: c.Expression("SQL Post-Query"),
				timeout: component.PerFlowFile(c, "Max Wait Time", component.ParseDuration), autoCommit: c.Bool("Set Auto Commit"),
				keepContent: c.Text("Content Output Strategy") == "ORIGINAL", arguments: map[string]string{},
			}
			for _, key := range c.Dynamic() {
				p.arguments[key] = c.Text(key)
			}
			if p.query == nil && !c.HasInput {
				c.Invalid("SQL Query", "is needed, since no FlowFile comes with a query")
			}
			return p, nil
		},
	}
}

type execute struct {
	host                    *component.Host
	service                 db.Service
	format                  format
	query, before, after    *expression.Template
	timeout                 setting[time.Duration]
	autoCommit, keepContent bool
	arguments               map[string]string
}

func (p *execute) Trigger(ctx context.Context, s component.Session) error {
	f, work := input(p.host, s)
	if !work || f == nil && p.query == nil {
		return nil
	}
	return settle(s, f, p.run(ctx, s, f), "executesql.error.message")
}

func (p *execute) run(ctx context.Context, s component.Session, f *component.FlowFile) error {
	conn, err := db.Connect(ctx, p.service, f)
	if err != nil {
		return err
	}
	defer conn.Close()
	if conn.Timeout, err = p.timeout(f); err != nil {
		return err
	}
	script, err := statementOf(conn.Dialect, p.query, f)
	if err != nil {
		return err
	}
	arguments, err := argumentsOf(func(key string) (string, bool) {
		if value, ok := f.Get(key); ok {
			return value, true
		}
		value, ok := p.arguments[key]
		return value, ok
	}, conn.Arguments(script))
	if err == nil && !p.autoCommit {
		err = conn.Begin(ctx, sql.LevelDefault)
	}
	if err == nil {
		err = runScript(ctx, conn, p.before, f)
	}
	if err != nil {
		return err
	}
	results := 0
	for _, statement := range conn.Steps(script) {
		n := min(conn.Arguments(statement), len(arguments))
		if err := p.send(ctx, s, conn, f, statement, arguments[:n], &results); err != nil {
			return err
		}
		arguments = arguments[n:]
	}
	if err := runScript(ctx, conn, p.after, f); err != nil {
		return err
	}
	if err := conn.Commit(ctx); err != nil {
		return err
	}
	if results == 0 {
		return p.sendNothing(ctx, s, f)
	}
	if f != nil {
		s.Remove(f)
	}
	return nil
}

// send transfers each result of a statement, and counts it in results.
func (p *execute) send(ctx context.Context, s component.Session, conn *db.Conn, f *component.FlowFile, statement string, arguments []record.Value, results *int) error {
	began := time.Now()
	rows, err := conn.Query(ctx, statement, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	waited := time.Since(began).Milliseconds()
	for more := true; more && err == nil; more, err = rows.NextResult() {
		if len(rows.Schema.Fields) == 0 {
			if _, err := rows.Next(); err != nil {
				return err
			}
			continue
		}
		r, err := p.format.open(ctx, rows, f, "NiFi_ExecuteSQL_Record")
		if err != nil {
			return err
		}
		parts := sequence{id: component.NewID().String()}
		for parts.made == 0 || r.pending != nil {
			part, began := childOf(f), time.Now()
			n, err := r.fill(ctx, s, part, nil)
			if err != nil {
				return err
			}
			fetched := time.Since(began).Milliseconds()
			part.Set("executesql.row.count", strconv.Itoa(n))
			part.Set("executesql.resultset.index", strconv.Itoa(*results))
			part.Set("executesql.query.executiontime", strconv.FormatInt(waited, 10))
			part.Set("executesql.query.fetchtime", strconv.FormatInt(fetched, 10))
			part.Set("executesql.query.duration", strconv.FormatInt(waited+fetched, 10))
			if f != nil {
				part.Set("input.flowfile.uuid", f.ID.String())
			}
			if err := parts.add(s, r, part); err != nil {
				return err
			}
		}
		parts.finish(s, r)
		*results++
	}
	return err
}

// sendNothing tells of a statement that had no result.
func (p *execute) sendNothing(ctx context.Context, s component.Session, f *component.FlowFile) error {
	if f == nil || !p.keepContent {
		r, err := p.format.open(ctx, nil, f, "NiFi_ExecuteSQL_Record")
		if err != nil {
			return err
		}
		if f == nil {
			f = component.NewFlowFile()
		}
		if _, err := r.fill(ctx, s, f, nil); err != nil {
			return err
		}
		f.Set("executesql.row.count", "0")
	}
	s.Transfer(f, success)
	return nil
}
