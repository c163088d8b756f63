package database

import (
	"cmp"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
	"millrace.dev/millrace/runtime/services/database/clickhouse"
	"millrace.dev/millrace/runtime/stall"
)

var clickHouse = &Dialect{
	Name: "ClickHouse", Quoting: syntax.Quoting{Backslashes: true},
	configure: configureClickHouse, quotes: [2]string{"`", "`"}, marker: clickhouse.Marker, bind: bindClickHouse, diagnose: diagnoseClickHouse,
	maxArguments: 1 << 20, maxRows: 1 << 20,
	columnsQuery: `SELECT database, table, name, type, 0, is_in_primary_key, 0 FROM system.columns
WHERE database = coalesce(nullIf(?, ''), currentDatabase()) AND table = ?`,
	tablesQuery: `SELECT '', database, name, concat(if(lower(database) IN ('system', 'information_schema'), 'SYSTEM ', ''), if(engine LIKE '%View', 'VIEW', 'TABLE')), ''
FROM system.tables ORDER BY database, name`,
	types: map[string]Type{"int8": SmallInt},
	columnTypes: map[record.Kind]string{
		record.Boolean: "UInt8", record.Int: "Int32", record.Long: "Int64", record.Float: "Float32", record.Double: "Float64",
		record.Decimal: "Decimal(76, 30)", record.Date: "Date32", record.Timestamp: "DateTime64(6)", record.String: "String",
	},
}

func configureClickHouse(t *target) (opener, error) {
	secure := t.flag("ssl")
	if rest, ok := strings.CutPrefix(t.address, "https:"); ok {
		t.address, secure = rest, true
	}
	t.address = strings.TrimPrefix(t.address, "http:")
	address, port := url.URL{Scheme: "http", Path: "/"}, "8123"
	if secure {
		address.Scheme, port = "https", "8443"
	}
	host, database, err := t.locateOne(port)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(t.take("sslmode"), "none") && secure {
		return nil, unverified("sslmode=none", "sslrootcert")
	}
	query := url.Values{"database": {cmp.Or(t.take("database"), database, "default")}}
	for pair := range strings.SplitSeq(t.take("custom_http_params", "custom_settings"), ",") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			query.Set(name, value)
		}
	}
	address.Host, address.RawQuery = host, query.Encode()
	store, silence := trustStore{path: t.take("sslrootcert")}, t.period(time.Millisecond, "socket_timeout")
	return func() (driver.Connector, error) {
		settings, err := store.verifying(host)
		client := stall.Client(silence, func() *tls.Config { return settings.Clone() }, nil)
		return &clickhouse.Connector{Client: client, URL: address.String(), User: cmp.Or(t.user, "default"), Password: t.password}, err
	}, t.finish("compress compress_algorithm decompress decompress_algorithm connect_timeout connection_timeout client_name http_connection_provider buffer_size")
}

func bindClickHouse(v record.Value) any {
	switch kind := v.Kind(); {
	case kind == record.Timestamp:
		return clickhouse.Quote(v.Time().Format(wallLayout))
	case kind == record.Boolean:
		return Integer.Convert(v).Text()
	case kind == record.Null:
		return "NULL"
	case kind.IsNumber() && v.IsFinite():
		return v.Text()
	case kind == record.Array:
		elements := make([]string, len(v.Elements()))
		for i, element := range v.Elements() {
			elements[i] = bindClickHouse(element).(string)
		}
		return "[" + strings.Join(elements, ",") + "]"
	}
	return clickhouse.Quote(Text(v))
}

// diagnoseClickHouse follows the server's ErrorCodes.cpp.
func diagnoseClickHouse(e *Error) bool {
	server, ok := errors.AsType[*clickhouse.Error](e.Err)
	if !ok {
		return false
	}
	switch e.Code = server.Code; {
	case e.Code == 159:
		e.Cause = Slow
	case e.Code == 473:
		e.Cause = Contended
	case slices.Contains([]int{192, 193, 194, 516}, e.Code), // logins
		slices.Contains([]int{173, 201, 202, 203, 241, 243, 252, 364, 439}, e.Code),      // no room
		slices.Contains([]int{198, 209, 210, 236, 279, 319, 394, 425}, e.Code),           // the network, or cut off
		slices.Contains([]int{225, 242, 244, 254, 265, 285, 286, 289, 369, 999}, e.Code): // replicas and Keeper
		e.Cause = Unavailable
	}
	return true
}
