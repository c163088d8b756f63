package worker

import (
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/metrics"
)

// A port serves what is open on the pod network: probes and metrics.
type port struct {
	// engine is nil until the flow has started.
	engine atomic.Pointer[engine.Engine]
	server http.Server
	// metrics is made for the first scrape, so a worker that has none does not pay for it.
	metrics func() http.Handler
}

func serveAdmin(address string) (*port, error) {
	a := &port{}
	if address == "" {
		return a, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("open the admin port: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", a.serveReady)
	a.metrics = sync.OnceValue(func() http.Handler { return metrics.Handler(a.engine.Load().Admin()) })
	mux.HandleFunc("GET /metrics", a.serveMetrics)
	a.server.Handler, a.server.ReadHeaderTimeout = mux, 10*time.Second
	go func() { _ = a.server.Serve(listener) }() // it ends with close
	return a, nil
}

func (a *port) serveReady(w http.ResponseWriter, _ *http.Request) {
	if e := a.engine.Load(); e == nil || !e.Ready() {
		http.Error(w, "the flow is not accepting data", http.StatusServiceUnavailable)
	}
}

func (a *port) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if a.engine.Load() == nil {
		http.Error(w, "the flow has not started", http.StatusServiceUnavailable)
		return
	}
	a.metrics().ServeHTTP(w, r)
}

func (a *port) close() { _ = a.server.Close() }
