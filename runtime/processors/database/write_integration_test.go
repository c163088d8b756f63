//go:build integration

package database_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/database"
	"millrace.dev/millrace/runtime/services/csv"
	db "millrace.dev/millrace/runtime/services/database"
	"millrace.dev/millrace/test/servers"
)

func statementTypes(s site) {
	s.run("CREATE TABLE people (id INT PRIMARY KEY, first_name VARCHAR(40), age INT)")
	h := s.start(database.PutDatabaseRecord, props{"Statement Type": "Use statement.type Attribute", "Table Name": "people", "Field Containing SQL": "sql"})
	do := func(kind, records string) file {
		return file{Attributes: props{"statement.type": kind}, Content: records}
	}
	s.equal(len(s.passes(h, "success",
		do("INSERT", `[{"id":1,"firstName":"a\\b'c","age":30.0,"extra":1},{"id":2,"firstName":"Bo","age":null},{"id":3,"firstName":"Cy","age":"7"}]`),
		do("upsert", `[{"id":3,"age":8},{"id":4,"age":1},{"id":4,"age":2}]`),
		do("INSERT_IGNORE", `[{"id":1,"age":99},{"id":5,"age":5}]`),
		do("UPDATE", `{"first_name":"Di","id":4}`),
		do("DELETE", `[{"id":2,"age":null},{"id":5,"age":6}]`),
		do("SQL", `{"sql":"UPDATE people SET first_name = 'Ed?' WHERE id = 5"}`),
	)), 6)
	s.holds("SELECT * FROM people ORDER BY id", "1\ta\\b'c\t30", "3\tCy\t8", "4\tDi\t2", "5\tEd?\t5")

	h = s.start(database.PutDatabaseRecord, props{
		"Statement Type": "Use Record Path", "Statement Type Record Path": "/op", "Data Record Path": "/row", "Table Name": "people", "Delete Keys": "id",
		"Pre-Processing SQL": "DELETE FROM people WHERE id > 1; DELETE FROM people", "Post-Processing SQL": "UPDATE people SET first_name = '${who}'",
	})
	s.passes(h, "success", file{Attributes: props{"who": `O'\`}, Content: `[{"op":"c","row":{"id":1,"age":1}},{"op":"c","row":{"id":2,"age":1}},
		{"op":"u","row":{"id":2,"age":9}},{"op":"d","row":{"id":1,"age":0}}]`})
	s.holds("SELECT * FROM people", "2\tO'\\\t9")
}

func refusedRecords(s site) {
	s.run("CREATE TABLE strict (id INT PRIMARY KEY, name VARCHAR(3) NOT NULL)")
	settings := props{"Statement Type": "INSERT", "Table Name": "${table:replaceNull('strict')}"}
	out := s.start(database.PutDatabaseRecord, settings).Run(
		file{Content: `{"id":1,"name":"a"}`},
		file{Content: `[{"id":2,"name":"b"},{"id":1,"name":"dup"}]`},
		file{Content: `{"id":3,"name":"too long"}`},
		file{Content: `{"id":4}`},
		file{Content: `{"id":5,"name":"e"}`, Attributes: props{"table": "strict; DROP TABLE strict"}},
		file{Content: `[{"id":6,"name":"f"},{"id":`},
		file{Content: `{"id":7,"name":"g"}`},
	)
	s.holds("SELECT id FROM strict ORDER BY id", "1", "7")
	s.equal(len(out["failure"]), 5)
	for i, cause := range []string{"uplicate", "too long", `column "name"`, "no such table"} {
		if message := out["failure"][i].Attributes["putdatabaserecord.error"]; !strings.Contains(message, cause) {
			s.Errorf("%q does not mention %q", message, cause)
		}
	}

	settings["Rollback On Failure"] = "true"
	h := s.start(database.PutDatabaseRecord, settings)
	s.equal(len(h.Run(file{Content: `{"id":1,"name":"dup"}`}, file{Content: `{"id":8,"name":"h"}`})), 0)
	s.equal(h.Pending(), 2)
	s.holds("SELECT id FROM strict ORDER BY id", "1", "7")
}

func statements(s site) {
	s.run("CREATE TABLE notes (id " + s.either("SERIAL", "INT AUTO_INCREMENT") + " PRIMARY KEY, body TEXT, day DATE, done BOOLEAN)")
	convert := s.start(database.ConvertJSONToSQL, props{"Statement Type": "INSERT", "Table Name": "notes"})
	made := s.passes(convert, "sql", file{Content: `[{"body":"it's ?","day":"2024-02-29","done":true},{"body":"b","day":null,"done":false},{"BODY":{"a":1}}]`})
	s.equal(made[0].Content, "INSERT INTO notes (body, day, done) VALUES (?, ?, ?)")
	s.equal(len(s.passes(s.start(database.PutSQL, nil), "success", made[2], made[0], made[1])), 3)
	s.holds("SELECT body FROM notes ORDER BY id", "it's ?", "b", `{"a":1}`)
	s.holds("SELECT day FROM notes WHERE done", "2024-02-29")

	h := s.start(database.PutSQL, props{"SQL Statement": "INSERT INTO notes (body, day) VALUES ('${body}', ?)", "Obtain Generated Keys": "true"})
	note := func(body, day string) file {
		return file{Attributes: props{"body": body, "sql.args.1.type": "91", "sql.args.1.value": day, "sql.args.1.format": "dd/MM/yyyy"}}
	}
	const awkward = `\'); DELETE FROM notes; -- `
	s.equal(s.passes(h, "success", note(awkward+".", "31/12/1999"))[0].Attributes["sql.generated.key"], "4")
	s.holds("SELECT body, day FROM notes WHERE id = 4", awkward+".\t1999-12-31")

	out := s.start(database.PutSQL, nil).Run(file{Content: "DELETE FROM notes WHERE id = 1"}, file{Content: "INSERT INTO notes (id) VALUES (2)"},
		file{Content: "DELETE FROM notes WHERE id = ?"}, file{Content: ""}, file{Content: "DELETE FROM notes WHERE id = 3;"})
	s.equal(out["failure"][0].Attributes["error.sql.state"][:2], "23")
	s.equal(len(out["failure"]), 3)
	s.holds("SELECT id FROM notes ORDER BY id", "2", "4")
}

func fragments(s site) {
	s.run("CREATE TABLE steps (n INT PRIMARY KEY)")
	part := func(id string, index, n int) file {
		return file{Content: fmt.Sprintf("INSERT INTO steps VALUES (%d)", n), Attributes: props{"fragment.identifier": id, "fragment.index": fmt.Sprint(index), "fragment.count": "2"}}
	}
	h := s.start(database.PutSQL, props{"Transaction Timeout": "1 hour"})
	s.equal(len(h.Run(part("a", 0, 1), part("b", 0, 2), part("a", 0, 1), part("c", 0, 9))), 0)
	h.Restart()
	out := h.Run(part("a", 1, 3), part("b", 1, 2))
	s.equal([]int{len(out["success"]), len(out["failure"]), len(h.Flush()["failure"])}, []int{3, 2, 1})
	s.holds("SELECT n FROM steps ORDER BY n", "1", "3")
}

func deadlock(s site) {
	victim := file{Content: s.either("DO $$ BEGIN RAISE deadlock_detected; END $$", "SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213")}
	s.equal(len(s.start(database.PutSQL, nil).Run(victim)["retry"]), 1)
	h := s.start(database.PutSQL, nil, componenttest.Terminate("retry"))
	s.equal([]int{len(h.Run(victim)), h.Pending()}, []int{0, 1})
}

func poolByName(s site) {
	h := s.start(database.PutSQL, props{"JDBC Connection Pool": "pools", "SQL Statement": "CREATE TABLE chosen (n INT)"},
		componenttest.Service("pools", db.PoolLookup, props{"main": "pool"}))
	out := h.Run(file{Attributes: props{"database.name": "other"}}, file{Attributes: props{"database.name": "main"}})
	s.equal(out["failure"][0].Attributes["database.name"], "other")
	s.holds("SELECT COUNT(*) FROM chosen", "0")
}

// crash kills the server while a FlowFile's transaction is open.
func crash(s site) {
	s.run("CREATE TABLE ledger (n INT PRIMARY KEY)")
	h := s.start(database.PutDatabaseRecord, props{
		"Statement Type": "INSERT", "Table Name": "ledger",
		"Post-Processing SQL": s.either("SELECT pg_sleep(0.1) FROM pause, generate_series(1, 600)", "DO (SELECT SLEEP(60) FROM pause)"),
	})
	s.run("CREATE TABLE pause (n INT); INSERT INTO pause VALUES (1)")
	done := make(chan componenttest.Outputs)
	go func() { done <- h.Run(file{Content: `[{"n":1},{"n":2}]`}) }()
	waiting := s.either("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'", "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'")
	for deadline := time.Now().Add(time.Minute); s.SQL(s.T, waiting) == "" && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	s.Kill()
	s.equal(len(<-done), 0)
	s.equal(len(h.Run()), 0)
	s.equal(h.Pending(), 1)
	s.Restart()
	s.run("DELETE FROM pause")
	s.equal(len(h.Run()["success"]), 1)
	s.holds("SELECT n FROM ledger ORDER BY n", "1", "2")
}

func TestIntegrationClickHouse(t *testing.T) {
	t.Parallel()
	s := site{T: t, Database: servers.ClickHouse(t)}
	s.run("CREATE TABLE hits (id UInt64, page Nullable(String), at DateTime, cost Decimal(18, 4)) ENGINE = MergeTree() ORDER BY id")
	h := s.start(database.PutDatabaseRecord, props{"Statement Type": "INSERT", "Table Name": "hits"})
	s.passes(h, "success", file{Content: `[{"id":18446744073709551615,"page":"it's\t\\?","at":"2024-02-29 10:00:00","cost":12.3456},{"id":1,"at":"2024-03-01T00:00:00","cost":1.0001}]`})
	s.equal(len(h.Run(file{Content: `{"id":"many"}`})["failure"]), 1)
	h = s.start(database.QueryDatabaseTableRecord, props{"Table Name": "hits", "Maximum-value Columns": "at", "initial.maxvalue.at": "2024-01-01 00:00:00"})
	s.equal(contents(s.passes(h, "success")), []string{`[{"id":"1","page":null,"at":"2024-03-01 00:00:00.0","cost":"1.0001"},` +
		`{"id":"18446744073709551615","page":"it's\t\\?","at":"2024-02-29 10:00:00.0","cost":"12.3456"}]`})
	s.equal(len(h.Run()), 0)
	s.equal(s.passes(s.start(database.ListDatabaseTables, nil), "success")[0].Attributes["db.table.fullname"], "default.hits")
}

// BenchmarkInsert compares PutDatabaseRecord, CSV reading included, with psql's COPY of the same file.
func BenchmarkInsert(b *testing.B) {
	const rows = 500_000
	server := servers.Postgres(b)
	server.SQL(b, "CREATE TABLE orders (id BIGINT PRIMARY KEY, customer TEXT, amount NUMERIC(12, 2), placed TIMESTAMP, paid BOOLEAN)")
	var content strings.Builder
	content.WriteString("id,customer,amount,placed,paid\n")
	for i := range rows {
		fmt.Fprintf(&content, "%d,customer %d,%d.%02d,2024-03-%02d 10:%02d:00,%t\n", i, i%9973, i%5000, i%100, i%28+1, i%60, i%3 == 0)
	}
	path := filepath.Join(b.TempDir(), "orders.csv")
	if err := os.WriteFile(path, []byte(content.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	h := componenttest.New(b, database.PutDatabaseRecord, props{db.PoolProperty: "pool", "Record Reader": "csv", "Statement Type": "INSERT", "Table Name": "orders"},
		poolOf(server), componenttest.Service("csv", csv.Reader, nil), componenttest.Terminate("success"))
	timed := func(load func()) time.Duration {
		server.SQL(b, "TRUNCATE orders; CHECKPOINT")
		began := time.Now()
		load()
		took := time.Since(began)
		if got := server.SQL(b, "SELECT COUNT(*) FROM orders"); got != fmt.Sprint(rows) {
			b.Fatalf("%s rows were loaded\n%s", got, h.Log())
		}
		return took
	}
	var theirs, ours time.Duration
	for b.Loop() {
		theirs += timed(func() { server.SQL(b, `\copy orders FROM '`+path+`' CSV HEADER`) })
		ours += timed(func() { h.Run(file{Content: content.String()}) })
	}
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "of-COPY")
	b.ReportMetric(float64(rows*b.N)/ours.Seconds(), "rows/s")
}
