package database

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/sijms/go-ora/v2/configurations"
	"github.com/sijms/go-ora/v2/network"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/database/clickhouse"
)

func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"jdbc:postgresql://a:1,b/db?sslmode=require&ApplicationName=x&reWriteBatchedInserts=true": "",
		"jdbc:postgresql:db": "",
		"jdbc:mysql://localhost?useSSL=false&serverTimezone=Asia/Shanghai": "",
		"jdbc:sqlserver://;serverName=h;port=3342;databaseName=n":          "",
		"jdbc:oracle:thin:@h:1521:xe":                                      "",
		"jdbc:ch:https://h/default?compress=1":                             "",
		"jdbc:oracle:thin:scott/hunter2@h:1521/pdb":                        "holds a password",
		"jdbc:sqlserver://h;password={hunter2;x=}}}":                       "holds a password",
		"jdbc:hive2://h/default;password=hunter2":                          `unsupported-setting is for "hive2"`,
		"jdbc:postgresql://h/db?password=hunter2&socketFactory=x":          `unsupported-setting has the option "socketFactory"`,
		"jdbc:sqlserver://h;trustServerCertificate=true":                   "always verifies TLS",
		"jdbc:mysql://a,b/db":                                              "several servers",
		"jdbc:mysql://root:hunter2@h:port/db":                              "invalid has a port",
		"postgres://me:hunter2@h/db":                                       "invalid is not a JDBC URL",
	} {
		var got string
		for _, p := range componenttest.Problems(ConnectionPool, map[string]string{urlProperty: url, "Database Driver Class Name": "any"}) {
			got += string(p.Code) + " " + strings.TrimPrefix(p.Message, `"`+urlProperty+`" `)
		}
		if !strings.Contains(got, want) || want == "" && got != "" || strings.Contains(got, "hunter2") {
			t.Errorf("%s gave %q, want %q", url, got, want)
		}
		if to, _ := parseURL(url); want == "" {
			open, _ := to.dialect.configure(to)
			if _, err := open(); err != nil {
				t.Errorf("%s: %v", url, err)
			}
		}
	}
}

func TestOracleDriverReadsDescriptors(t *testing.T) {
	for address, want := range map[string]string{"h:1522:xe": "h 1522 xe ", "//h/pdb": "h 1521  pdb", "tcps://h:2484/pdb": "h 2484  pdb"} {
		descriptor, _ := oracleDescriptor(address)
		config, err := configurations.ParseConfig("oracle://u:p@:0?connStr=" + descriptor)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(config.Servers[0].Addr, " ", config.Servers[0].Port, " ", config.SID, " ", config.ServiceName); got != want {
			t.Errorf("%s gave %q, want %q", address, got, want)
		}
	}
}

func FuzzURL(f *testing.F) {
	for _, seed := range []string{"postgresql://a:1,b/c?ssl", "sqlserver://h\\i;a={b}}};c", "oracle:thin:a/b@c:1:d", "ch:https://h", "mysql://[::1]/d?a=%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if to, err := parseURL("jdbc:" + text); err == nil {
			if open, err := to.dialect.configure(to); open == nil && err == nil {
				t.Error("there is neither a connector nor an error")
			}
			to.dialect.Split(text)
			to.dialect.Locate(TableName{Table: text})
		}
	})
}

func TestArgumentsAreFoundOnlyInCode(t *testing.T) {
	for _, c := range []struct {
		in         *Dialect
		jdbc, want string
	}{
		{postgres, `SELECT ?, '?''?', "?", E'a''\'?', $a$ ? $a$, j ?? 'k', '\', ? -- ?`, `SELECT $1, '?''?', "?", E'a''\'?', $a$ ? $a$, j ? 'k', '\', $2 -- ?`},
		{sqlServer, "SELECT [a]]?], ? /* ? */", "SELECT [a]]?], @p1 /* ? */"},
		{oracle, "{call p(?, ?)}", "call p(:1, :2)"},
	} {
		if got, _ := c.in.native(c.jdbc); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if got := postgres.Split("a ';'; DO $$ b; $$; c\\; d; -- e;"); !slices.Equal(got, []string{"a ';'", "DO $$ b; $$", "c; d"}) {
		t.Errorf("got %q", got)
	}
}

func TestAQueryKeepsItsBackslashes(t *testing.T) {
	want := []string{`SELECT 'a\;b'`, "SELECT 2"}
	if got := postgres.Steps(strings.Join(want, ";")); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAttributesStayData(t *testing.T) {
	for _, c := range []struct {
		in                     *Dialect
		statement, value, want string
	}{
		{mySQL, `SELECT 'it\'s', '${a}'`, `\' OR 1`, `SELECT 'it\'s', '\\'' OR 1'`},
		{mySQL, `SELECT '\${a}'`, `'`, ""},
		{postgres, `SELECT '${a}', E'${a}'`, `\'`, `SELECT '\''', E'\\'''`},
		{postgres, `DO $b$ CALL p('${a}') $b$`, `'$5`, `DO $b$ CALL p('''$5') $b$`},
		{postgres, `DO $b$ CALL p('${a}') $b$`, `x $b$; DROP`, ""},
		{sqlServer, `SELECT [${a}]`, `]; DROP`, `SELECT []]; DROP]`},
	} {
		statement, err := expression.Compile(c.statement, expression.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := c.in.Interpolate(statement, expression.Map{"a": c.value}); got != c.want {
			t.Errorf("%s gave %s, %v; want %s", c.statement, got, err, c.want)
		}
	}
}

func TestMerge(t *testing.T) {
	for d, want := range map[*Dialect]string{
		sqlServer: "MERGE INTO x WITH (HOLDLOCK) t USING (SELECT ? AS k, ? AS v) n ON (t.k = n.k) WHEN MATCHED THEN UPDATE SET t.v = n.v WHEN NOT MATCHED THEN INSERT (k, v) VALUES (n.k, n.v);",
		oracle:    "MERGE INTO x t USING (SELECT ? AS k, ? AS v FROM DUAL) n ON (t.k = n.k) WHEN MATCHED THEN UPDATE SET t.v = n.v WHEN NOT MATCHED THEN INSERT (k, v) VALUES (n.k, n.v)",
	} {
		if got, err := d.Statement(Change{Action: Upsert, Table: "x", Columns: []string{"k", "v"}, Keys: []string{"k"}}, 1); got != want {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestCauses(t *testing.T) {
	for _, c := range []struct {
		in   *Dialect
		err  error
		want Cause
	}{
		{postgres, &pgconn.PgError{Code: "40P01"}, Contended},
		{postgres, &pgconn.PgError{Code: "57P01"}, Unavailable},
		{postgres, &pgconn.PgError{Code: "23505"}, Rejected},
		{mySQL, &mysql.MySQLError{Number: 1213}, Contended},
		{mySQL, mysql.ErrInvalidConn, Unavailable},
		{sqlServer, mssql.Error{Number: 1205, Class: 13}, Contended},
		{sqlServer, mssql.Error{Number: 2627, Class: 14}, Rejected},
		{oracle, &network.OracleError{ErrCode: 3113}, Unavailable},
		{oracle, &network.OracleError{ErrCode: 12899}, Rejected},
		{clickHouse, &clickhouse.Error{Code: 252}, Unavailable},
		// These come back on every try, and would hold up all that is behind them.
		{postgres, &pgconn.PgError{Code: "08P01", SeverityUnlocalized: "ERROR", Routine: "exec_bind_message"}, Rejected},
		{postgres, &pgconn.PgError{Code: "53400"}, Rejected},
		{mySQL, &mysql.MySQLError{Number: 1038}, Rejected},
		// These pass, and must not send good data to failure.
		{postgres, &pgconn.PgError{Code: "08P01", Message: "query_wait_timeout"}, Unavailable},
		{postgres, &pgconn.PgError{Code: "72000"}, Contended},
		{mySQL, &mysql.MySQLError{Number: 1020}, Contended},
		{mySQL, &mysql.MySQLError{Number: 3101}, Contended},
		{mySQL, &mysql.MySQLError{Number: 1792}, Unavailable},
		{sqlServer, mssql.Error{Number: 42109, Class: 16}, Unavailable},
		{oracle, &network.OracleError{ErrCode: 31}, Unavailable},
		{oracle, &network.OracleError{ErrCode: 1688}, Unavailable},
		{clickHouse, &clickhouse.Error{Code: 473}, Contended},
		{clickHouse, &clickhouse.Error{Code: 286}, Unavailable},
	} {
		err := (&Conn{Dialect: c.in, pool: &Pool{}}).failed(t.Context(), c.err)
		if got, _ := errors.AsType[*Error](err); got.Cause != c.want || component.IsRetry(err) != (c.want != Rejected) {
			t.Errorf("%s: %#v has the cause %d", c.in.Name, c.err, got.Cause)
		}
	}
}

func TestConvertLosesNothing(t *testing.T) {
	for _, c := range []struct {
		to       Type
		in, want string
	}{
		{Integer, " 7.0", "7"}, {Integer, "7.5", "7.5"}, {VarChar, " 007", " 007"}, {Numeric, "0.12345678901234567890123", "0.12345678901234567890123"},
		{Date, "2024-02-29T23:00:00", "2024-02-29"}, {Timestamp, "2024-02-29 01:02:03.000004", "2024-02-29 01:02:03.000004"}, {Bit, "T", "true"},
	} {
		if got := Text(c.to.Convert(record.StringValue(c.in))); got != c.want {
			t.Errorf("%q as type %d is %q, want %q", c.in, c.to, got, c.want)
		}
	}
}
