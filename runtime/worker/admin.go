package worker

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/engine"
)

// An admin serves the worker's own port.
type admin struct {
	// engine is nil until the flow has started.
	engine atomic.Pointer[engine.Engine]
	server http.Server
}

func serveAdmin(address string) (*admin, error) {
	a := &admin{}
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
	a.server.Handler, a.server.ReadHeaderTimeout = mux, 10*time.Second
	go func() { _ = a.server.Serve(listener) }() // it ends with close
	return a, nil
}

func (a *admin) serveReady(w http.ResponseWriter, _ *http.Request) {
	if e := a.engine.Load(); e == nil || !e.Ready() {
		http.Error(w, "the flow is not accepting data", http.StatusServiceUnavailable)
	}
}

func (a *admin) close() { _ = a.server.Close() }
