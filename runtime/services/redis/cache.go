package redis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/cache"
)

// MapCacheClient keeps a map cache in Redis.
var MapCacheClient = &component.Definition{
	Type:        "org.apache.nifi.redis.service.RedisDistributedMapCacheClientService",
	FormerTypes: []string{"org.apache.nifi.redis.service.SimpleRedisDistributedMapCacheClientService"},
	Summary:     "Keeps a map cache in Redis, with one string for each entry. Its user must be allowed GET, SET, DEL and EVAL.",
	Properties: []component.Property{
		{Name: "Redis Connection Pool", Aliases: []string{"redis-connection-pool"}, Required: true, Service: component.Interface[Pool](),
			Description: "The connections to use."},
		{Name: "TTL", Aliases: []string{"redis-cache-ttl"}, Required: true, Default: "0 secs", Validate: component.TimePeriod,
			Description: "How long an entry lasts after it was last written. Zero is for ever."},
	},
	Provides: component.Interfaces[cache.Map](),
	NewService: func(c *component.Config) (any, error) {
		return mapCache{component.Service[Pool](c, "Redis Connection Pool"), c.Duration("TTL")}, nil
	},
}

// replaceScript takes the old value, the new one and its life in milliseconds.
const replaceScript = `
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
if ARGV[2] == '' then redis.call('DEL', KEYS[1])
elseif ARGV[3] == '0' then redis.call('SET', KEYS[1], ARGV[2])
else redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
return 1`

type mapCache struct {
	pool Pool
	ttl  time.Duration
}

func (m mapCache) Get(ctx context.Context, keys ...string) ([]string, error) {
	// Unlike MGET, this spans a cluster.
	results, err := m.run(ctx, func(p redis.Pipeliner) {
		for _, key := range keys {
			p.Get(ctx, key)
		}
	})
	values := make([]string, len(results))
	for i, result := range results {
		values[i] = result.(*redis.StringCmd).Val()
	}
	return values, err
}

func (m mapCache) Replace(ctx context.Context, changes ...cache.Change) ([]cache.Outcome, error) {
	results, err := m.run(ctx, func(p redis.Pipeliner) {
		for _, c := range changes {
			switch {
			case !c.Always:
				p.Eval(ctx, replaceScript, []string{c.Key}, c.Old, c.New, m.ttl.Milliseconds())
			case c.New == "":
				p.Del(ctx, c.Key)
			default:
				p.Set(ctx, c.Key, c.New, m.ttl)
			}
		}
	})
	outcomes := make([]cache.Outcome, len(results))
	for i, result := range results {
		if script, ok := result.(*redis.Cmd); ok && script.Val() == int64(0) {
			outcomes[i] = cache.Conflict
		}
	}
	return outcomes, err
}

func (m mapCache) run(ctx context.Context, queue func(redis.Pipeliner)) ([]redis.Cmder, error) {
	pipeline := m.pool.Client().Pipeline()
	queue(pipeline)
	results, err := pipeline.Exec(ctx)
	// Exec gives the first error, and an absent key's would hide the rest.
	for i := 0; errors.Is(err, redis.Nil) && i < len(results); i++ {
		if later := results[i].Err(); later != nil {
			err = later
		}
	}
	if err != nil && !errors.Is(err, redis.Nil) {
		return nil, component.Retry(fmt.Errorf("redis: %w", err))
	}
	return results, nil
}
