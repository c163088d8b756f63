package database

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	ora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"

	"millrace.dev/millrace/runtime/record"
)

var oracle = &Dialect{
	Name: "Oracle", Atomic: true,
	configure: configureOracle, quotes: [2]string{`"`, `"`}, fold: strings.ToUpper, marker: ":", diagnose: diagnoseOracle,
	bind: func(v record.Value) any {
		if v.Kind().IsTemporal() {
			return ora.TimeStamp(v.Time())
		}
		return bindPlain(v)
	},
	columnsQuery: `SELECT c.owner, c.table_name, c.column_name, c.data_type,
	CASE WHEN c.nullable = 'N' AND c.default_length IS NULL THEN 1 ELSE 0 END,
	(SELECT COUNT(*) FROM all_constraints p JOIN all_cons_columns k ON k.owner = p.owner AND k.constraint_name = p.constraint_name
		WHERE p.constraint_type = 'P' AND p.owner = c.owner AND p.table_name = c.table_name AND k.column_name = c.column_name), 0
FROM all_tab_columns c WHERE c.owner = NVL(?, SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')) AND c.table_name = ? ORDER BY c.column_id`,
	tablesQuery: `SELECT NULL, owner, table_name, table_type, comments FROM all_tab_comments ORDER BY 4, 2, 3`,
	types:       map[string]Type{"date": Timestamp, "float": Numeric},
	columnTypes: map[record.Kind]string{
		record.Boolean: "NUMBER(1)", record.Int: "NUMBER(10)", record.Long: "NUMBER(19)", record.Float: "BINARY_FLOAT", record.Double: "BINARY_DOUBLE",
		record.Decimal: "NUMBER", record.Date: "DATE", record.Timestamp: "TIMESTAMP", record.Bytes: "BLOB", record.String: "VARCHAR2(4000)",
	},
}

// oracleDescriptor reads what follows the @ of a thin URL: host:port:SID, [tcps:][//]host[:port]/service or a descriptor.
func oracleDescriptor(address string) (string, error) {
	if strings.HasPrefix(address, "(") {
		return address, nil
	}
	protocol, rest, found := strings.Cut(address, "://")
	if !found {
		protocol, rest = "tcp", strings.TrimPrefix(address, "//")
	}
	server, service, found := strings.Cut(rest, "/")
	data := "SERVICE_NAME=" + service
	if parts := strings.Split(server, ":"); !found && len(parts) == 3 {
		server, data = parts[0]+":"+parts[1], "SID="+parts[2]
	} else if !found || !strings.HasPrefix(strings.ToLower(protocol), "tcp") {
		return "", refusal("names an alias or a directory entry; give @//HOST:PORT/SERVICE, or the whole descriptor")
	}
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		host, port = server, "1521"
	}
	return fmt.Sprintf("(DESCRIPTION=(ADDRESS=(PROTOCOL=%s)(HOST=%s)(PORT=%s))(CONNECT_DATA=(%s)))", protocol, host, port, data), nil
}

func configureOracle(t *target) (opener, error) {
	rest, thin := strings.CutPrefix(t.address, "thin:")
	at := strings.LastIndexByte(rest, '@')
	if !thin || at < 0 {
		return nil, refusal("has to be a thin URL, such as jdbc:oracle:thin:@//db:1521/service")
	}
	user, password, exposed := strings.Cut(strings.TrimSpace(rest[:at]), "/")
	t.user, t.password, t.exposed = cmp.Or(t.user, user), cmp.Or(t.password, strings.Trim(password, `"`)), t.exposed || exposed
	descriptor, err := oracleDescriptor(strings.TrimSpace(rest[at+1:]))
	if err != nil {
		return nil, err
	}
	query := url.Values{"connStr": {descriptor}, "TIMEOUT": {strconv.Itoa(int(t.period(time.Millisecond, "oracle.jdbc.ReadTimeout").Seconds()))}}
	if strings.Contains(strings.ToUpper(strings.ReplaceAll(descriptor, " ", "")), "PROTOCOL=TCPS") {
		query.Set("SSL", "true")
		query.Set("SSL VERIFY", "true")
	}
	for ours, theirs := range map[string][]string{
		"WALLET": {"wallet_location", "oracle.net.wallet_location"}, "PREFETCH_ROWS": {"defaultRowPrefetch"}, "PROGRAM": {"v$session.program"},
		"ENCRYPTION": {"oracle.net.encryption_client"}, "DATA INTEGRITY": {"oracle.net.crypto_checksum_client"},
	} {
		if value := t.take(theirs...); value != "" {
			query.Set(ours, value)
		}
	}
	address := url.URL{Scheme: "oracle", User: url.UserPassword(t.user, t.password), Host: ":0", RawQuery: query.Encode()}
	return func() (driver.Connector, error) { return ora.NewConnector(address.String()), nil },
		t.finish(`ssl_version ssl_server_dn_match oracle.net.ssl_server_dn_match oracle.net.CONNECT_TIMEOUT connect_timeout retry_count retry_delay
		oracle.net.keepAlive oracle.jdbc.timezoneAsRegion oracle.jdbc.J2EE13Compliant oracle.jdbc.fanEnabled remarksReporting`)
}

// diagnoseOracle follows Oracle's Database Error Messages, and what its ODPI-C takes for a lost session.
func diagnoseOracle(e *Error) bool {
	server, ok := errors.AsType[*network.OracleError](e.Err)
	if !ok {
		return false
	}
	switch e.Code = server.ErrCode; {
	case slices.Contains([]int{51, 54, 60, 1555, 2049, 4020, 4021, 4061, 4068, 8177, 30006}, e.Code):
		e.Cause = Contended
	case e.Code == 1013:
		e.Cause = Slow
	case slices.Contains([]int{22, 28, 31, 45, 378, 603, 609, 1012, 1041, 1043, 2396, 3113, 3114, 3122, 3135, 27146, 28511}, e.Code), // a lost session
		slices.Contains([]int{1033, 1034, 1089, 1090, 1092, 1109, 16000, 25402, 25408}, e.Code), // a restart or a failover
		slices.Contains([]int{18, 20, 257, 1653, 1654, 1688, 1691, 4030, 4031}, e.Code),         // no room
		12150 <= e.Code && e.Code <= 12699:                                                      // the network
		e.Cause = Unavailable
	}
	return true
}
