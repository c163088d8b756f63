package database

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"millrace.dev/millrace/runtime/firstuse"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

var mySQL = &Dialect{
	Name: "MySQL", Quoting: syntax.Quoting{Backslashes: true}, Atomic: true,
	configure: configureMySQL, quotes: [2]string{"`", "`"}, bind: bindPlain, diagnose: diagnoseMySQL, maxArguments: 65535, maxRows: 65535,
	columnsQuery: `SELECT table_schema, table_name, column_name, data_type,
	is_nullable = 'NO' AND column_default IS NULL AND extra NOT LIKE '%auto_increment%' AND extra NOT LIKE '%GENERATED%', column_key = 'PRI', 0
FROM information_schema.columns WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? ORDER BY ordinal_position`,
	tablesQuery: `SELECT table_schema, '', table_name,
	CONCAT(IF(table_schema IN ('mysql', 'sys', 'performance_schema', 'information_schema'), 'SYSTEM ', ''), IF(table_type LIKE '%VIEW', 'VIEW', 'TABLE')),
	table_comment FROM information_schema.tables ORDER BY 4, 1, 3`,
	types: map[string]Type{"float": Real, "bit": BigInt},
	columnTypes: map[record.Kind]string{
		record.Boolean: "BOOLEAN", record.Int: "INTEGER", record.Long: "BIGINT", record.Float: "DOUBLE", record.Double: "DOUBLE",
		record.Decimal: "DECIMAL(65, 30)", record.Date: "DATE", record.Time: "TIME(6)", record.Timestamp: "DATETIME(6)", record.Bytes: "LONGBLOB", record.String: "LONGTEXT",
	},
}

func configureMySQL(t *target) (_ opener, err error) {
	config := mysql.NewConfig()
	if config.Addr, config.DBName, err = t.locateOne("3306"); err != nil {
		return nil, err
	}
	config.Net, config.User, config.Passwd, config.Logger = "tcp", t.user, t.password, &mysql.NopLogger{}
	config.MultiStatements = t.flag("allowMultiQueries")
	config.Timeout, config.ReadTimeout = t.period(time.Millisecond, "connectTimeout"), t.period(time.Millisecond, "socketTimeout")
	config.WriteTimeout, config.MaxAllowedPacket = config.ReadTimeout, 0 // which asks the server
	config.Params = map[string]string{}
	for pair := range strings.SplitSeq(t.take("sessionVariables"), ",") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			config.Params[name] = value
		} else if pair != "" {
			return nil, refusal("has a comma inside a value of sessionVariables; set that variable on the server")
		}
	}
	t.zone = t.take("serverTimezone", "connectionTimeZone")
	if t.flag("trustServerCertificate") {
		return nil, unverified("trustServerCertificate", "serverSslCert")
	}
	store := trustStore{t.take("trustCertificateKeyStoreUrl", "trustStore", "serverSslCert"), t.take("trustCertificateKeyStorePassword", "trustStorePassword")}
	useSSL := t.take("useSSL")
	asked := t.flag("requireSSL") || strings.EqualFold(useSSL, "true")
	mode := strings.ToLower(t.take("sslMode"))
	plain := mode == "disabled" || mode == "disable" || mode == "" && strings.EqualFold(useSSL, "false")
	optional := mode == "preferred" || mode == "" && !asked
	// The certificate that MySQL makes for itself names no host.
	anyName := store.path != "" && (optional || mode == "verify_ca" || mode == "verify-ca")
	if t.flag("verifyServerCertificate") || store.path != "" {
		optional = false
	}
	return func() (_ driver.Connector, err error) {
			if !plain && !optional {
				if config.TLS, err = store.verifying(config.Addr); err != nil {
					return nil, err
				}
				if roots := config.TLS.RootCAs; anyName {
					config.TLS.InsecureSkipVerify = true
					config.TLS.VerifyConnection = func(state tls.ConnectionState) error { return verify(state.PeerCertificates, roots, "") }
				}
			}
			connector, err := mysql.NewConnector(config)
			if plain || !optional {
				return connector, err
			}
			return &opportunist{
				Connector: connector, servers: []string{config.Addr},
				met: firstuse.Memory{Host: t.host, Instead: "name the server's authority with serverSslCert in the URL"},
				connect: func(ctx context.Context, m *meeting) (driver.Conn, bool, error) {
					return meetMySQL(ctx, config.Clone(), m)
				},
				offersNone: func(err error) bool { return errors.Is(err, mysql.ErrNoTLS) },
			}, err
		}, t.finish(`useUnicode characterEncoding characterSetResults autoReconnect failOverReadOnly maxReconnects allowPublicKeyRetrieval
		rewriteBatchedStatements useServerPrepStmts cachePrepStmts prepStmtCacheSize prepStmtCacheSqlLimit useCursorFetch defaultFetchSize
		useCompression tcpKeepAlive zeroDateTimeBehavior useLegacyDatetimeCode useJDBCCompliantTimezoneShift useTimezone tinyInt1isBit yearIsDateType
		allowLoadLocalInfile allowLocalInfile enabledTLSProtocols tlsVersions trustCertificateKeyStoreType
		nullCatalogMeansCurrent nullDatabaseMeansCurrent useInformationSchema permitMysqlScheme useBulkStmts`)
}

func meetMySQL(ctx context.Context, config *mysql.Config, m *meeting) (driver.Conn, bool, error) {
	config.TLS, config.AllowFallbackToPlaintext = m.checking(&tls.Config{MinVersion: tls.VersionTLS12}, config.Addr), m.mayBePlain(config.Addr)
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, false, err
	}
	conn, err := connector.Connect(ctx)
	return conn, m.shown.Load() != nil, err
}

// diagnoseMySQL follows the error references of MySQL and MariaDB.
func diagnoseMySQL(e *Error) bool {
	server, ok := errors.AsType[*mysql.MySQLError](e.Err)
	if !ok {
		return errors.Is(e.Err, mysql.ErrPktTooLarge) || strings.Contains(e.Err.Error(), "is not registered") // LOAD DATA LOCAL
	}
	e.Code, e.State = int(server.Number), strings.Trim(string(server.SQLState[:]), "\x00")
	switch server.Number {
	case 1205, 3572, 1213, 1020, 1412, 3101: // a lock, a deadlock, a row or table that changed, a conflict in a replication group
		e.Cause = Contended
	case 1969, 3024: // statement time limits
		e.Cause = Slow
	// Out of disk, memory, threads, transactions or connections; shutting down, killed or cut off; read-only; a failed commit.
	case 1021, 1037, 1040, 1041, 1114, 1135, 1637, 1203, 1226, 1461, 1047, 1053, 1152, 1158, 1159, 1160, 1161, 1317, 1927, 4031, 1792, 1836, 1180:
		e.Cause = Unavailable
	case 1290: // An option of the server forbids the statement, as on a replica during a failover.
		if strings.Contains(server.Message, "read-only") {
			e.Cause = Unavailable
		}
	}
	return true
}

// mySQLBits reads a BIT column as a number, since the driver does not tell its width.
func mySQLBits(data string) record.Value {
	var n int64
	for i := range len(data) {
		n = n<<8 | int64(data[i])
	}
	return record.LongValue(n)
}
