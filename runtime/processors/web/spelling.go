package web

import (
	"bytes"
	"net"
	"net/http"
	"strings"
	"sync"
)

// A spellingConn notes how its HTTP/1 peer spells header names. NiFi names
// attributes that way, and flows say ${sensor} or ${ETag}, where net/http
// reports Sensor and Etag.
//
// It does not parse HTTP. Each side's headers follow the other's last write and
// end at a blank line; a wrong guess can only change the case of a name.
type spellingConn struct {
	net.Conn

	mu     sync.Mutex
	inBody bool
	// line is the start of the current line, up to maxName bytes.
	line  []byte
	names map[string]string
}

const maxName, maxNames = 128, 256

func (c *spellingConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	c.inBody = false
	c.mu.Unlock()
	return c.Conn.Write(p)
}

func (c *spellingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	for rest, ended := p[:n], true; ended && !c.inBody; {
		var part []byte
		part, rest, ended = bytes.Cut(rest, []byte("\n"))
		c.line = append(c.line, part[:min(len(part), maxName-len(c.line))]...)
		if ended {
			c.note(c.line)
			c.line = c.line[:0]
		}
	}
	return n, err
}

func (c *spellingConn) note(line []byte) {
	c.inBody = len(line) <= len("\r")
	name, _, ok := bytes.Cut(line, []byte(":"))
	if !ok {
		return
	}
	if c.names == nil || len(c.names) > maxNames {
		c.names = map[string]string{}
	}
	spelled := string(name)
	c.names[http.CanonicalHeaderKey(spelled)] = spelled
}

func (c *spellingConn) CloseWrite() error { return closeWrite(c.Conn) }

// closeWrite lets a server finish its refusal of a body that it has not read.
func closeWrite(conn net.Conn) error {
	if conn, ok := conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return nil
}

// spell returns a header's name as it came over conn.
func spell(conn net.Conn, protoMajor int, canonical string) string {
	if protoMajor >= 2 {
		return strings.ToLower(canonical)
	}
	if c, ok := conn.(*spellingConn); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		if name, ok := c.names[canonical]; ok {
			return name
		}
	}
	return canonical
}

type spellingListener struct{ net.Listener }

func (l spellingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &spellingConn{Conn: conn}, nil
}
