//go:build integration

package redis_test

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/coordination"
	"millrace.dev/millrace/runtime/services/cache"
	"millrace.dev/millrace/runtime/services/cache/cachetest"
	"millrace.dev/millrace/runtime/services/redis"
	"millrace.dev/millrace/test/servers"
)

type table = map[string]string

func open(t *testing.T, port string, pool table) cache.Map {
	pool["Connection String"] = "127.0.0.1:" + port
	return cachetest.Open(t, componenttest.Service("pool", redis.ConnectionPool, pool),
		componenttest.Service("cache", redis.MapCacheClient, table{"redis-connection-pool": "pool", "redis-cache-ttl": "1 hour"}))
}

func await(t *testing.T, m cache.Map) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if _, err := m.Replace(t.Context(), cache.Change{Key: "ready", Always: true}); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func cli(t *testing.T, port string, arguments ...string) string {
	return servers.Run(t, exec.Command("redis-cli", append([]string{"-h", "127.0.0.1", "-p", port}, arguments...)...))
}

func TestIntegrationStandalone(t *testing.T) {
	server := servers.Redis(t, "requirepass open-sesame")
	m := open(t, server.Port, table{"Password": "open-sesame", "Database Index": "2"})
	await(t, m)
	cachetest.Contract(t, m)
	run := func(arguments ...string) string {
		return cli(t, server.Port, append([]string{"-a", "open-sesame", "-n", "2"}, arguments...)...)
	}
	if life, _ := strconv.Atoi(run("TTL", "a")); life < 1 || life > 3600 {
		t.Errorf("the entry lasts %d seconds", life)
	}

	properties := table{"Distributed Cache Service": "cache", "Release Signal Identifier": "s"}
	componenttest.New(t, componenttest.Replaying(coordination.Notify), properties, cachetest.Share(m)).Run(componenttest.File{}, componenttest.File{})
	server.Kill()
	if _, err := m.Get(t.Context(), "a"); !component.IsRetry(err) {
		t.Errorf("with Redis down: %v", err)
	}
	server.Restart()
	await(t, m)
	got := componenttest.New(t, componenttest.Replaying(coordination.Wait), properties, cachetest.Share(m)).Run(make([]componenttest.File, 3)...)
	if len(got["success"]) != 2 || len(got["wait"]) != 1 || run("EXISTS", "s") != "0" {
		t.Errorf("got %v, and the signal %s", got, run("GET", "s"))
	}

	run("LPUSH", "list", "x")
	if _, err := m.Get(t.Context(), "absent", "list", "absent"); err == nil || !strings.Contains(err.Error(), "WRONGTYPE") {
		t.Errorf("a key of another type: %v", err)
	}
	if _, err := open(t, server.Port, table{"Password": "wrong"}).Get(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "WRONGPASS") {
		t.Errorf("a wrong password: %v", err)
	}
}

func TestIntegrationSentinel(t *testing.T) {
	master := servers.Redis(t, "")
	sentinel := servers.Redis(t, "appendonly no\nsentinel monitor main 127.0.0.1 "+master.Port+" 1", "--sentinel")
	m := open(t, sentinel.Port, table{"Redis Mode": "Sentinel", "Sentinel Master": "main"})
	await(t, m)
	cachetest.Contract(t, m)
}

func TestIntegrationCluster(t *testing.T) {
	node := servers.Redis(t, "cluster-enabled yes\ncluster-announce-ip 127.0.0.1\ncluster-port "+servers.FreePort(t))
	cli(t, node.Port, "CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	m := open(t, node.Port, table{"Redis Mode": "Cluster"})
	await(t, m)
	cachetest.Contract(t, m)
}
