package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/ssl"
)

const (
	// stallTimeout is how long a client may take over its headers, and then
	// between two pieces of its body.
	stallTimeout = time.Minute
	// keepAlive outlasts the idle time of the usual proxies and clients, so that
	// they close first and never post into a closing connection.
	keepAlive = 11 * time.Minute
	// stopGrace is how long a stopping listener waits for unfinished requests.
	stopGrace = 15 * time.Second
)

// An endpoint is one port, and the way that it is served.
type endpoint struct {
	port     int
	tls      *tls.Config
	handler  http.Handler
	listener net.Listener
	// express is set if the handler suits an [express].
	express bool
}

// A server is the ports of a listening processor.
type server struct {
	// host is empty for every interface.
	host           string
	endpoints      []*endpoint
	protocols      http.Protocols
	maxHeaderBytes int
	// spelled keeps the way that clients spell the names of headers.
	spelled bool
	log     *slog.Logger
}

func protocolsProperty() component.Property {
	return component.Property{Name: "HTTP Protocols", Required: true, Default: "HTTP_1_1", DependsOn: component.When("SSL Context Service"),
		Description: "The versions of HTTP to offer over TLS.",
		Choices: []component.Choice{
			{Value: "HTTP_1_1", Aliases: []string{"http/1.1"}},
			{Value: "H2_HTTP_1_1", Aliases: []string{"h2 http/1.1"}},
			{Value: "H2"},
		}}
}

// newServer serves handler on the Listening Port. Only that port asks for client
// certificates, as clientAuth says: AUTO, WANT, REQUIRED or NONE.
func newServer(c *component.Config, handler http.Handler, clientAuth string, more ...*endpoint) (*server, error) {
	l := &server{
		endpoints:      append([]*endpoint{{port: c.Int("Listening Port"), handler: handler}}, more...),
		maxHeaderBytes: int(c.Size("Request Header Maximum Size")), log: c.Log,
	}
	l.protocols.SetHTTP1(c.Text("HTTP Protocols") != "H2")
	l.protocols.SetHTTP2(c.Text("HTTP Protocols") != "HTTP_1_1")

	provider := component.Service[ssl.Provider](c, "SSL Context Service")
	if provider == nil {
		return l, nil
	}
	auth := tls.NoClientCert
	switch {
	case clientAuth == "REQUIRED", clientAuth == "AUTO" && provider.HasTruststore():
		auth = tls.RequireAndVerifyClientCert
	case clientAuth == "WANT":
		auth = tls.VerifyClientCertIfGiven
	}
	offered := map[string][]string{"HTTP_1_1": {"http/1.1"}, "H2_HTTP_1_1": {"h2", "http/1.1"}, "H2": {"h2"}}[c.Text("HTTP Protocols")]
	for _, e := range l.endpoints {
		var err error
		if e.tls, err = provider.ServerConfig(auth, offered...); err != nil {
			return nil, err
		}
		auth = tls.NoClientCert
	}
	return l, nil
}

func (l *server) Start(ctx context.Context) error {
	for _, e := range l.endpoints {
		if e.listener != nil {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(l.host, strconv.Itoa(e.port)))
		if err != nil {
			l.unbind()
			return fmt.Errorf("%w; choose another port, or stop what is using this one", err)
		}
		if e.tls != nil {
			listener = tls.NewListener(listener, e.tls)
		}
		// net/http speaks HTTP/2 only on a bare TLS connection.
		if l.spelled && !l.protocols.HTTP2() {
			listener = spellingListener{listener}
		}
		e.listener = listener
	}
	return nil
}

func (l *server) Stop(context.Context) error {
	l.unbind()
	return nil
}

func (l *server) unbind() {
	for _, e := range l.endpoints {
		if e.listener != nil {
			e.listener.Close()
			e.listener = nil
		}
	}
}

// run serves until ctx ends, and then until the requests in progress are answered.
func (l *server) run(ctx context.Context) error {
	// A worker that becomes primary again listens again.
	if err := l.Start(ctx); err != nil {
		return err
	}
	defer l.unbind()
	group, ctx := errgroup.WithContext(ctx)
	for _, e := range l.endpoints {
		group.Go(func() error { return l.serve(ctx, e) })
	}
	return group.Wait()
}

func (l *server) serve(ctx context.Context, e *endpoint) error {
	var connections sync.WaitGroup
	stopping, stop := context.WithCancel(ctx)
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	front := &http.Server{
		Handler: e.handler, Protocols: &l.protocols, MaxHeaderBytes: l.maxHeaderBytes,
		ReadTimeout: stallTimeout, IdleTimeout: keepAlive,
		// Port scans and TCP probes fail their handshakes all day.
		ErrorLog:    slog.NewLogLogger(l.log.Handler(), slog.LevelDebug),
		BaseContext: func(net.Listener) context.Context { return working },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			connections.Add(1)
			if back, ok := conn.(*returnedConn); ok {
				return context.WithValue(ctx, senderKey{}, back.from)
			}
			return context.WithValue(ctx, senderKey{}, &sender{conn: conn})
		},
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				connections.Done()
			}
		},
	}
	if e.express {
		front.Handler = &express{handler: e.handler, front: front, stopping: stopping, working: working, connections: &connections}
	}
	failed := make(chan error, 1)
	go func() {
		defer stop()
		failed <- front.Serve(e.listener)
	}()
	<-stopping.Done()
	defer time.AfterFunc(stopGrace, func() {
		l.log.Warn("stopping with requests unfinished; their senders get no acknowledgement")
		abandon()
	}).Stop()
	if front.Shutdown(working) != nil {
		front.Close()
	}
	err := <-failed
	if connections.Wait(); errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
