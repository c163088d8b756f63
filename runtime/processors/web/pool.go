package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/proxy"
	"millrace.dev/millrace/runtime/services/ssl"
)

// minIdle costs nothing unless that many connections were in use at once.
const minIdle = 128

// A pool keeps connections, and starts afresh when the TLS files change.
type pool struct {
	proxy                    *url.URL
	idle                     int
	http2                    bool
	idleTimeout, readTimeout time.Duration
	dialer                   net.Dialer
	provider                 ssl.Provider

	mu        sync.Mutex
	config    *tls.Config
	transport *http.Transport
}

func newPool(c *component.Config) *pool {
	p := &pool{
		dialer:   net.Dialer{Timeout: c.Duration("Connection Timeout")},
		provider: component.Service[ssl.Provider](c, "SSL Context Service"),
		idle:     c.Int("Socket Idle Connections"), http2: !c.Bool("HTTP/2 Disabled"),
		idleTimeout: c.Duration("Socket Idle Timeout"), readTimeout: c.Duration("Socket Read Timeout"),
	}
	p.proxy = cmp.Or(proxy.Chosen(c), proxy.At("http", c.Text("Proxy Host"), c.Text("Proxy Port"), c.Text("Proxy Username"), c.Text("Proxy Password")))
	return p
}

func (p *pool) RoundTrip(r *http.Request) (*http.Response, error) { return p.current().RoundTrip(r) }

func (p *pool) current() *http.Transport {
	p.mu.Lock()
	defer p.mu.Unlock()
	var config *tls.Config
	if p.provider != nil {
		config = p.provider.ClientConfig()
	}
	if p.transport != nil && config == p.config {
		return p.transport
	}
	if p.transport != nil {
		p.transport.CloseIdleConnections()
	}
	p.config, p.transport = config, p.newTransport(cmp.Or(config.Clone(), &tls.Config{}))
	return p.transport
}

func (p *pool) newTransport(config *tls.Config) *http.Transport {
	t := &http.Transport{
		Proxy: http.ProxyURL(p.proxy), ForceAttemptHTTP2: p.http2,
		MaxIdleConns: max(p.idle, minIdle), MaxIdleConnsPerHost: max(p.idle, minIdle), DisableKeepAlives: p.idle == 0,
		IdleConnTimeout: p.idleTimeout, ResponseHeaderTimeout: p.readTimeout, TLSHandshakeTimeout: p.readTimeout,
		MaxResponseHeaderBytes: 256 << 10,
		// Closing a dead HTTP/2 connection keeps later requests off it.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	config.NextProtos = []string{"http/1.1"}
	if p.http2 {
		config.NextProtos = []string{"h2", "http/1.1"}
	}
	// This one serves the tunnels through a proxy.
	t.TLSClientConfig = config.Clone()
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := p.dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &spellingConn{Conn: conn}, nil
	}
	t.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&tls.Dialer{NetDialer: &p.dialer, Config: config}).DialContext(ctx, network, address)
		if err != nil || conn.(*tls.Conn).ConnectionState().NegotiatedProtocol == "h2" {
			return conn, err
		}
		return &spellingConn{Conn: conn}, nil
	}
	return t
}
