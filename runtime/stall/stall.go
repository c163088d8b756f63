// Package stall makes connections that fail when their peer stalls. The limit is
// on silence, not on the length of a transfer, so any size can pass and a hung
// server cannot hold a task for ever.
package stall

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// A Dialer makes connections. A zero limit is none.
type Dialer struct {
	// Connect limits the wait for a connection, and Silence each wait for a byte to move on it.
	Connect, Silence time.Duration
}

// DialContext is [net.Dialer.DialContext].
func (d Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	c, err := (&net.Dialer{Timeout: d.Connect}).DialContext(ctx, network, address)
	if err != nil || d.Silence == 0 {
		return c, err
	}
	return conn{c, d.Silence}, nil
}

// A conn renews both deadlines on each call, so that a long upload keeps alive
// the read that waits for its answer.
type conn struct {
	net.Conn
	limit time.Duration
}

func (c conn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit)) // If it is closed, the read says so.
	return c.Conn.Read(p)
}

// Write goes piece by piece, since a deadline covers a whole call however much it moves.
func (c conn) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, 64<<10) {
		_ = c.SetDeadline(time.Now().Add(c.limit)) // If it is closed, the write says so.
		n, err := c.Conn.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// Client returns an HTTP client on such connections, which follows no redirect
// and leaves bodies as they are. settings, if not nil, is asked for each new TLS
// connection. Without a proxy it takes the environment's.
func Client(limit time.Duration, settings func() *tls.Config, proxy *url.URL) *http.Client {
	dialer := Dialer{limit, limit}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, DisableCompression: true,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: limit / 2, ExpectContinueTimeout: time.Second,
		WriteBufferSize: 32 << 10, ReadBufferSize: 32 << 10,
	}
	if proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
	}
	if settings != nil {
		// This one serves the tunnels through a proxy.
		transport.TLSClientConfig = settings().Clone()
		transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			c, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			config := settings().Clone()
			config.ServerName, _, _ = net.SplitHostPort(address) // It has just been dialled.
			return tls.Client(c, config), nil
		}
	}
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}
