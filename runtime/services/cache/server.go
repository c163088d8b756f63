package cache

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
)

const (
	leastFrequent = "Least Frequently Used"
	leastRecent   = "Least Recently Used"
	firstIn       = "First In, First Out"
)

// MapCacheServer keeps a map for the flow that it is in.
var MapCacheServer = &component.Definition{
	Type:        "org.apache.nifi.distributed.cache.server.map.MapCacheServer",
	FormerTypes: []string{"org.apache.nifi.distributed.cache.server.map.DistributedMapCacheServer"},
	Summary: "Keeps a map cache for one flow, in the memory and on the volume of its first worker. " +
		"The other workers reach it over the flow's mutual TLS, and no port is opened.",
	Properties: []component.Property{
		{Name: "Port", Required: true, Default: "4557", Validate: component.Port, Description: "The number by which clients choose this server."},
		{Name: "Maximum Cache Entries", Required: true, Default: "10000", Validate: component.PositiveInteger,
			Description: "How many entries are kept. Each further one evicts another."},
		{Name: "Eviction Strategy", Required: true, Default: leastFrequent, Choices: component.OneOf(leastFrequent, leastRecent, firstIn),
			Description: "Which entry is evicted. Reads made before the worker last started do not count."},
		{Name: "Maximum Read Size", Aliases: []string{"maximum-read-size"}, Default: "1 MB", Validate: component.DataSize,
			Description: "The largest key, and the largest value."},
	},
	// The entries are always on disk, and the channel always has TLS.
	Ignored:    []string{"Persistence Directory", "SSL Context Service"},
	Provides:   component.Interfaces[Server](),
	Standalone: true,
	Stateful:   component.Always,
	NewService: func(c *component.Config) (any, error) {
		if c.Peers != nil && !c.Peers.IsFirst() {
			return remote{c.Peers, c.ID}, nil
		}
		t := newTable(c)
		if c.Peers != nil {
			c.Peers.Answer(c.ID, answerWith(t))
		}
		return t, nil
	},
}

// MapCacheClientService reaches a MapCacheServer.
var MapCacheClientService = &component.Definition{
	Type:        "org.apache.nifi.distributed.cache.client.MapCacheClientService",
	FormerTypes: []string{"org.apache.nifi.distributed.cache.client.DistributedMapCacheClientService"},
	Summary:     "Reaches the flow's own MapCacheServer. To share a cache between flows, use a Redis client instead.",
	Properties: []component.Property{
		{Name: "Server Hostname", Description: "Not used, since the server is the flow's own."},
		{Name: "Server Port", Required: true, Default: "4557", Validate: component.Port, Description: "The Port of the server."},
		{Name: "Server", Service: component.Interface[Server](), Match: &component.Match{Own: "Server Port", Theirs: "Port"},
			Description: "The server, by name. If unset, it is the one whose Port is the Server Port."},
		{Name: "Communications Timeout", Required: true, Default: "30 secs", Validate: component.TimePeriod, Description: "How long a call may take."},
	},
	Ignored: []string{"SSL Context Service"},
	Check: func(c *component.Config) {
		host := strings.TrimSpace(c.Text("Server Hostname"))
		if c.Known("Server Hostname") && !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			c.Warn("Server Hostname", "is not contacted, since the server is the flow's own; to share a cache between flows, use RedisDistributedMapCacheClientService")
		}
	},
	Provides: component.Interfaces[Map](),
	NewService: func(c *component.Config) (any, error) {
		server := component.Service[Server](c, "Server")
		if server == nil {
			return nil, errors.New("it has no server; add a MapCacheServer, and name it in the property Server")
		}
		return client{server, c.Duration("Communications Timeout")}, nil
	},
}

// A Server is what a MapCacheClientService calls.
type Server interface {
	serve(ctx context.Context, r request) (reply, error)
}

// A request holds the arguments of either call of [Map], and a reply its results.
type (
	request struct {
		Keys    []string
		Changes []Change
	}
	reply struct {
		Values   []string
		Outcomes []Outcome
	}
)

type client struct {
	server  Server
	timeout time.Duration
}

func (c client) Get(ctx context.Context, keys ...string) ([]string, error) {
	answer, err := c.call(ctx, request{Keys: keys})
	return answer.Values, err
}

func (c client) Replace(ctx context.Context, changes ...Change) ([]Outcome, error) {
	answer, err := c.call(ctx, request{Changes: changes})
	return answer.Outcomes, err
}

func (c client) call(ctx context.Context, r request) (reply, error) {
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	answer, err := c.server.serve(ctx, r)
	if err != nil {
		return reply{}, component.Retry(fmt.Errorf("the map cache: %w", err))
	}
	return answer, nil
}
