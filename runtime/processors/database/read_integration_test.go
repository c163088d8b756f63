//go:build integration

package database_test

import (
	"strings"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/database"
	"millrace.dev/millrace/runtime/processors/enrich"
	"millrace.dev/millrace/runtime/services/avro"
	db "millrace.dev/millrace/runtime/services/database"
)

// everyDigit copies a table through Avro, with and without logical types.
func everyDigit(s site) {
	columns := "(id BIGINT PRIMARY KEY, money DECIMAL(30, 10), ratio DOUBLE PRECISION, day DATE, clock TIME(6), note TEXT, " + s.either(
		"at TIMESTAMP, data BYTEA, zoned TIMESTAMPTZ, free NUMERIC, tags TEXT[], doc JSONB, token UUID, small REAL, yes BOOLEAN)",
		"at DATETIME(6), data BLOB, big BIGINT UNSIGNED, small FLOAT, yes BOOLEAN)")
	s.run("CREATE TABLE originals " + columns + "; CREATE TABLE copies " + columns + "; INSERT INTO originals (id) VALUES (1); " +
		"INSERT INTO originals VALUES (9223372036854775807, 12345678901234567890.0123456789, 0.1, '1899-12-31', '23:59:59.999999', '漢\t字\n', '2024-02-29 01:02:03.456789', " +
		s.either(`'\x005c41', '2024-02-29 01:02:03.456789+05:30', 1.23456789012345678901, '{"a,\"b",NULL}', '{"a": [1]}', gen_random_uuid(), 0.1, true)`,
			"x'005c41', 18446744073709551615, 0.1, true)"))
	for logical, action := range (props{"true": "INSERT", "false": "UPSERT"}) {
		read := s.start(database.ExecuteSQL, props{"SQL Query": "SELECT * FROM originals", "Use Avro Logical Types": logical, "Compression Format": "SNAPPY"})
		write := s.start(database.PutDatabaseRecord, props{"Statement Type": action, "Table Name": "copies", "Record Reader": "avro"},
			componenttest.Service("avro", avro.Reader, nil))
		s.passes(write, "success", s.passes(read, "success")...)
		s.holds("SELECT * FROM copies ORDER BY id", s.SQL(s.T, "SELECT * FROM originals ORDER BY id"))
		s.run("DELETE FROM copies")
	}
}

func queries(s site) {
	s.run("CREATE TABLE parts (id INT, price DECIMAL(6, 2), made " + s.either("TIMESTAMP", "DATETIME") + "); " +
		"INSERT INTO parts VALUES (1, 1.50, '2024-01-02 03:04:05'), (2, 2, NULL), (3, 3, NULL)")
	h := s.start(database.ExecuteSQLRecord, props{"Max Rows Per FlowFile": "2", "Max Wait Time": "${wait:replaceNull('0 sec')}"})
	parts := s.passes(h, "success", file{Content: "SELECT * FROM parts WHERE id >= ? ORDER BY id; ", Attributes: props{"sql.args.1.type": "4", "sql.args.1.value": "1"}})
	s.equal(contents(parts), []string{`[{"id":1,"price":"1.50","made":"2024-01-02 03:04:05.0"},{"id":2,"price":"2.00","made":null}]`, `[{"id":3,"price":"3.00","made":null}]`})
	last := parts[1].Attributes
	s.equal([]string{last["fragment.index"], last["fragment.count"], last["executesql.row.count"]}, []string{"1", "2", "1"})
	s.equal(contents(s.passes(h, "success", file{Content: "SELECT id FROM parts WHERE id = 9"}, file{Content: "DELETE FROM parts WHERE id = 3"})), []string{"[]", "[]"})
	s.holds("SELECT COUNT(*) FROM parts", "2")

	failed := h.Run(file{Content: "SELECT nothing FROM parts"}, file{Content: s.either("SELECT pg_sleep(3)", "SELECT SLEEP(3)"), Attributes: props{"wait": "20 millis"}})["failure"]
	for i, cause := range []string{"nothing", "ran out of time"} {
		if len(failed) != 2 || !strings.Contains(failed[i].Attributes["executesql.error.message"], cause) {
			s.Fatalf("no failure mentions %q: %v\n%s", cause, failed, h.Log())
		}
	}
}

func newRows(s site) {
	s.run("CREATE TABLE events (id INT, at " + s.either("TIMESTAMP", "DATETIME(6)") + ")")
	settings := props{"Table Name": "events", "Maximum-value Columns": "at", "Initial Load Strategy": "Start at Current Maximum Values"}
	early := s.start(database.QueryDatabaseTable, settings)
	s.equal(len(early.Run()), 0)
	s.run("INSERT INTO events VALUES (3, '2024-01-01 00:00:00.000002'), (1, '2024-01-01 00:00:00.000001'), (2, '2024-01-01 00:00:00.000001')")
	s.equal(s.passes(early, "success")[0].Attributes["querydbtable.row.count"], "3")
	s.equal(len(s.start(database.QueryDatabaseTable, settings).Run()), 0)

	h := s.start(database.QueryDatabaseTableRecord, props{
		"Table Name": "events", "Maximum-value Columns": "at", "Max Rows Per FlowFile": "1", "Maximum Number of Fragments": "1", "Transaction Isolation Level": "8",
	})
	var got []string
	for _, f := range s.passes(h, "success") {
		got = append(got, f.Attributes["record.count"], f.Attributes["maxvalue.at"])
	}
	s.equal(got, []string{"2", "2024-01-01 00:00:00.000001", "1", "2024-01-01 00:00:00.000002"})
	h.Restart()
	s.run("INSERT INTO events VALUES (4, '2024-01-02')")
	s.equal(contents(s.passes(h, "success")), []string{`[{"id":4,"at":"2024-01-02 00:00:00.0"}]`})
}

func pages(s site) {
	s.run("CREATE TABLE pages (id INT); INSERT INTO pages VALUES (1), (2), (5)")
	h := s.start(database.GenerateTableFetch, props{"Table Name": "${table}", "Maximum-value Columns": "id", "Partition Size": "2"})
	ask := file{Attributes: props{"table": "pages"}}
	s.equal(contents(s.passes(h, "success", ask)), []string{
		"SELECT * FROM pages WHERE id <= 5 ORDER BY id LIMIT 2", "SELECT * FROM pages WHERE id <= 5 ORDER BY id LIMIT 2 OFFSET 2",
	})
	s.run("INSERT INTO pages VALUES (6), (NULL)")
	s.equal(contents(s.passes(h, "success", ask, ask)), []string{"SELECT * FROM pages WHERE id > 5 AND id <= 6 ORDER BY id LIMIT 2"})
	s.equal(len(h.Run(file{Attributes: props{"table": "pages WHERE 1 = 0 UNION SELECT 1"}})["failure"]), 1)

	var counts []string
	ranges := s.passes(s.start(database.GenerateTableFetch, props{"Table Name": "pages", "Column for Value Partitioning": "id", "Partition Size": "3"}), "success")
	for _, f := range s.passes(s.start(database.ExecuteSQL, nil), "success", ranges...) {
		counts = append(counts, f.Attributes["executesql.row.count"])
	}
	s.equal(counts, []string{"3", "2"})
}

func tables(s site) {
	update := s.start(database.UpdateDatabaseTable, props{"Table Name": "grown", "Create Table Strategy": "Create If Not Exists", "Primary Key Fields": "code"})
	put := s.start(database.PutDatabaseRecord, props{"Statement Type": "UPSERT", "Table Name": "grown"})
	for _, content := range []string{`{"code":"a","n":1}`, `{"code":"a","n":2,"Odd \"name` + "`" + `?":1.5}`} {
		s.passes(put, "success", s.passes(update, "success", file{Content: content})...)
	}
	s.holds("SELECT * FROM grown", "a\t2\t1.5")

	list := s.start(database.ListDatabaseTables, props{"Table Name Pattern": "gr_w%", "Include Count": "true"})
	found := s.passes(list, "success")
	s.equal([]any{len(found), found[0].Attributes["db.table.fullname"], found[0].Attributes["db.table.count"]}, []any{1, s.either("public", "millrace") + ".grown", "1"})
	list.Restart()
	s.equal(len(list.Run()), 0)
}

func lookups(s site) {
	s.run("CREATE TABLE cities (id INT, name TEXT); INSERT INTO cities VALUES (1, 'Oslo')")
	settings := props{db.PoolProperty: "pool", "Table Name": "cities", "Lookup Key Column": "id", "Cache Size": "5"}
	h := s.start(enrich.LookupRecord, props{"Lookup Service": "cities", "Result RecordPath": "/city", "key": "/id"}, componenttest.Service("cities", db.RecordLookup, settings))
	s.equal(contents(s.passes(h, "success", file{Content: `[{"id":1},{"id":2}]`})), []string{`[{"id":1,"city":{"id":1,"name":"Oslo"}},{"id":2,"city":null}]`})

	settings["Lookup Value Column"] = "name"
	h = s.start(enrich.LookupAttribute, props{"Lookup Service": "cities", "city": "${id}"}, componenttest.Service("cities", db.ValueLookup, settings))
	for range 2 {
		s.equal(s.passes(h, "matched", file{Attributes: props{"id": "1"}})[0].Attributes["city"], "Oslo")
		s.run("DELETE FROM cities")
	}
}
