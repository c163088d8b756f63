package worker

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/engine"
)

// A port serves the worker's own port.
type port struct {
	// engine is nil until the flow has started.
	engine atomic.Pointer[engine.Engine]
	server http.Server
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
	a.server.Handler, a.server.ReadHeaderTimeout = mux, 10*time.Second
	go func() { _ = a.server.Serve(listener) }() // it ends with close
	return a, nil
}

func (a *port) serveReady(w http.ResponseWriter, _ *http.Request) {
	if e := a.engine.Load(); e == nil || !e.Ready() {
		http.Error(w, "the flow is not accepting data", http.StatusServiceUnavailable)
	}
}

func (a *port) close() { _ = a.server.Close() }
