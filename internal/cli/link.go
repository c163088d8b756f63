package cli

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/admin"
)

// relist is how long a link goes on with the pods that it knows.
const relist = 5 * time.Second

// A link keeps connections to a flow's workers. It is safe for concurrent use.
type link struct {
	*target
	flow string

	mu      sync.Mutex
	listed  time.Time
	clients map[string]*admin.Client
}

// link returns a link, which the caller must close. With a data directory, the name does not matter.
func (t *target) link(flow string) *link { return &link{target: t, flow: flow} }

// crew returns the workers that are running now.
func (l *link) crew(ctx context.Context) (admin.Crew, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.listed) > relist {
		names, err := l.workers(ctx)
		if err != nil {
			return nil, err
		}
		known := l.clients
		l.listed, l.clients = time.Now(), map[string]*admin.Client{}
		for _, name := range names {
			if l.clients[name] = known[name]; known[name] == nil {
				l.clients[name] = admin.NewClient(func(ctx context.Context) (net.Conn, error) { return l.dial(ctx, name) })
			}
			delete(known, name)
		}
		for _, gone := range known {
			gone.Close()
		}
	}
	crew := admin.Crew{}
	for name, client := range l.clients {
		crew[name] = client
	}
	return crew, nil
}

// localWorker names the one worker of a data directory.
const localWorker = "local"

func (l *link) workers(ctx context.Context) ([]string, error) {
	if l.dataDir != "" {
		return []string{localWorker}, nil
	}
	pods, err := l.get(ctx, "{.items[*].metadata.name}", "pods",
		"--selector=app.kubernetes.io/name=millrace-worker,millrace.dev/flow="+l.flow)
	if err != nil || len(pods) > 0 {
		return pods, err
	}
	why, err := l.get(ctx, `{.status.conditions[?(@.type=="Ready")].message}`, "flowdefinitions.millrace.dev", "--", l.flow)
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s has no worker: %s", l.flow, strings.Join(why, " "))
}

func (l *link) dial(ctx context.Context, name string) (net.Conn, error) {
	if l.dataDir != "" {
		return admin.Dial(ctx, l.dataDir)
	}
	// The worker is the container's first process, whatever its image calls the program.
	return dialCommand(ctx, l.kubectl(context.WithoutCancel(ctx), "exec", "--stdin", "--quiet", "--container=worker", name, "--", "/proc/1/exe", "relay"))
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, client := range l.clients {
		client.Close()
	}
}
