package socket

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/services/ssl"
)

const handshakeLimit = time.Minute

type tcp struct {
	binding
	*intake
	tls      *tls.Config
	idle     time.Duration
	longest  int
	listener net.Listener
}

func newTCP(c *component.Config, port string, idle time.Duration, queue *intake) (component.Listener, error) {
	settings, err := serverTLS(c)
	return &tcp{
		binding: binding{c.Text("Local Network Interface"), port}, intake: queue, tls: settings, idle: idle,
		longest: int(min(max(c.Size("Receive Buffer Size"), 1<<20), component.MaxInMemory)),
	}, err
}

func (l *tcp) Start(ctx context.Context) error {
	address, err := l.address()
	if err == nil && l.listener == nil {
		l.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address)
	}
	return err
}

func (l *tcp) Stop(context.Context) error {
	if l.listener != nil {
		l.listener.Close()
		l.listener = nil
	}
	return nil
}

func (l *tcp) Listen(ctx context.Context, in component.Inlet) error {
	// A worker that becomes primary again listens again.
	if err := l.Start(ctx); err != nil {
		return err
	}
	listener := l.listener
	context.AfterFunc(ctx, func() { listener.Close() })
	return errors.Join(l.run(ctx, in, func() error {
		var connections sync.WaitGroup
		defer connections.Wait()
		for ctx.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				connections.Go(func() { l.serve(ctx, conn.(*net.TCPConn)) })
			} else if ctx.Err() == nil {
				l.log.Warn("cannot accept a connection", "error", err)
				time.Sleep(time.Second)
			}
		}
		return nil
	}), l.Stop(ctx))
}

func (l *tcp) serve(ctx context.Context, raw *net.TCPConn) {
	// Until all is stored, any end of the connection, a crash too, is a reset.
	_ = raw.SetLinger(0)
	defer raw.Close()
	var conn net.Conn = raw
	from := &sender{host: raw.RemoteAddr().(*net.TCPAddr).IP.String()}
	if l.tls != nil {
		secure := tls.Server(raw, l.tls)
		limit, cancel := context.WithTimeout(ctx, handshakeLimit)
		defer cancel()
		if err := secure.HandshakeContext(limit); err != nil {
			l.log.Debug("a TLS handshake failed", "sender", from.host, "error", err)
			return
		}
		if chain := secure.ConnectionState().PeerCertificates; len(chain) > 0 {
			from.subject, from.issuer = java.DistinguishedName(chain[0].RawSubject), java.DistinguishedName(chain[0].RawIssuer)
		}
		conn = secure
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastCall, func() { _ = raw.SetReadDeadline(time.Now()) }) })()

	messages := bufio.NewScanner(readerFunc(func(p []byte) (int, error) {
		if l.idle > 0 && ctx.Err() == nil {
			_ = raw.SetReadDeadline(time.Now().Add(l.idle))
		}
		return conn.Read(p)
	}))
	messages.Buffer(nil, l.longest+len(l.delimiter))
	searched := 0
	messages.Split(func(data []byte, atEOF bool) (n int, token []byte, err error) {
		switch i := bytes.Index(data[searched:], l.delimiter); {
		case i >= 0:
			n, token = searched+i+len(l.delimiter), data[:searched+i]
		case len(data) >= l.longest+len(l.delimiter):
			l.log.Warn("cutting a message that is longer than Receive Buffer Size", "sender", from.host)
			n, token = l.longest, data[:l.longest]
		case atEOF && len(data) > 0:
			n, token = len(data), data
		default:
			searched = max(0, len(data)-len(l.delimiter)+1)
			return 0, nil, nil
		}
		searched = 0
		return n, token, nil
	})
	var last *load
	for messages.Scan() {
		if len(messages.Bytes()) > 0 {
			last = l.add(from, messages.Bytes())
		}
	}
	if last != nil {
		<-last.done
	}
	if (last == nil || last.stored) && (messages.Err() == nil || ctx.Err() == nil) {
		_ = raw.SetLinger(-1)
		conn.Close()
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func serverTLS(c *component.Config) (*tls.Config, error) {
	provider := component.Service[ssl.Provider](c, "SSL Context Service")
	if provider == nil {
		return nil, nil
	}
	return provider.ServerConfig(map[string]tls.ClientAuthType{
		"REQUIRED": tls.RequireAndVerifyClientCert, "WANT": tls.VerifyClientCertIfGiven, "NONE": tls.NoClientCert,
	}[c.Text("Client Auth")])
}
