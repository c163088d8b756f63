package socket

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

const handshakeLimit = time.Minute

// A binding says where to listen.
type binding struct{ device, port string }

func (b binding) address() (string, error) {
	if b.device == "" {
		return ":" + b.port, nil
	}
	device, err := net.InterfaceByName(b.device)
	if err != nil {
		return "", fmt.Errorf("interface %q: %w; leave Local Network Interface out to listen on all", b.device, err)
	}
	addresses, err := device.Addrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			return net.JoinHostPort(network.IP.String(), b.port), nil
		}
	}
	return "", errors.Join(fmt.Errorf("interface %q has no address", b.device), err)
}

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

type udp struct {
	binding
	*intake
	buffer   int
	onlyHost string
	onlyPort int
	conn     *net.UDPConn
}

func newUDP(c *component.Config, port string, queue *intake) *udp {
	return &udp{binding: binding{c.Text("Local Network Interface"), port}, intake: queue, buffer: int(c.Size("Max Size of Socket Buffer"))}
}

func (l *udp) Start(ctx context.Context) error {
	address, err := l.address()
	if err != nil || l.conn != nil {
		return err
	}
	local, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return err
	}
	if l.onlyHost == "" {
		l.conn, err = net.ListenUDP("udp", local)
	} else {
		// A connected socket hears its peer alone.
		var conn net.Conn
		conn, err = (&net.Dialer{LocalAddr: local}).DialContext(ctx, "udp", net.JoinHostPort(l.onlyHost, fmt.Sprint(l.onlyPort)))
		l.conn, _ = conn.(*net.UDPConn)
	}
	if err != nil {
		return err
	}
	return l.conn.SetReadBuffer(l.buffer)
}

func (l *udp) Stop(context.Context) error {
	if l.conn != nil {
		l.conn.Close()
		l.conn = nil
	}
	return nil
}

func (l *udp) Listen(ctx context.Context, in component.Inlet) error {
	if err := l.Start(ctx); err != nil {
		return err
	}
	conn := l.conn
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now().Add(lastCall)) })()
	return errors.Join(l.run(ctx, in, func() error {
		buffer := make([]byte, 1<<16)
		for {
			n, from, err := conn.ReadFromUDPAddrPort(buffer)
			if errors.Is(err, os.ErrDeadlineExceeded) {
				return nil
			} else if err != nil {
				return err
			}
			if n > 0 {
				l.add(&sender{host: from.Addr().Unmap().String(), port: int(from.Port())}, buffer[:n])
			}
		}
	}), l.Stop(ctx))
}
