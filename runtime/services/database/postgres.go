package database

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"millrace.dev/millrace/runtime/firstuse"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
	"millrace.dev/millrace/runtime/stall"
)

var postgres = &Dialect{
	Name: "PostgreSQL", Quoting: syntax.Quoting{Dollars: true}, Atomic: true,
	configure: configurePostgres, quotes: [2]string{`"`, `"`}, fold: strings.ToLower, marker: "$", diagnose: diagnosePostgres,
	// Text of no declared type lets the server take it for whatever the statement needs.
	bind: func(v record.Value) any { return string(appendPostgres(nil, v)) },
	columnsQuery: `SELECT n.nspname, c.relname, a.attname, COALESCE(b.typname, t.typname),
	(a.attnotnull AND NOT a.atthasdef AND a.attidentity = '')::int,
	EXISTS (SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indisprimary AND a.attnum = ANY (i.indkey))::int,
	(c.relkind IN ('r', 'p') AND NOT c.relhasrules AND NOT c.relrowsecurity AND version() LIKE 'PostgreSQL%')::int
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
	JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_type b ON b.oid = t.typbasetype
WHERE c.oid = to_regclass(COALESCE(quote_ident(NULLIF(?::text, '')) || '.', '') || quote_ident(?::text)) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum`,
	tablesQuery: `SELECT '', n.nspname, c.relname,
	CASE WHEN n.nspname ~ '^pg_' OR n.nspname = 'information_schema' THEN 'SYSTEM ' ELSE '' END ||
	CASE c.relkind WHEN 'r' THEN 'TABLE' WHEN 'p' THEN 'PARTITIONED TABLE' WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'FOREIGN TABLE' END,
	obj_description(c.oid, 'pg_class')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY 4, 2, 3`,
	columnTypes: map[record.Kind]string{
		record.Boolean: "BOOLEAN", record.Int: "INTEGER", record.Long: "BIGINT", record.Float: "REAL", record.Double: "DOUBLE PRECISION",
		record.Decimal: "NUMERIC", record.Date: "DATE", record.Time: "TIME", record.Timestamp: "TIMESTAMP", record.Bytes: "BYTEA", record.String: "TEXT",
	},
}

func configurePostgres(t *target) (opener, error) {
	if !strings.HasPrefix(t.address, "/") {
		t.address = "///" + t.address // jdbc:postgresql:database
	}
	hosts, database, err := t.locate("5432")
	if err != nil {
		return nil, err
	}
	mode := strings.ToLower(t.take("sslmode"))
	if ssl, given := t.options["ssl"]; t.flag("ssl") || given && ssl.value == "" {
		mode = cmp.Or(mode, "verify-full")
	}
	named, optional := t.options["sslrootcert"].value != "", slices.Contains([]string{"", "allow", "prefer"}, mode)
	switch {
	case optional && named:
		mode, optional = "verify-ca", false
	case mode == "require", mode == "verify-ca" && !named: // The system's authorities vouch for anyone's own name.
		mode = "verify-full"
	case !optional && !slices.Contains([]string{"disable", "verify-ca", "verify-full"}, mode):
		return nil, errors.New("has an sslmode that PostgreSQL does not know")
	}
	if strings.HasSuffix(t.options["sslfactory"].value, "NonValidatingFactory") {
		return nil, unverified("a NonValidatingFactory", "sslrootcert")
	}
	if factory := t.options["sslfactory"].value; strings.HasPrefix(factory, "org.postgresql.ssl.") {
		t.take("sslfactory")
	}
	role, ok := map[string]string{
		"": "any", "any": "any", "primary": "read-write", "master": "read-write", "secondary": "standby", "slave": "standby", "preferSecondary": "prefer-standby",
	}[t.options["targetservertype"].value]
	if ok {
		t.take("targetServerType")
	}
	query := url.Values{"sslmode": {cmp.Or(mode, "prefer")}, "target_session_attrs": {role}, "application_name": {"millrace"}}
	for ours, theirs := range map[string]string{
		"sslrootcert": "sslrootcert", "sslcert": "sslcert", "sslkey": "sslkey", "sslpassword": "sslpassword", "sslnegotiation": "sslNegotiation",
		"channel_binding": "channelBinding", "application_name": "ApplicationName", "search_path": "currentSchema", "options": "options",
	} {
		if value := t.take(theirs); value != "" {
			query.Set(ours, value)
		}
	}
	if t.flag("readOnly") {
		query.Set("default_transaction_read_only", "on")
	}
	dialer := stall.Dialer{Connect: t.period(time.Second, "connectTimeout", "loginTimeout"), Silence: t.period(time.Second, "socketTimeout")}
	address := url.URL{Scheme: "postgres", Host: strings.Join(hosts, ","), RawQuery: strings.ReplaceAll(query.Encode(), "+", "%20")}
	return func() (driver.Connector, error) {
			config, err := pgx.ParseConfig(address.String())
			if err != nil {
				return nil, cmp.Or(errors.Unwrap(err), errors.New("the options do not go together")) // Its own text quotes them.
			}
			config.User, config.Password, config.Database = t.user, t.password, cmp.Or(database, t.user)
			config.DialFunc = dialer.DialContext
			// Keeping no prepared statements suits PgBouncer, and tables that change.
			config.DefaultQueryExecMode = pgx.QueryExecModeExec
			config.RuntimeParams["client_encoding"], config.RuntimeParams["DateStyle"] = "UTF8", "ISO"
			if zone := localZone(); zone != "" {
				config.RuntimeParams["TimeZone"] = zone
			}
			if !optional {
				return stdlib.GetConnector(*config), nil
			}
			return opportunePostgres(config, firstuse.Memory{Host: t.host, Instead: "name the server's authority with sslrootcert in the URL"}), nil
		}, t.finish(`reWriteBatchedInserts stringtype prepareThreshold preparedStatementCacheQueries preparedStatementCacheSizeMiB preferQueryMode
		defaultRowFetchSize tcpKeepAlive tcpNoDelay binaryTransfer loggerLevel logLevel logUnclosedConnections assumeMinServerVersion loadBalanceHosts
		hostRecheckSeconds autosave escapeSyntaxCallMode useSSL useUnicode characterEncoding charSet serverTimezone autoReconnect pgbouncer`)
}

// opportunePostgres takes a configuration whose attempts are each server with TLS and without.
func opportunePostgres(config *pgx.ConnConfig, met firstuse.Memory) driver.Connector {
	attempts := append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
	serverOf := func(a *pgconn.FallbackConfig) string { return net.JoinHostPort(a.Host, strconv.Itoa(int(a.Port))) }
	o := &opportunist{
		Connector: stdlib.GetConnector(*config), met: met,
		offersNone: func(err error) bool { return strings.Contains(err.Error(), "server refused TLS") },
	}
	for _, a := range attempts {
		o.servers = append(o.servers, serverOf(a))
	}
	o.servers = slices.Compact(o.servers)
	o.connect = func(ctx context.Context, m *meeting) (driver.Conn, bool, error) {
		var allowed []*pgconn.FallbackConfig
		for _, a := range attempts {
			if a.TLSConfig != nil {
				allowed = append(allowed, &pgconn.FallbackConfig{Host: a.Host, Port: a.Port, TLSConfig: m.checking(a.TLSConfig, serverOf(a))})
			} else if m.mayBePlain(serverOf(a)) {
				allowed = append(allowed, a)
			}
		}
		own := *config
		own.Host, own.Port, own.TLSConfig, own.Fallbacks = allowed[0].Host, allowed[0].Port, allowed[0].TLSConfig, allowed[1:]
		conn, err := stdlib.GetConnector(own).Connect(ctx)
		if err != nil {
			return nil, false, err
		}
		_, secure := conn.(*stdlib.Conn).Conn().PgConn().Conn().(*tls.Conn)
		return conn, secure, nil
	}
	return o
}

// localZone returns the name of the worker's time zone, which JDBC gives each session, if it is known.
func localZone() string {
	if name := time.Local.String(); name != "Local" {
		return name
	}
	if name, _ := time.Now().Zone(); name == "UTC" {
		return name
	}
	return ""
}

// diagnosePostgres follows the manual's appendix of error codes.
func diagnosePostgres(e *Error) bool {
	server, ok := errors.AsType[*pgconn.PgError](e.Err)
	if !ok {
		return false
	}
	e.State = server.Code
	if where, _, _ := strings.Cut(server.Where, ":"); strings.HasPrefix(where, "COPY ") {
		e.Err = fmt.Errorf("%w, at %s", e.Err, where)
	}
	switch class := server.Code[:min(2, len(server.Code))]; {
	case server.Code == "57014":
		e.Cause = Slow
	case server.Code == "53400", server.Code == "08P01" && server.SeverityUnlocalized == "ERROR" && server.Routine != "":
		// A configured limit, or the wrong number of arguments. PgBouncer gives 08P01 for its outages, with no routine.
	case class == "40" && server.Code != "40002", slices.Contains([]string{"55P03", "55006", "72000"}, server.Code):
		e.Cause = Contended
	case slices.Contains([]string{"08", "53", "57"}, class), slices.Contains([]string{"25006", "58000", "58030"}, server.Code), server.SeverityUnlocalized == "FATAL":
		e.Cause = Unavailable // 25006 is a primary that has become a standby.
	}
	return true
}

// appendPostgres appends a value that is not null in PostgreSQL's text format.
func appendPostgres(dst []byte, v record.Value) []byte {
	switch v.Kind() {
	case record.Timestamp:
		return v.Time().AppendFormat(dst, wallLayout+"-07:00:00")
	case record.Date, record.Time, record.Map, record.Nested:
		return append(dst, Text(v)...)
	case record.Bytes:
		return hex.AppendEncode(append(dst, `\x`...), v.Bytes())
	case record.Array:
		dst = append(dst, '{')
		for i, element := range v.Elements() {
			if i > 0 {
				dst = append(dst, ',')
			}
			if element.IsNull() {
				dst = append(dst, "NULL"...)
			} else if element.Kind() == record.Array {
				dst = appendPostgres(dst, element)
			} else {
				text := strings.ReplaceAll(string(appendPostgres(nil, element)), `\`, `\\`)
				dst = append(dst, `"`+strings.ReplaceAll(text, `"`, `\"`)+`"`...)
			}
		}
		return append(dst, '}')
	}
	return v.AppendText(dst)
}

func postgresElement(arrayType string) *record.Type {
	switch kind := sqlTypes()[strings.ToLower(arrayType[1:])].Kind(); kind {
	case record.Boolean, record.Int, record.Long, record.Float, record.Double:
		return record.Of(kind)
	}
	return record.Of(record.String)
}

var postgresTypes = sync.Pool{New: func() any { return pgtype.NewMap() }}

// postgresArray reads an array's text. One of several dimensions is flattened.
func postgresArray(text string, element *record.Type) (_ record.Value, err error) {
	types := postgresTypes.Get().(*pgtype.Map)
	defer postgresTypes.Put(types)
	var texts pgtype.FlatArray[pgtype.Text]
	if err := types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &texts); err != nil {
		return record.Value{}, err
	}
	values := make([]record.Value, len(texts))
	for i, item := range texts {
		if values[i] = record.NullValue(); item.Valid && err == nil {
			values[i], err = scalar(item.String, element.Kind)
		}
	}
	return record.ArrayValue(values), err
}
