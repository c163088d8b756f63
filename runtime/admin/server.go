package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"millrace.dev/millrace/runtime/flow"
)

const (
	// addressName is the file, in a data directory, that holds the path of its worker's socket.
	// The socket is elsewhere because its path must be short, and not every volume can hold one.
	addressName = "admin"
	maxRequest  = 32 << 20
)

// protocols is HTTP/2 alone, so that one `kubectl exec` carries any number of calls.
func protocols() *http.Protocols {
	var p http.Protocols
	p.SetUnencryptedHTTP2(true)
	return &p
}

// Serve offers w on a socket that only this user can open, where [Dial] finds it
// from the data directory.
func Serve(w Worker, dataDir string) (stop func(), err error) {
	dir, err := os.MkdirTemp("", "millrace-")
	if err != nil {
		return nil, err
	}
	socket, address := filepath.Join(dir, "socket"), filepath.Join(dataDir, addressName)
	server := &http.Server{Handler: handler(w), Protocols: protocols(), ReadHeaderTimeout: time.Minute}
	stop = func() { _ = errors.Join(server.Close(), os.Remove(address), os.RemoveAll(dir)) } // what is left does no harm
	listener, err := net.Listen("unix", socket)
	if err == nil {
		go func() { _ = server.Serve(listener) }() // it ends with stop
		err = os.WriteFile(address, []byte(socket), 0o660)
	}
	if err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// ErrNotRunning means that no worker is serving a data directory.
var ErrNotRunning = errors.New("the flow is not running")

// Dial connects to the worker that is using a data directory.
func Dial(ctx context.Context, dataDir string) (conn net.Conn, err error) {
	socket, err := os.ReadFile(filepath.Join(dataDir, addressName))
	if err == nil {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", string(socket))
	}
	if err != nil && !errors.Is(err, os.ErrPermission) {
		err = fmt.Errorf("%w in %s", ErrNotRunning, dataDir)
	}
	return conn, err
}

func handler(w Worker) http.Handler {
	mux := http.NewServeMux()
	route(mux, "outline", func(ctx context.Context, _ struct{}) (*flow.Plan, error) { return w.Outline(ctx) })
	route(mux, "status", func(ctx context.Context, _ struct{}) (Status, error) { return w.Status(ctx) })
	route(mux, "queue", w.Queue)
	route(mux, "content", w.Content)
	route(mux, "export", w.Export)
	route(mux, "retry", w.Retry)
	route(mux, "purge", w.Purge)
	route(mux, "events", w.Events)
	route(mux, "state", w.State)
	route(mux, "change-state", func(ctx context.Context, c StateChange) (struct{}, error) { return struct{}{}, w.ChangeState(ctx, c) })
	return mux
}

// route serves a method. Its argument comes as JSON, and so goes its result, unless that is a stream.
func route[In, Out any](mux *http.ServeMux, name string, method func(context.Context, In) (Out, error)) {
	mux.HandleFunc("POST /v1/"+name, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&in)
		if err == nil {
			out, err = method(r.Context(), in)
		}
		switch stream, streams := any(out).(io.ReadCloser); {
		case errors.Is(err, ErrNotFound):
			http.Error(w, err.Error(), http.StatusGone)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		case streams:
			defer stream.Close()
			if _, err := io.Copy(w, stream); err != nil {
				panic(http.ErrAbortHandler) // so that a part is not taken for the whole
			}
		default:
			_ = json.NewEncoder(w).Encode(out) // the caller sees the failure
		}
	})
}
