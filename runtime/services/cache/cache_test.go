package cache_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/processors/enrich"
	"millrace.dev/millrace/runtime/services/cache"
	"millrace.dev/millrace/runtime/services/cache/cachetest"
)

type table = map[string]string

func TestTheServerKeepsItsEntriesThroughARestart(t *testing.T) {
	m := cachetest.Server(t, nil)
	cachetest.Contract(t, m)
	m.Restart()
	cachetest.Want(t, m, []string{"a", "gone", "sum"}, "3", "", "80")
}

func TestEviction(t *testing.T) {
	for strategy, want := range map[string][]string{
		"First In, First Out": {"", "b", "c", "d"}, "Least Recently Used": {"a", "", "c", "d"}, "Least Frequently Used": {"a", "b", "", "d"},
	} {
		m := cachetest.Server(t, table{"Maximum Cache Entries": "3", "Eviction Strategy": strategy})
		for _, key := range []string{"a", "b", "c"} {
			cachetest.Put(t, m, key, key)
		}
		m.Restart()
		reads := []string{"b", "b", "c", "a", "a"}
		cachetest.Want(t, m, reads, reads...)
		cachetest.Put(t, m, "d", "d")
		m.Restart()
		cachetest.Want(t, m, []string{"a", "b", "c", "d"}, want...)
	}
}

func TestAnEntryOverTheLimitIsRefusedAlone(t *testing.T) {
	m := cachetest.Server(t, table{"maximum-read-size": "4 B"})
	tooLarge, err := cache.Update(t.Context(), m, []string{"ab", "abc"}, func(key, _ string) string { return key + key })
	if err != nil || len(tooLarge) != 1 || !tooLarge["abc"] {
		t.Errorf("got %v, %v", tooLarge, err)
	}
	cachetest.Want(t, m, []string{"ab", "abc"}, "abab", "")
}

// A wire joins workers within one process.
type wire struct {
	answer func(context.Context, []byte) ([]byte, error)
}

type peer struct {
	*wire
	first bool
}

func (p peer) IsFirst() bool { return p.first }

func (p peer) Answer(_ string, answer func(context.Context, []byte) ([]byte, error)) {
	p.answer = answer
}

func (p peer) AskFirst(ctx context.Context, _ string, request []byte) ([]byte, error) {
	if p.answer == nil {
		return nil, errors.New("the first worker is down")
	}
	return p.answer(ctx, request)
}

func worker(t *testing.T, peers component.Peers) cache.Map {
	server := *cache.MapCacheServer
	server.NewService = func(c *component.Config) (any, error) {
		c.Peers = peers
		return cache.MapCacheServer.NewService(c)
	}
	return cachetest.Open(t, componenttest.Service("server", &server, nil), componenttest.Service("cache", cache.MapCacheClientService, table{"Server": "server"}))
}

func TestWorkersShareTheFirstOnesEntries(t *testing.T) {
	between := new(wire)
	second := worker(t, peer{between, false})
	if _, err := second.Get(t.Context(), "a"); !component.IsRetry(err) {
		t.Errorf("with the first worker down: %v", err)
	}
	first := worker(t, peer{between, true})
	cachetest.Contract(t, second)
	cachetest.Want(t, first, []string{"a"}, "3")
}

func TestAClientFindsItsServerByPort(t *testing.T) {
	service := func(kind string, properties table) flow.ServiceSpec {
		return flow.ServiceSpec{Type: kind, Layer: flow.Layer{Properties: properties}}
	}
	compile := func(port string) (server string, problems string) {
		plan, found := flow.Compile(flow.Spec{
			Services: map[string]flow.ServiceSpec{
				"Client": service("DistributedMapCacheClientService", table{"Server Hostname": "localhost", "Server Port": port}),
				"Usual":  service("DistributedMapCacheServer", nil), "Other": service("MapCacheServer", table{"Port": "4558"}),
			},
			Shared: []flow.SharedService{{Name: "common", ServiceSpec: service("MapCacheServer", table{"Port": "4559"})}},
		}, component.NewRegistry(cache.MapCacheServer, cache.MapCacheClientService))
		names := table{}
		for _, s := range plan.Services {
			if names[s.ID] = s.Name; s.Name == "Client" {
				server = names[s.Properties["Server"].Text]
			}
		}
		for _, p := range found {
			problems += string(p.Code) + ": " + p.String() + "\n"
		}
		if len(plan.Ports) > 0 {
			t.Errorf("the flow opens %v", plan.Ports)
		}
		return server, problems
	}
	for port, want := range (table{"4557": "Usual", "4558": "Other", "4559": "common"}) {
		if got, problems := compile(port); got != want {
			t.Errorf("port %s leads to %q, want %q\n%s", port, got, want, problems)
		}
	}
	want := `missing-value: Client (DistributedMapCacheClientService): property "Server Port": needs a MapCacheServer whose Port is 1, and the flow has none`
	if _, problems := compile("1"); !strings.Contains(problems, want) {
		t.Errorf("got %s", problems)
	}
}

func TestLookup(t *testing.T) {
	m := cachetest.Server(t, nil)
	cachetest.Put(t, m, "k", "caf\xe9")
	h := componenttest.New(t, enrich.LookupAttribute, table{"Lookup Service": "lookup", "found": "${key}", "Include Empty Values": "false"}, cachetest.Share(m),
		componenttest.Service("lookup", cache.LookupService, table{"distributed-map-cache-service": "cache", "character-encoding": "ISO-8859-1"}))
	got := h.Run(componenttest.File{Attributes: table{"key": "k"}}, componenttest.File{Attributes: table{"key": "other"}})
	if len(got["matched"]) != 1 || len(got["unmatched"]) != 1 || got["matched"][0].Attributes["found"] != "café" {
		t.Errorf("got %v", got)
	}
}
