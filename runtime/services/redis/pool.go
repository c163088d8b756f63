// Package redis holds the services that keep a map cache in Redis.
package redis

import (
	"context"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/ssl"
)

// A Pool is the interface behind every "Redis Connection Pool" property.
type Pool interface {
	// Client returns the shared client, which the caller must not close.
	Client() redis.UniversalClient
}

// ConnectionPool connects to Redis.
var ConnectionPool = &component.Definition{
	Type:    "org.apache.nifi.redis.service.RedisConnectionPoolService",
	Summary: "Keeps connections to a Redis server, to the master that Sentinel names, or to a cluster.",
	Properties: []component.Property{
		{Name: "Redis Mode", Required: true, Default: "Standalone", Choices: component.OneOf("Standalone", "Sentinel", "Cluster"), Description: "How Redis is deployed."},
		{Name: "Connection String", Required: true, Expressions: component.Environment, Validate: component.HostPortList,
			Description: "The server as host:port, or the sentinels or the cluster's nodes with commas between them."},
		{Name: "Database Index", Required: true, Default: "0", Expressions: component.Environment, Validate: component.NonNegativeInteger,
			Description: "The database to use."},
		{Name: "Communication Timeout", Required: true, Default: "10 seconds", Validate: component.TimePeriod, Description: "How long connecting, and each call, may take."},
		{Name: "Cluster Max Redirects", Required: true, Default: "5", Validate: component.NonNegativeInteger, Description: "How often a call may be sent on to another node."},
		{Name: "Sentinel Master", Required: true, DependsOn: component.When("Redis Mode", "Sentinel"), Expressions: component.Environment,
			Validate: component.NonBlank, Description: "The name by which the sentinels know the master."},
		{Name: "Username", Expressions: component.Environment, Description: "The user name for Redis."},
		{Name: "Password", Expressions: component.Environment, Sensitive: true, Description: "The password for Redis."},
		{Name: "Sentinel Username", Expressions: component.Environment, Description: "The user name for the sentinels."},
		{Name: "Sentinel Password", Expressions: component.Environment, Sensitive: true, Description: "The password for the sentinels."},
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](), Description: "Connects over TLS, with this service's trust and identity."},
		{Name: "Pool - Max Total", Required: true, Default: "8", Validate: component.Integer, Description: "The most connections to each server."},
		{Name: "Pool - Max Idle", Required: true, Default: "8", Validate: component.Integer, Description: "The most unused connections to keep."},
		{Name: "Pool - Min Idle", Required: true, Default: "0", Validate: component.Integer, Description: "The fewest unused connections to keep."},
		{Name: "Pool - Max Wait Time", Required: true, Default: "10 seconds", Validate: component.TimePeriod, Description: "How long a call waits for a connection."},
		{Name: "Pool - Min Evictable Idle Time", Required: true, Default: "60 seconds", Validate: component.TimePeriod,
			Description: "How long an unused connection is kept."},
	},
	// The client checks each connection as it takes it, and a FlowFile waits for one either way.
	Ignored: []string{
		"Pool - Block When Exhausted", "Pool - Time Between Eviction Runs", "Pool - Num Tests Per Eviction Run",
		"Pool - Test On Create", "Pool - Test On Borrow", "Pool - Test On Return", "Pool - Test While Idle",
	},
	Check: func(c *component.Config) {
		mode := c.Text("Redis Mode")
		if mode == "Standalone" && c.Known("Connection String") && len(component.SplitList(c.Text("Connection String"))) > 1 {
			c.Invalid("Connection String", "names several servers; name one, or change Redis Mode")
		}
		if mode == "Cluster" && c.Int("Database Index") != 0 {
			c.Invalid("Database Index", "has to be 0, the only database that a cluster has")
		}
	},
	Provides: component.Interfaces[Pool](),
	NewService: func(c *component.Config) (any, error) {
		return &pool{mode: c.Text("Redis Mode"), options: optionsOf(c)}, nil
	},
}

func optionsOf(c *component.Config) *redis.UniversalOptions {
	text := func(property string) string { return strings.TrimSpace(c.Text(property)) }
	timeout := c.Duration("Communication Timeout")
	options := &redis.UniversalOptions{
		Addrs: component.SplitList(c.Text("Connection String")), DB: c.Int("Database Index"), MasterName: text("Sentinel Master"),
		Username: text("Username"), Password: text("Password"), SentinelUsername: text("Sentinel Username"), SentinelPassword: text("Sentinel Password"),
		DialTimeout: timeout, ReadTimeout: timeout, WriteTimeout: timeout, ContextTimeoutEnabled: true,
		PoolSize: max(c.Int("Pool - Max Total"), 0), MaxIdleConns: max(c.Int("Pool - Max Idle"), 0), MinIdleConns: max(c.Int("Pool - Min Idle"), 0),
		PoolTimeout: c.Duration("Pool - Max Wait Time"), ConnMaxIdleTime: c.Duration("Pool - Min Evictable Idle Time"),
		MaxRedirects: c.Int("Cluster Max Redirects"), Protocol: 2, DisableIdentity: true,
		// A change that is sent twice would conflict with itself. The processors know how to try again.
		MaxRetries: -1,
	}
	if settings := ssl.ClientSettings(c, "SSL Context Service"); settings != nil {
		options.Dialer = ssl.Dialer(settings, timeout)
	}
	return options
}

// silence keeps the library from printing the errors that it also returns.
var silence sync.Once

// A pool connects only when it is used, so that a flow starts while Redis is down.
type pool struct {
	mode    string
	options *redis.UniversalOptions
	client  redis.UniversalClient
}

func (p *pool) Start(context.Context) error {
	silence.Do(logging.Disable)
	switch p.mode {
	case "Sentinel":
		p.client = redis.NewFailoverClient(p.options.Failover())
	case "Cluster":
		p.client = redis.NewClusterClient(p.options.Cluster())
	default:
		p.client = redis.NewClient(p.options.Simple())
	}
	return nil
}

func (p *pool) Stop(context.Context) error    { return p.client.Close() }
func (p *pool) Client() redis.UniversalClient { return p.client }
