package web

import (
	"crypto/tls"
	"net"
)

// handshake returns the TLS state that net/http reported or, where a wrapper
// hid that from it, conn's own. It is nil without TLS.
func handshake(reported *tls.ConnectionState, conn net.Conn) *tls.ConnectionState {
	if c, ok := conn.(*spellingConn); ok {
		conn = c.Conn
	}
	if secure, ok := conn.(*tls.Conn); ok && reported == nil {
		return new(secure.ConnectionState())
	}
	return reported
}
