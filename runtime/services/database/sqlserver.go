package database

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/golang-sql/civil"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

var sqlServer = &Dialect{
	Name: "SQL Server", Quoting: syntax.Quoting{Brackets: true}, Atomic: true,
	configure: configureSQLServer, quotes: [2]string{"[", "]"}, marker: "@p", diagnose: diagnoseSQLServer, maxArguments: 2098, maxRows: 1000,
	bind: func(v record.Value) any {
		switch {
		case v.Kind() != record.Timestamp:
			return bindPlain(v)
		case v.Time().Nanosecond()%1e6 == 0:
			// Only text equals a DATETIME, which counts in 300ths of a second.
			return v.Time().Format("2006-01-02T15:04:05.000")
		}
		return civil.DateTimeOf(v.Time())
	},
	columnsQuery: `SELECT s.name, o.name, c.name, TYPE_NAME(c.system_type_id),
	CASE WHEN c.is_nullable = 0 AND c.default_object_id = 0 AND c.is_identity = 0 AND c.is_computed = 0 AND c.system_type_id <> 189 THEN 1 ELSE 0 END,
	(SELECT COUNT(*) FROM sys.indexes i JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
		WHERE i.is_primary_key = 1 AND i.object_id = o.object_id AND k.column_id = c.column_id), 0
FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id JOIN sys.columns c ON c.object_id = o.object_id
WHERE s.name = COALESCE(NULLIF(?, ''), SCHEMA_NAME()) AND o.name = ? ORDER BY c.column_id`,
	tablesQuery: `SELECT TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME, REPLACE(TABLE_TYPE, 'BASE ', ''), '' FROM INFORMATION_SCHEMA.TABLES ORDER BY 4, 2, 3`,
	types:       map[string]Type{"bit": Bit, "money": Numeric, "smallmoney": Numeric, "timestamp": Binary, "datetimeoffset": Zoned},
	columnTypes: map[record.Kind]string{
		record.Boolean: "BIT", record.Int: "INT", record.Long: "BIGINT", record.Float: "REAL", record.Double: "FLOAT", record.Decimal: "DECIMAL(38, 18)",
		record.Date: "DATE", record.Time: "TIME", record.Timestamp: "DATETIME2", record.Bytes: "VARBINARY(MAX)", record.String: "NVARCHAR(MAX)",
	},
}

// setBraced reads options of the form name=value;name={value}, where }} is a brace.
func (t *target) setBraced(text string) {
	for text != "" {
		name, rest, _ := strings.Cut(strings.TrimLeft(text, "; "), "=")
		var value string
		if rest, braced := strings.CutPrefix(rest, "{"); braced {
			for {
				part, after, _ := strings.Cut(rest, "}")
				value += part
				if rest, braced = strings.CutPrefix(after, "}"); !braced {
					break
				}
				value += "}"
			}
			text = rest
		} else {
			value, text, _ = strings.Cut(rest, ";")
			value = strings.TrimSpace(value)
		}
		t.set(name, value)
	}
}

func configureSQLServer(t *target) (opener, error) {
	server, port, _ := strings.Cut(strings.TrimPrefix(t.address, "//"), ":")
	server, instance, _ := strings.Cut(cmp.Or(t.take("serverName"), server, "localhost"), `\`)
	port, instance = cmp.Or(t.take("portNumber", "port"), port), cmp.Or(t.take("instanceName"), instance)
	address := url.URL{Scheme: "sqlserver", Host: server, Path: instance}
	if port != "" {
		if component.Port(port) != nil {
			return nil, errors.New("has a port that is not a number from 1 to 65535")
		}
		address.Host += ":" + port
	}
	// As in Microsoft's JDBC driver since 10.2, the default is to encrypt.
	encrypt := strings.ToLower(cmp.Or(t.take("encrypt"), "true"))
	if t.flag("trustServerCertificate") && encrypt != "false" {
		return nil, unverified("trustServerCertificate", "trustStore")
	}
	if t.flag("integratedSecurity") {
		return nil, refusal("has integratedSecurity; log in with Database User and Password")
	}
	if method := t.options["authentication"].value; strings.EqualFold(method, "SqlPassword") || strings.EqualFold(method, "NotSpecified") {
		t.take("authentication")
	}
	query := url.Values{"encrypt": {encrypt}, "app name": {cmp.Or(t.take("applicationName"), "millrace")}}
	for ours, theirs := range map[string][]string{
		"database": {"databaseName", "database"}, "applicationintent": {"applicationIntent"}, "failoverpartner": {"failoverPartner"},
		"multisubnetfailover": {"multiSubnetFailover"}, "workstation id": {"workstationID"}, "dial timeout": {"loginTimeout"},
	} {
		if value := t.take(theirs...); value != "" {
			query.Set(ours, value)
		}
	}
	if limit := t.period(time.Millisecond, "socketTimeout"); limit > 0 {
		query.Set("connection timeout", strconv.Itoa(max(1, int(limit.Seconds()))))
	}
	address.RawQuery = query.Encode()
	store, named := trustStore{t.take("trustStore"), t.take("trustStorePassword")}, t.take("hostNameInCertificate")
	return func() (driver.Connector, error) {
			config, err := msdsn.Parse(address.String())
			if err != nil {
				return nil, err
			}
			config.User, config.Password = t.user, t.password
			if encrypt != "false" {
				if config.HostInCertificateProvided = named != "" && !strings.HasPrefix(named, "*"); config.HostInCertificateProvided {
					server = named
				}
				settings, err := store.verifying(server)
				if err != nil {
					return nil, err
				}
				config.TLSConfig.RootCAs, config.TLSConfig.ServerName, config.TLSConfig.InsecureSkipVerify = settings.RootCAs, settings.ServerName, false
			}
			return mssql.NewConnectorConfig(config), nil
		}, t.finish(`sendStringParametersAsUnicode selectMethod responseBuffering packetSize useBulkCopyForBatchInsert sendTimeAsDatetime trustStoreType
		disableStatementPooling statementPoolingCacheSize connectRetryCount connectRetryInterval sslProtocol lastUpdateCount xopenStates`)
}

// diagnoseSQLServer follows the engine's error list, and the transient errors of Azure SQL and of Microsoft's client.
func diagnoseSQLServer(e *Error) bool {
	server, ok := errors.AsType[mssql.Error](e.Err)
	if !ok {
		return false
	}
	switch e.Code = int(server.Number); e.Code {
	case 1204, 1205, 1222, 3960, 41301, 41302, 41305, 41325:
		e.Cause = Contended
	case 596, 615, 926, 976, 983, 3906, 4060, 4221, 6005, 10928, 10929, 40143, 40197, 40501, 40540, 40613, 42108, 42109, 49918, 49919, 49920:
		e.Cause = Unavailable
	default:
		if server.Class >= 17 { // These severities are faults of the server.
			e.Cause = Unavailable
		}
	}
	return true
}

func sqlServerID(data string) (record.Value, error) {
	var id mssql.UniqueIdentifier
	err := id.Scan([]byte(data))
	return record.StringValue(id.String()), err
}
