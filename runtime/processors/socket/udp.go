package socket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"millrace.dev/millrace/runtime/component"
)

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
