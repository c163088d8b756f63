package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/engine"
)

// podHeader names the worker that a request is for. An address can outlive its
// pod, and lead to another worker.
const podHeader = "Millrace-Pod"

// refusals are the errors that keep their meaning from one worker to another.
var refusals = map[int]error{
	http.StatusTooManyRequests: component.ErrBackPressure,
	http.StatusNotFound:        engine.ErrNoConnection,
	http.StatusGone:            engine.ErrLeaving,
}

func (m *Member) serve(listener net.Listener) {
	m.route(workerRole, "POST /v1/transfer", m.serveTransfer)
	m.route(workerRole, "POST /v1/ask", m.serveAsk)
	m.route(operatorRole, "GET /v1/report", m.serveReport)
	m.route(operatorRole, "POST /v1/order", m.serveOrder)
	m.server.Handler, m.server.HTTP2, m.server.ReadHeaderTimeout = &m.mux, pings(), apiTimeout
	m.server.ErrorLog = slog.NewLogLogger(m.log.Handler(), slog.LevelDebug) // port scans fail their handshakes
	config := &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return m.mountedCredentials() }}
	_ = m.server.Serve(tls.NewListener(listener, config)) // it ends with Leave
}

func (m *Member) route(role, pattern string, handler http.HandlerFunc) {
	m.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.TLS.PeerCertificates[0].Subject.CommonName != role:
			http.Error(w, "this needs the certificate of the "+role, http.StatusForbidden)
		case r.Header.Get(podHeader) != m.Pod:
			w.Header().Set("Connection", "close") // so that the caller looks the name up again
			http.Error(w, "this is "+m.Pod, http.StatusMisdirectedRequest)
		default:
			handler(w, r)
		}
	})
}

func call(ctx context.Context, client *http.Client, pod, address, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "https://"+address+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set(podHeader, pod)
	return do(client, request)
}

// Send implements [engine.Cluster].
func (m *Member) Send(ctx context.Context, worker int, t engine.Transfer, write func(io.Writer) error) error {
	query := url.Values{"connection": {t.Connection}, "draining": {strconv.FormatBool(t.Draining)}, "handOff": {strconv.FormatBool(t.HandOff)}}
	r, w := io.Pipe()
	written := make(chan struct{})
	go func() {
		defer close(written)
		w.CloseWithError(write(w))
	}()
	body, err := call(ctx, m.peers, m.podOf(worker), m.Address(worker), http.MethodPost, "/v1/transfer?"+query.Encode(), r)
	// The caller may let go of the content as soon as this returns.
	r.Close()
	<-written
	if known := refusals[codeOf(err)]; known != nil {
		return known
	} else if err != nil {
		return err
	}
	_ = body.Close() // the status was the whole answer
	return nil
}

func (m *Member) serveTransfer(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	t := engine.Transfer{Connection: query.Get("connection"), Draining: query.Get("draining") == "true", HandOff: query.Get("handOff") == "true"}
	err := m.engine.Receive(r.Context(), t, r.Body)
	if err == nil {
		return
	}
	status := http.StatusInternalServerError
	for code, known := range refusals {
		if errors.Is(err, known) {
			status = code
		}
	}
	http.Error(w, err.Error(), status)
}

type answerer = func(context.Context, []byte) ([]byte, error)

// IsFirst implements [component.Peers].
func (m *Member) IsFirst() bool { return m.self == 0 }

// Answer implements [component.Peers].
func (m *Member) Answer(name string, answer answerer) { m.answers.Store(name, answer) }

// AskFirst implements [component.Peers].
func (m *Member) AskFirst(ctx context.Context, name string, request []byte) ([]byte, error) {
	if m.IsFirst() {
		answer, ok := m.answers.Load(name)
		if !ok {
			return nil, fmt.Errorf("%s has not started on %s", name, m.Pod)
		}
		return answer.(answerer)(ctx, request)
	}
	body, err := call(ctx, m.peers, m.podOf(0), m.Address(0), http.MethodPost, "/v1/ask?name="+url.QueryEscape(name), bytes.NewReader(request))
	if err != nil {
		return nil, fmt.Errorf("ask %s: %w", m.podOf(0), err)
	}
	defer body.Close()
	return io.ReadAll(body)
}

func (m *Member) serveAsk(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, component.MaxInMemory))
	if err == nil {
		data, err = m.AskFirst(r.Context(), r.URL.Query().Get("name"), data)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = w.Write(data) // the asker sees the failure
}
