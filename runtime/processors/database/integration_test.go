//go:build integration

package database_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/csv"
	db "millrace.dev/millrace/runtime/services/database"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/test/servers"
)

type (
	props = map[string]string
	file  = componenttest.File
)

// A site is a server as one test sees it.
type site struct {
	*testing.T
	*servers.Database
	postgres bool
}

func TestIntegrationDatabases(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *servers.Database{
		"PostgreSQL": servers.Postgres,
		"MariaDB":    servers.MariaDB,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			for name, test := range map[string]func(site){
				"statement types": statementTypes, "refused records": refusedRecords, "every digit": everyDigit, "statements": statements,
				"fragments": fragments, "queries": queries, "new rows": newRows, "pages": pages, "tables": tables, "lookups": lookups, "crash": crash,
				"deadlock": deadlock, "pool by name": poolByName,
			} {
				t.Run(name, func(t *testing.T) { test(site{t, server, strings.Contains(server.URL, "postgres")}) })
			}
		})
	}
}

func poolOf(server *servers.Database) componenttest.Option {
	return componenttest.Service("pool", db.ConnectionPool, props{"Database Connection URL": server.URL, "Database User": server.User, "Password": server.Password})
}

// start runs a processor on the server, with JSON in and out unless the properties say otherwise.
func (s site) start(d *component.Definition, own props, options ...componenttest.Option) *componenttest.Harness {
	s.Helper()
	all := props{}
	for name, service := range (props{db.PoolProperty: "pool", "JDBC Connection Pool": "pool", "Record Reader": "in", "Record Writer": "out"}) {
		if p := d.Property(name); p != nil && p.Required {
			all[name] = service
		}
	}
	maps.Copy(all, own)
	return componenttest.New(s.T, d, all, append(options, poolOf(s.Database), componenttest.Service("in", json.TreeReader, nil),
		componenttest.Service("out", json.Writer, nil), componenttest.Service("csv", csv.Reader, nil))...)
}

func (s site) run(statements string) { s.Helper(); s.SQL(s.T, statements) }

func (s site) equal(got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("-want +got:\n%s", diff)
	}
}

func (s site) holds(query string, rows ...string) {
	s.Helper()
	s.equal(s.SQL(s.T, query), strings.Join(rows, "\n"))
}

// passes runs files, and returns what went to a relationship if nothing failed.
func (s site) passes(h *componenttest.Harness, relationship string, files ...file) []file {
	s.Helper()
	out := h.Run(files...)
	if len(out["failure"]) > 0 || h.Pending() > 0 || h.Err() != nil {
		s.Fatalf("it failed: %v\n%s", h.Err(), h.Log())
	}
	return out[relationship]
}

func contents(files []file) []string { return componenttest.Outputs{"": files}.Contents("") }

func (s site) either(postgres, other string) string {
	if s.postgres {
		return postgres
	}
	return other
}
