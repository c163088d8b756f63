package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptrace"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/icholy/digest"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/oauth"
	"millrace.dev/millrace/runtime/services/ssl"
)

// A client is InvokeHTTP's way to the network. Requests pass through redirects
// and cookies, then the cache, then Digest authentication, then the pool.
type client struct {
	http                      http.Client
	pool                      *pool
	readTimeout, writeTimeout time.Duration
	// tokens may be nil. With rejectTokens, one that gets a 401 is not used again.
	tokens       oauth.Provider
	rejectTokens bool
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newClient(c *component.Config) *client {
	l := &client{pool: newPool(c), readTimeout: c.Duration("Socket Read Timeout"), writeTimeout: c.Duration("Socket Write Timeout")}
	l.http = http.Client{Transport: l.pool, CheckRedirect: followRedirect}
	l.tokens = component.Service[oauth.Provider](c, "Request OAuth2 Access Token Provider")
	l.rejectTokens = c.Text("OAuth2 Access Token Refresh Strategy") == "ON_UNAUTHORIZED_RESPONSE"
	if username, password := credentials(c); username != "" && c.Bool("Request Digest Authentication Enabled") {
		l.http.Transport = withDigest(l.pool, username, password)
	}
	if c.Bool("Response Cache Enabled") {
		l.http.Transport = &cache{next: l.http.Transport, limit: c.Size("Response Cache Size")}
	}
	if !c.Bool("Response Redirects Enabled") {
		l.http.CheckRedirect = stayPut
	}
	if c.Text("Response Cookie Strategy") == "ACCEPT_ALL" {
		l.http.Jar, _ = cookiejar.New(nil) // It never fails.
	}
	return l
}

// newPlainClient serves a component that has an SSL Context Service, a Connection
// Timeout and one more timeout for all other waits.
func newPlainClient(c *component.Config, timeoutProperty string, via *url.URL) *client {
	timeout := c.Duration(timeoutProperty)
	p := &pool{provider: component.Service[ssl.Provider](c, "SSL Context Service"), proxy: via, idle: minIdle, http2: true, readTimeout: timeout}
	p.dialer.Timeout = c.Duration("Connection Timeout")
	return &client{pool: p, readTimeout: timeout, writeTimeout: timeout, http: http.Client{Transport: p, CheckRedirect: followRedirect}}
}

func (l *client) Stop(context.Context) error {
	l.pool.current().CloseIdleConnections()
	return nil
}

func withDigest(next http.RoundTripper, username, password string) http.RoundTripper {
	authenticating := &digest.Transport{Username: username, Password: password, Transport: next}
	return roundTripperFunc(func(r *http.Request) (*http.Response, error) {
		if leftServer(r) {
			return next.RoundTrip(r)
		}
		response, err := authenticating.RoundTrip(r)
		if err == nil && response.StatusCode == http.StatusUnauthorized {
			if _, err := digest.FindChallenge(response.Header); err != nil {
				// The library has closed the body of a 401 that it cannot answer.
				response.Body.Close()
				response.Body = http.NoBody
			}
		}
		return response, err
	})
}

// A reply is a response whose body is read within the read timeout.
type reply struct {
	*http.Response
	conn    net.Conn
	reading watchdog
	ctx     context.Context
	end     func()
}

// do sends r, with a bearer token if the client has a source of them.
func (l *client) do(ctx context.Context, r *http.Request) (*reply, error) {
	if l.tokens == nil {
		return l.send(ctx, r)
	}
	token, err := l.tokens.Token(ctx)
	if err != nil {
		return nil, err
	}
	r.Header.Set("Authorization", "Bearer "+token)
	answer, err := l.send(ctx, r)
	if err == nil && l.rejectTokens && answer.StatusCode == http.StatusUnauthorized {
		l.tokens.Reject(token)
	}
	return answer, err
}

// send bounds each wait rather than the whole exchange, so a body may be of any size.
func (l *client) send(ctx context.Context, r *http.Request) (*reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	writing := watchdog{property: "Socket Write Timeout", limit: l.writeTimeout, cancel: cancel}
	answer := &reply{ctx: ctx, reading: watchdog{property: "Socket Read Timeout", limit: l.readTimeout, cancel: cancel}}

	// net/http may go on sending after it has returned, but the content can be
	// read only until its FlowFile is settled.
	var sending sync.Mutex
	answer.end = func() {
		sending.Lock()
		defer sending.Unlock()
		cancel(nil)
		writing.rest()
	}
	r = r.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) { answer.conn = got.Conn },
		WroteRequest: func(httptrace.WroteRequestInfo) {
			sending.Lock()
			defer sending.Unlock()
			writing.rest()
		},
	}))
	var err error
	if open := r.GetBody; open != nil {
		r.GetBody = func() (io.ReadCloser, error) {
			body, err := open()
			return io.NopCloser(readerFunc(func(p []byte) (int, error) {
				sending.Lock()
				defer sending.Unlock()
				if ctx.Err() != nil {
					return 0, context.Cause(ctx)
				}
				defer writing.watch()
				return body.Read(p)
			})), err
		}
		r.Body, err = r.GetBody()
	}
	if err == nil {
		answer.Response, err = l.http.Do(r) //nolint:bodyclose // The caller closes the reply.
	}
	if err != nil {
		defer answer.end()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return answer, nil
}

func (r *reply) Read(p []byte) (int, error) {
	r.reading.watch()
	defer r.reading.rest()
	n, err := r.Body.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // Only a bare EOF is the body's end.
		err = cmp.Or(context.Cause(r.ctx), err)
	}
	return n, err
}

func (r *reply) close() {
	// Reading the rest of a short body saves the connection.
	if 0 < r.ContentLength && r.ContentLength <= smallBody {
		_, _ = io.Copy(io.Discard, r)
	}
	r.Body.Close()
	r.end()
}

// A watchdog ends an exchange that waits too long. A zero limit never does.
type watchdog struct {
	property string
	limit    time.Duration
	cancel   context.CancelCauseFunc
	timer    *time.Timer
}

func (w *watchdog) watch() {
	if w.timer != nil {
		w.timer.Reset(w.limit)
	} else if w.limit > 0 {
		w.timer = time.AfterFunc(w.limit, func() {
			w.cancel(fmt.Errorf("%s of %v: %w", w.property, w.limit, os.ErrDeadlineExceeded))
		})
	}
}

func (w *watchdog) rest() {
	if w.timer != nil {
		w.timer.Stop()
	}
}
