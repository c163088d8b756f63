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
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/ssl"
)

// ListenHTTP receives data by HTTP POST.
var ListenHTTP = &component.Definition{
	Type: "org.apache.nifi.processors.standard.ListenHTTP",
	Summary: "Turns HTTP POST requests into FlowFiles. It replies once the data is on disk, or with 503 while the flow is full. " +
		"A multipart form gives a FlowFile for each part, and FlowFile packages are unpacked.",
	Input: component.InputForbidden,
	Properties: []component.Property{
		{Name: "Base Path", Required: true, Default: "contentListener", Expressions: component.Environment, Validate: basePath,
			Description: "The path to post to, with no slash at either end. If empty, any path will do. GET on its /healthcheck answers OK."},
		{Name: "Listening Port", Required: true, Expressions: component.Environment, Validate: component.Port, Listens: component.TCP,
			Description: "The port to listen on."},
		{Name: "Listening Port for Health Check Requests", Aliases: []string{"health-check-port"},
			Expressions: component.Environment, Validate: component.Port, Listens: component.TCP,
			Description: "A second port that serves only the health check, and asks for no client certificate."},
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](),
			Description: "Serves HTTPS with this service's identity."},
		{Name: "HTTP Protocols", Required: true, Default: "HTTP_1_1", DependsOn: component.When("SSL Context Service"),
			Description: "The versions of HTTP to offer over TLS.",
			Choices: []component.Choice{
				{Value: "HTTP_1_1", Aliases: []string{"http/1.1"}},
				{Value: "H2_HTTP_1_1", Aliases: []string{"h2 http/1.1"}},
				{Value: "H2"},
			}},
		{Name: "Client Authentication", Aliases: []string{"client-authentication"}, Default: "AUTO", DependsOn: component.When("SSL Context Service"),
			Description: "Whether clients must show a certificate that the service trusts.",
			Choices: []component.Choice{
				{Value: "AUTO", Description: "REQUIRED if the service has a truststore, and otherwise NONE."},
				{Value: "WANT", Description: "A certificate is optional, and verified if shown."},
				{Value: "REQUIRED", Description: "Every client needs one."},
				{Value: "NONE", Description: "None is asked for."},
			}},
		{Name: "Authorized Subject DN Pattern", Aliases: []string{"Authorized DN Pattern"}, Required: true, Default: ".*", Validate: component.RegularExpression,
			Description: `A regular expression that the subject of a client's certificate, such as "CN=app, O=Example", must match.`},
		{Name: "Authorized Issuer DN Pattern", Aliases: []string{"authorized-issuer-dn-pattern"}, Default: ".*", Validate: component.RegularExpression,
			Description: "A regular expression that the issuer of a client's certificate must match."},
		{Name: "HTTP Headers for Attributes", Aliases: []string{"HTTP Headers to receive as Attributes (Regex)"}, Validate: component.RegularExpression,
			Description: "A regular expression for the names of the headers that become attributes."},
		{Name: "Request Header Maximum Size", Required: true, Default: "8 KB", Validate: component.DataSize,
			Description: "The most that a request's headers may take."},
		{Name: "Return Code", Default: "200", Validate: component.Between(200, 599),
			Description: "The status with which stored data is acknowledged."},
		{Name: "Multipart Request Max Size", Aliases: []string{"multipart-request-max-size"}, Required: true, Default: "1 MB", Validate: component.DataSize,
			Description: "The largest multipart form to accept. Other bodies may be of any size."},
		{Name: "Max Data to Receive per Second", Validate: component.DataSize,
			Description: "Slows all senders down to this rate between them."},
		{Name: "Record Reader", Aliases: []string{"record-reader"}, Service: component.Interface[record.ReaderFactory](),
			Description: "Reads each request that is neither a form nor a package as records. One that it cannot read is refused with status 400."},
		{Name: "Record Writer", Aliases: []string{"record-writer"}, Service: component.Interface[record.WriterFactory](), Required: true, DependsOn: component.When("Record Reader"),
			Description: "Writes those records."},
	},
	Ignored: []string{
		"Max Unconfirmed Flowfile Time", "Maximum Thread Pool Size", "max-thread-pool-size",
		"Multipart Read Buffer Size", "multipart-read-buffer-size",
	},
	Check:         checkListenHTTP,
	Relationships: []component.Relationship{{Name: "success", Description: "What was received."}},
	Attributes: map[string]string{
		"filename":                                 "The request's filename header, if it has one.",
		"restlistener.remote.source.host":          "The client's address.",
		"restlistener.request.uri":                 "The request's path.",
		"restlistener.remote.user.dn":              `The subject of the client's certificate, or "none".`,
		"restlistener.remote.issuer.dn":            `The issuer of the client's certificate, or "none".`,
		"record.count":                             "The number of records, with a Record Reader.",
		"mime.type":                                "The media type of the Record Writer's format.",
		"http.multipart.name":                      "The name of a form's part.",
		"http.multipart.filename":                  "The part's file name.",
		"http.multipart.content.type":              "The part's media type.",
		"http.multipart.size":                      "The part's size in bytes.",
		"http.multipart.fragments.sequence.number": "The part's position, from 1.",
		"http.multipart.fragments.total.number":    "The number of parts.",
		"http.headers.multipart.*":                 "The part's headers, named in lower case.",
	},
	NewListener: newListenHTTP,
}

func basePath(text string) error {
	if strings.Trim(text, "/") != text {
		return errors.New("starts or ends with a slash; remove it")
	}
	return nil
}

const healthPort = "Listening Port for Health Check Requests"

func checkListenHTTP(c *component.Config) {
	if c.Known(healthPort) && c.Int(healthPort) != 0 && c.Int(healthPort) == c.Int("Listening Port") {
		c.Invalid(healthPort, "is the same as Listening Port; choose another, or leave it out")
	}
	optional := !c.Has("SSL Context Service") || c.Text("Client Authentication") == "WANT" || c.Text("Client Authentication") == "NONE"
	for _, pattern := range []string{"Authorized Subject DN Pattern", "Authorized Issuer DN Pattern"} {
		if optional && c.Text(pattern) != ".*" {
			c.Warn(pattern, "does not stop clients that show no certificate; set an SSL Context Service, with Client Authentication REQUIRED")
		}
	}
}

const (
	// stallTimeout is how long a client may take over its headers, and then
	// between two pieces of its body.
	stallTimeout = time.Minute
	// keepAlive outlasts the idle time of the usual proxies and clients, so that
	// they close first and never post into a closing connection.
	keepAlive = 11 * time.Minute
	// stopGrace is how long a stopping listener waits for unfinished uploads.
	stopGrace = 15 * time.Second
)

// An endpoint is one port, and the way that it is served.
type endpoint struct {
	port     int
	tls      *tls.Config
	handler  http.Handler
	listener net.Listener
}

type listenHTTP struct {
	*receiver
	endpoints      []*endpoint
	protocols      http.Protocols
	maxHeaderBytes int
}

func newListenHTTP(c *component.Config) (component.Listener, error) {
	l := &listenHTTP{receiver: newReceiver(c), maxHeaderBytes: int(c.Size("Request Header Maximum Size"))}
	l.endpoints = []*endpoint{{port: c.Int("Listening Port"), handler: l.receiver}}
	if c.Has(healthPort) {
		l.endpoints = append(l.endpoints, &endpoint{port: c.Int(healthPort), handler: http.HandlerFunc(l.serveHealth)})
	}
	l.protocols.SetHTTP1(c.Text("HTTP Protocols") != "H2")
	l.protocols.SetHTTP2(c.Text("HTTP Protocols") != "HTTP_1_1")

	provider := component.Service[ssl.Provider](c, "SSL Context Service")
	if provider == nil {
		return l, nil
	}
	auth := tls.NoClientCert
	switch mode := c.Text("Client Authentication"); {
	case mode == "REQUIRED", mode == "AUTO" && provider.HasTruststore():
		auth = tls.RequireAndVerifyClientCert
	case mode == "WANT":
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

func (l *listenHTTP) Start(ctx context.Context) error {
	for _, e := range l.endpoints {
		if e.listener != nil {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", ":"+strconv.Itoa(e.port))
		if err != nil {
			l.unbind()
			return fmt.Errorf("%w; choose another port, or stop what is using this one", err)
		}
		if e.tls != nil {
			listener = tls.NewListener(listener, e.tls)
		}
		// net/http speaks HTTP/2 only on a bare TLS connection.
		if l.headers != nil && !l.protocols.HTTP2() {
			listener = spellingListener{listener}
		}
		e.listener = listener
	}
	return nil
}

func (l *listenHTTP) Stop(context.Context) error {
	l.unbind()
	return nil
}

func (l *listenHTTP) unbind() {
	for _, e := range l.endpoints {
		if e.listener != nil {
			e.listener.Close()
			e.listener = nil
		}
	}
}

func (l *listenHTTP) Listen(ctx context.Context, in component.Inlet) error {
	// A worker that becomes primary again listens again.
	if err := l.Start(ctx); err != nil {
		return err
	}
	defer l.unbind()
	l.inlet = in
	group, ctx := errgroup.WithContext(ctx)
	for _, e := range l.endpoints {
		group.Go(func() error { return l.serve(ctx, e) })
	}
	return group.Wait()
}

func (l *listenHTTP) serve(ctx context.Context, e *endpoint) error {
	var connections sync.WaitGroup
	server := &http.Server{
		Handler: e.handler, Protocols: &l.protocols, MaxHeaderBytes: l.maxHeaderBytes,
		ReadTimeout: stallTimeout, IdleTimeout: keepAlive,
		// Port scans and TCP probes fail their handshakes all day.
		ErrorLog: slog.NewLogLogger(l.log.Handler(), slog.LevelDebug),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			connections.Add(1)
			return context.WithValue(ctx, senderKey{}, &sender{conn: conn})
		},
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				connections.Done()
			}
		},
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(e.listener) }()
	defer connections.Wait()
	defer server.Close()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		l.log.Warn("stopping with requests unfinished; their senders get no acknowledgement")
	}
	<-failed
	return nil
}
