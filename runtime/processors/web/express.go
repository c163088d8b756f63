package web

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
)

// An express serves runs of small POSTs. For each request net/http starts a
// goroutine, makes a context and sets four deadlines, which together cost more than
// storing a small body does. So a connection that brings a simple request is taken
// over, and given back for good at the first that is not, with its bytes unread.
// The parser and the handler are the same either way, and whatever is malformed
// is left for net/http to refuse.
//
// The handler must give short answers, and is not told if the client leaves.
type express struct {
	handler http.Handler
	front   *http.Server
	// Once stopping ends no request is begun, and once working ends none is finished.
	stopping, working context.Context
	// connections counts those that the server waits for.
	connections *sync.WaitGroup
}

// simple reports whether r is a POST of a stated, small size that needs nothing but its answer.
func simple(r *http.Request) bool {
	return r.Method == http.MethodPost && r.Proto == "HTTP/1.1" && !r.Close &&
		r.ContentLength > 0 && r.ContentLength <= smallBody && r.Header["Expect"] == nil
}

func (x *express) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	from := r.Context().Value(senderKey{}).(*sender)
	if !simple(r) || from.returned {
		x.handler.ServeHTTP(w, r)
		return
	}
	x.connections.Add(1)
	defer x.connections.Done()
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		x.handler.ServeHTTP(w, r)
		return
	}
	givenBack := false
	defer func() {
		if !givenBack {
			conn.Close()
		}
	}()
	if x.run(newExpressConn(conn, buffered), r) {
		from.returned = true
		back := &returning{conn: &returnedConn{conn, buffered.Reader, from}}
		_ = x.front.Serve(back) // it ends as soon as the listener has no more
		givenBack = back.taken
	}
}

// run answers requests from first on, and reports whether one that is not simple is next.
func (x *express) run(c *expressConn, first *http.Request) (giveBack bool) {
	// Whoever clears idle has the connection: this loop to read a request, or the stop to close it.
	var idle atomic.Bool
	defer context.AfterFunc(x.stopping, func() {
		if idle.Swap(false) {
			c.conn.Close()
		}
	})()
	defer context.AfterFunc(x.working, func() { c.conn.Close() })()

	for r := first; r != nil; r = c.next(first) {
		if c.begin(r.ContentLength) != nil {
			return false
		}
		r = r.WithContext(first.Context())
		r.Body = c
		if x.handler.ServeHTTP(c, r); c.finish(x.stopping.Err() != nil) != nil {
			return false
		}
		if idle.Store(true); x.stopping.Err() != nil || c.await() != nil || !idle.Swap(false) {
			return false
		}
	}
	return true
}

// An expressConn is a connection that has been taken over. It is also the body of
// the current request, and its [http.ResponseWriter].
type expressConn struct {
	conn net.Conn
	in   *bufio.Reader
	out  *bufio.Writer
	// head and parsed read a request's head without taking it from in.
	head   bytes.Reader
	parsed *bufio.Reader

	unread int64
	status int
	header http.Header
	text   []byte
}

func newExpressConn(conn net.Conn, buffered *bufio.ReadWriter) *expressConn {
	return &expressConn{conn: conn, in: buffered.Reader, out: buffered.Writer, parsed: bufio.NewReaderSize(nil, 512), header: http.Header{}}
}

// await waits for a request to begin.
func (c *expressConn) await() error {
	if err := c.SetReadDeadline(time.Now().Add(keepAlive)); err != nil {
		return err
	}
	// Some clients end a body with a line break that they do not count.
	for range len("\r\n\r\n") {
		if next, err := c.in.Peek(1); err != nil || next[0] != '\r' && next[0] != '\n' {
			return err
		}
		_, _ = c.in.Discard(1) // it is buffered
	}
	return nil
}

// next takes a request whose head has arrived whole, if it is simple and passes the
// checks that net/http's server adds to its parser's. Otherwise it takes nothing.
func (c *expressConn) next(first *http.Request) *http.Request {
	arrived, _ := c.in.Peek(c.in.Buffered())
	end := bytes.Index(arrived, []byte("\r\n\r\n"))
	if end < 0 {
		return nil
	}
	c.head.Reset(arrived[:end+4])
	c.parsed.Reset(&c.head)
	r, err := http.ReadRequest(c.parsed)
	if err != nil || c.parsed.Buffered()+c.head.Len() > 0 || !simple(r) || r.URL.Host != "" || r.Host == "" || r.Host != first.Host {
		return nil
	}
	for name := range r.Header {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil
		}
	}
	_, _ = c.in.Discard(end + 4)
	r.RemoteAddr, r.TLS = first.RemoteAddr, first.TLS
	return r
}

// begin makes ready for a request with a body of the given size.
func (c *expressConn) begin(size int64) error {
	clear(c.header)
	if c.unread, c.status, c.text = size, 0, c.text[:0]; size <= int64(c.in.Buffered()) {
		return nil
	}
	return c.SetReadDeadline(time.Now().Add(stallTimeout))
}

// finish skips what is left of the body, and sends the answer. After an error the
// connection is of no use.
func (c *expressConn) finish(last bool) error {
	c.WriteHeader(http.StatusOK)
	_, broken := c.in.Discard(int(c.unread))
	if last || broken != nil {
		c.header.Set("Connection", "close")
	}
	line := strconv.AppendInt(append(c.out.AvailableBuffer(), "HTTP/1.1 "...), int64(c.status), 10)
	line = append(append(line, ' '), http.StatusText(c.status)...)
	line = time.Now().UTC().AppendFormat(append(line, "\r\nDate: "...), http.TimeFormat)
	if c.status != http.StatusNoContent && c.status != http.StatusNotModified {
		line = strconv.AppendInt(append(line, "\r\nContent-Length: "...), int64(len(c.text)), 10)
	}
	// Flush reports the errors of these.
	_, _ = c.out.Write(append(line, "\r\n"...))
	_ = c.header.Write(c.out)
	_, _ = c.out.WriteString("\r\n")
	_, _ = c.out.Write(c.text)
	return cmp.Or(c.out.Flush(), broken)
}

func (c *expressConn) Header() http.Header { return c.header }

func (c *expressConn) WriteHeader(status int) { c.status = cmp.Or(c.status, status) }

func (c *expressConn) Write(p []byte) (int, error) {
	c.WriteHeader(http.StatusOK)
	c.text = append(c.text, p...)
	return len(p), nil
}

func (c *expressConn) SetReadDeadline(t time.Time) error { return c.conn.SetReadDeadline(t) }

func (c *expressConn) Read(p []byte) (int, error) {
	if c.unread == 0 {
		return 0, io.EOF
	}
	n, err := c.in.Read(p[:min(int64(len(p)), c.unread)])
	if c.unread -= int64(n); err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Close is the body's, and leaves the connection open.
func (*expressConn) Close() error { return nil }

// A returnedConn goes back to net/http, with what was read of it and is known of its client.
type returnedConn struct {
	net.Conn
	in   *bufio.Reader
	from *sender
}

func (c *returnedConn) Read(p []byte) (int, error) {
	if c.in.Buffered() > 0 {
		return c.in.Read(p)
	}
	return c.Conn.Read(p)
}

func (c *returnedConn) CloseWrite() error { return closeWrite(c.Conn) }

// returning is a listener with one connection.
type returning struct {
	conn  net.Conn
	taken bool
}

func (l *returning) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *returning) Addr() net.Addr { return l.conn.LocalAddr() }
func (*returning) Close() error     { return nil }
