package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// A Service gives the pool that a FlowFile's statements go to.
type Service interface {
	// Pool takes nil where there is no FlowFile.
	Pool(f *component.FlowFile) (*Pool, error)
}

// ServiceProperty returns the required property that refers to a [Service].
func ServiceProperty(aliases ...string) component.Property {
	return component.Property{
		Name: PoolProperty, Aliases: aliases, Required: true, Service: component.Interface[Service](),
		Description: "The connection pool of the database.",
	}
}

// PoolProperty is the name of [ServiceProperty].
const PoolProperty = "Database Connection Pooling Service"

const (
	urlProperty = "Database Connection URL"
	// connectLimit is how long it may take to get a connection, new or used.
	connectLimit = 30 * time.Second
)

// ConnectionPool is NiFi's usual pool.
var ConnectionPool = definePool("DBCPConnectionPool", "8",
	component.Property{
		Name: "Maximum Idle Connections", Aliases: []string{"dbcp-max-idle-conns", "Max Idle Connections"}, Default: "8",
		Expressions: component.Environment, Validate: component.Integer,
		Description: "The most connections that stay open unused. A negative number is no limit.",
	},
	component.Property{
		Name: "Password Source", Default: "PASSWORD", Description: "Where the password comes from.",
		Choices: []component.Choice{{Value: "PASSWORD"}, {Value: "PASSWORD_PROVIDER", Aliases: []string{"Password Provider"}, Unsupported: "set Password from a Secret"}},
	},
)

// HikariPool differs from [ConnectionPool] only in its keys and defaults.
var HikariPool = definePool("HikariCPConnectionPool", "10")

func definePool(name, size string, more ...component.Property) *component.Definition {
	return &component.Definition{
		Type:     "org.apache.nifi.dbcp." + name,
		Summary:  "Keeps connections to PostgreSQL, MySQL, MariaDB, SQL Server, Oracle or ClickHouse. The drivers are built in.",
		Provides: component.Interfaces[Service](),
		Properties: append([]component.Property{{
			Name: urlProperty, Aliases: []string{"hikaricp-connection-url"}, Required: true, Expressions: component.Environment,
			Description: "The JDBC URL, such as jdbc:postgresql://db:5432/orders. It also decides the SQL dialect.",
		}, {
			Name: "Database User", Aliases: []string{"hikaricp-username"}, Expressions: component.Environment, Validate: component.NonEmpty,
			Description: "The user to log in as.",
		}, {
			Name: "Password", Aliases: []string{"hikaricp-password"}, Sensitive: true, Expressions: component.Environment, Validate: component.NonEmpty,
			Description: "The user's password.",
		}, {
			Name: "Max Total Connections", Aliases: []string{"hikaricp-max-total-conns"}, Required: true, Default: size,
			Expressions: component.Environment, Validate: component.Integer,
			Description: "The most connections that each worker opens. A negative number is no limit.",
		}, {
			Name: "Maximum Connection Lifetime", Aliases: []string{"Max Connection Lifetime", "dbcp-max-conn-lifetime", "hikaricp-max-conn-lifetime"},
			Default: "-1", Expressions: component.Environment, Validate: component.Parses("a time period or -1", periodOrNone),
			Description: "The age at which a connection is replaced, or -1 for never.",
		}, {
			Name: "Kerberos User Service", Aliases: []string{"kerberos-user-service", "hikaricp-kerberos-user-service", "kerberos-credentials-service", "kerberos-principal"},
			Unsupported: "log in to the database with Database User and Password", Description: "Logs in through Kerberos.",
		}}, more...),
		Dynamic: &component.Property{
			Name: "A JDBC option, which may start with SENSITIVE.", Expressions: component.Environment,
			Description: "Counts as an option of the URL.",
		},
		Ignored: []string{
			"Database Driver Class Name", "Database Driver Locations", "Database Driver Location(s)", "database-driver-locations", "Database Driver Jar Url",
			"hikaricp-driver-classname", "hikaricp-driver-locations", "Max Wait Time", "hikaricp-max-wait-time",
			"Validation Query", "Validation query", "Validation-query", "hikaricp-validation-query",
			"Minimum Idle Connections", "dbcp-min-idle-conns", "hikaricp-min-idle-conns", "Time Between Eviction Runs", "dbcp-time-between-eviction-runs",
			"Minimum Evictable Idle Time", "dbcp-min-evictable-idle-time", "Soft Minimum Evictable Idle Time", "dbcp-soft-min-evictable-idle-time",
			"kerberos-password", "Database Password Provider",
		},
		Migrate: func(_ string, p component.Properties) {
			for key, value := range p {
				if strings.HasPrefix(key, sensitivePrefix) {
					value.Sensitive = true
					p[key] = value
				}
			}
		},
		Check: checkURL,
		NewService: func(c *component.Config) (any, error) {
			to, err := readTarget(c)
			if err != nil {
				return nil, err
			}
			open, err := to.dialect.configure(to)
			if err != nil {
				return nil, err
			}
			zone := time.Local
			if named, err := time.LoadLocation(to.zone); to.zone != "" && err == nil {
				zone = named
			}
			connector, err := open()
			if err != nil {
				return nil, fmt.Errorf("setting up the connection to %s: %w", to.dialect.Name, err)
			}
			db, total := sql.OpenDB(connector), c.Int("Max Total Connections")
			idle := total
			if len(more) > 0 {
				idle = c.Int("Maximum Idle Connections")
			}
			if idle < 0 {
				idle = 1 << 16
			}
			db.SetMaxOpenConns(total)
			db.SetMaxIdleConns(idle)
			db.SetConnMaxLifetime(component.Parsed(c, "Maximum Connection Lifetime", periodOrNone))
			db.SetConnMaxIdleTime(30 * time.Minute)
			return &Pool{Dialect: to.dialect, db: db, zone: zone, tables: cache[TableName, *Table]{size: 1000, life: time.Minute}}, nil
		},
	}
}

func periodOrNone(text string) (time.Duration, error) {
	if text == "-1" {
		return 0, nil
	}
	return component.ParseDuration(text)
}

func checkURL(c *component.Config) {
	if !c.Known(urlProperty) {
		return
	}
	to, err := readTarget(c)
	if err == nil {
		_, err = to.dialect.configure(to)
	}
	switch _, refused := errors.AsType[refusal](err); {
	case refused:
		c.Unsupported(urlProperty, "%v", err)
	case err != nil:
		c.Invalid(urlProperty, "%v", err)
	case to.zone != "" && !slices.Contains([]string{"LOCAL", "SERVER"}, to.zone) && !isZone(to.zone):
		c.Unsupported(urlProperty, "has a time zone that is not one of IANA's; name one such as UTC or Asia/Shanghai")
	case to.exposed && !c.Sensitive(urlProperty):
		c.Warn(urlProperty, "holds a password, which is then stored as plain text; move it to Password, or take the URL from a Secret")
	}
}

func isZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil
}

// A Pool is the connections to one database.
type Pool struct {
	*Dialect
	db     *sql.DB
	tables cache[TableName, *Table]
	// zone is that of the timestamps that have none of their own.
	zone *time.Location
}

// Pool returns p, whatever the FlowFile.
func (p *Pool) Pool(*component.FlowFile) (*Pool, error) { return p, nil }

// Start waits for the database.
func (p *Pool) Start(ctx context.Context) error {
	conn, err := p.Connect(ctx)
	if err == nil {
		conn.Close()
	}
	return err
}

// Stop closes the connections.
func (p *Pool) Stop(context.Context) error { return p.db.Close() }

// Connect returns a connection, which the caller closes. No failure to connect
// is a FlowFile's fault, so each is marked for retry.
func (p *Pool) Connect(ctx context.Context) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	conn, err := p.db.Conn(ctx)
	if err != nil {
		return nil, component.Retry(fmt.Errorf("connecting to %s: %w", p.Name, err))
	}
	return &Conn{Dialect: p.Dialect, pool: p, conn: conn, on: conn, opened: time.Now()}, nil
}

// Connect returns a connection of the pool that a service has for f.
func Connect(ctx context.Context, service Service, f *component.FlowFile) (*Conn, error) {
	pool, err := service.Pool(f)
	if err != nil {
		return nil, err
	}
	return pool.Connect(ctx)
}
