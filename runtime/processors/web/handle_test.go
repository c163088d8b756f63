package web

import (
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

// A counter is a HandleHttpRequest and a HandleHttpResponse that share a context
// map. The test carries FlowFiles from one to the other.
type counter struct {
	*testing.T
	in, out *componenttest.Harness
	url     string
	// stop ends the listener's context, as a stopping worker does.
	stop      context.CancelFunc
	wrap      func(component.Inlet) component.Inlet
	responder *component.Definition
}

type counterListener struct {
	*handleRequest
	*counter
	stopping context.Context
}

func (l counterListener) Start(ctx context.Context) error {
	err := l.handleRequest.Start(ctx)
	l.url = "http://127.0.0.1:" + strconv.Itoa(l.endpoints[0].listener.Addr().(*net.TCPAddr).Port)
	return err
}

func (l counterListener) Listen(ctx context.Context, in component.Inlet) error {
	defer context.AfterFunc(ctx, l.stop)()
	if l.wrap != nil {
		in = l.wrap(in)
	}
	return l.handleRequest.Listen(l.stopping, in)
}

func (c *counter) open(limit int, expiration time.Duration, request, response table, options ...componenttest.Option) *counter {
	contexts := &contextMap{limit: limit, expiration: expiration, waiting: map[string]*exchange{}}
	service, listener := *StandardHTTPContextMap, *HandleHTTPRequest
	service.NewService = func(*component.Config) (any, error) { return contexts, nil }
	stopping, stop := context.WithCancel(context.Background())
	c.stop = stop
	listener.NewListener = func(config *component.Config) (component.Listener, error) {
		l, err := newHandleRequest(config)
		must(c, err)
		l.(*handleRequest).log = slog.New(slog.DiscardHandler)
		return counterListener{l.(*handleRequest), c, stopping}, nil
	}
	if c.responder == nil {
		c.responder = HandleHTTPResponse
	}
	shared := componenttest.Service("map", &service, nil)
	c.in = componenttest.New(c, &listener, with(table{"Listening Port": "0", "Hostname": "127.0.0.1", "HTTP Context Map": "map"}, request), append(options, shared)...)
	c.out = componenttest.New(c, c.responder, with(table{"HTTP Status Code": "200", "HTTP Context Map": "map"}, response), shared)
	return c
}

type outcome struct {
	status int
	header http.Header
	body   string
}

// ask sends a request, and returns a function that waits for its answer.
func (c *counter) ask(method, path, body string, headers table) func() outcome {
	request, err := http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body))
	must(c, err)
	for name, value := range headers {
		request.Header[name] = []string{value}
	}
	request.Close = true
	done := make(chan outcome, 1)
	go func() {
		defer close(done)
		if response, err := http.DefaultClient.Do(request); err == nil {
			defer response.Body.Close()
			data, _ := io.ReadAll(response.Body)
			done <- outcome{response.StatusCode, response.Header, string(data)}
		}
	}()
	return func() outcome { return <-done }
}

func (c *counter) received(n int) (files []componenttest.File) {
	for deadline := time.Now().Add(time.Minute); len(files) < n; time.Sleep(time.Millisecond) {
		if files = append(files, c.in.Run()["success"]...); time.Now().After(deadline) {
			c.Fatalf("got %d FlowFiles, want %d", len(files), n)
		}
	}
	return files
}

func TestARequestIsDescribedAndAnswered(t *testing.T) {
	c := (&counter{T: t}).open(9, time.Minute, table{"parameters-to-attributes": "q, who"},
		table{"HTTP Status Code": "${status}", "X-Said": "${http.param.who}", "X-Blank": "${nothing}", "Attributes for HTTP Response": "ETag|Content-Length"})
	answer := c.ask("POST", "/a%20b?q=caf%C3%A9&flag&q=2", "who=me+too", table{"Content-Type": "application/x-www-form-urlencoded", "x-trace": "7", "Cookie": "id=3"})
	files := c.received(1)
	has(t, files, table{
		"http.method": "POST", "http.request.uri": "/a%20b", "http.servlet.path": "/a b", "http.query.string": "q=café&flag&q=2",
		"http.query.param.q": "2", "http.param.q": "café", "http.param.who": "me too", "http.headers.x-trace": "7",
		"http.cookie.id.value": "3", "http.remote.addr": "127.0.0.1", "mime.type": "application/x-www-form-urlencoded",
	})
	equal(t, files[0].Content, "who=me+too")
	page := componenttest.File{Content: "<html>" + strings.Repeat("x", 1<<20), Attributes: with(files[0].Attributes, table{"status": "201", "ETag": "v1", "Content-Length": "2"})}
	equal(t, len(c.out.Run(page)["success"]), 1)
	got := answer()
	equal(t, got.body == page.Content, true)
	equal(t, []any{got.status, got.header.Get("X-Said"), got.header.Get("ETag"), len(got.header["X-Blank"]), got.header.Get("Content-Type")}, []any{201, "me too", "v1", 0, ""})
	equal(t, len(c.out.Run(page)["failure"]), 1)
}

func TestRequestsAreTurnedAway(t *testing.T) {
	c := (&counter{T: t}).open(1, time.Minute, table{"Allowed Paths": "/ok.*", "Allow PUT": "false", "Additional HTTP Methods": "patch"}, nil)
	equal(t, c.ask("PUT", "/ok", "", nil)().status, 405)
	equal(t, c.ask("GET", "/other", "", nil)().status, 404)
	equal(t, c.ask("GET", "/ok/%2e%2e/other", "", nil)().status, 400)
	answer := c.ask("PATCH", "/ok", "", nil)
	files := c.received(1)
	equal(t, c.ask("GET", "/ok", "", nil)().status, 503)
	c.out.Run(files...)
	equal(t, answer().status, 200)
}

func TestAnUnansweredRequestExpires(t *testing.T) {
	c := (&counter{T: t}).open(9, time.Millisecond, nil, nil)
	equal(t, c.ask("GET", "/?bad=%zz", "", nil)().status, 400)
	equal(t, c.ask("GET", "/", "", nil)().status, 503)
	equal(t, len(c.out.Run(c.received(1)...)["failure"]), 1)
}

func TestAttributesCannotAddHeaders(t *testing.T) {
	c := (&counter{T: t}).open(9, time.Minute, nil, table{"X-Name": "${http.query.param.name}"})
	answer := c.ask("GET", "/?name=a%0D%0ASet-Cookie:+x=1", "", nil)
	file := c.received(1)[0]
	equal(t, len(c.out.Run(file)["failure"]), 1)
	// The request is still open, for the failure path to answer.
	delete(file.Attributes, "http.query.param.name")
	c.out.Run(file)
	got := answer()
	equal(t, []any{got.status, got.header.Get("Set-Cookie")}, []any{200, ""})
}

func TestAFormIsAnsweredOnce(t *testing.T) {
	c := (&counter{T: t}).open(9, time.Minute, table{"Parameters to Attributes": "a"}, nil)
	part := func(name, text string) string {
		return "--B\r\nContent-Disposition: form-data; name=" + name + "\r\n\r\n" + text + "\r\n"
	}
	answer := c.ask("POST", "/", part("a", "one")+part("b", "two")+"--B--\r\n", table{"Content-Type": "multipart/form-data; boundary=B"})
	files := c.received(2)
	has(t, files[1:], table{"http.multipart.name": "b", "http.param.a": "one", contextID: files[0].Attributes[contextID]})
	routed := c.out.Run(files...)
	equal(t, []any{routed.Contents("success"), routed.Contents("failure"), answer().body}, []any{[]string{"one"}, []string{"two"}, "one"})
}

func TestRequestsInFlightFinishAsTheListenerStops(t *testing.T) {
	c := (&counter{T: t}).open(9, time.Minute, nil, nil)
	answer := c.ask("POST", "/", "late", nil)
	files := c.received(1)
	c.stop()
	for c.ask("TRACE", "/", "", nil)().status != 0 {
		time.Sleep(time.Millisecond)
	}
	c.out.Run(files...)
	equal(t, answer().body, "late")
}

// A failingSync lets FlowFiles go on, and then says that they are not on disk.
type failingSync struct {
	component.Inlet
	proceed chan struct{}
}

func (f failingSync) Accept(ctx context.Context, fill func(component.Session) error) error {
	_ = f.Inlet.Accept(ctx, fill)
	<-f.proceed
	return io.ErrShortWrite
}

func TestNoAnswerLeavesUnlessTheRequestIsOnDisk(t *testing.T) {
	proceed := make(chan struct{})
	c := (&counter{T: t, wrap: func(in component.Inlet) component.Inlet { return failingSync{in, proceed} }}).open(9, time.Minute, nil, nil)
	answer := c.ask("POST", "/", "data", nil)
	files := c.received(1)
	var responding sync.WaitGroup
	responding.Go(func() { equal(t, len(c.out.Run(files...)["failure"]), 1) })
	time.Sleep(20 * time.Millisecond) // Either order passes; this one tells more.
	close(proceed)
	responding.Wait()
	equal(t, answer().status, 503)
}

func TestAReplayAfterTheAnswerGoesOnToSuccess(t *testing.T) {
	c := (&counter{T: t, responder: componenttest.Replaying(HandleHTTPResponse)}).open(9, time.Minute, nil, nil)
	answer := c.ask("POST", "/", "acknowledged", nil)
	equal(t, c.out.Run(c.received(1)...).Contents("success"), []string{"acknowledged"})
	equal(t, answer().status, 200)
}

func TestClientsOfHandleHTTPRequestShowACertificate(t *testing.T) {
	ca := trusttest.NewAuthority(t, "ca")
	c := (&counter{T: t}).open(9, time.Millisecond, table{"SSL Context Service": "tls", "Client Authentication": "Need Authentication"}, nil,
		sslService(t, ca.Issue(t, "server"), ca))
	address, config := strings.Replace(c.url, "http", "https", 1)+"/", &tls.Config{RootCAs: ca.Pool()}
	equal(t, send(t, config, "GET", address, nil, nil), 0)
	config = &tls.Config{RootCAs: ca.Pool(), Certificates: []tls.Certificate{ca.Issue(t, "app").Certificate}}
	equal(t, send(t, config, "GET", address, nil, nil), 503)
	has(t, c.received(1), table{"http.subject.dn": "CN=app, O=Example", "http.issuer.dn": "CN=ca", "http.request.url": address})
}
