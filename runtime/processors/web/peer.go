package web

import (
	"crypto/tls"
	"net"
)

// handshake returns the TLS state that net/http reported or, where a
// spellingConn hid that from it, conn's own. It is nil without TLS.
func handshake(reported *tls.ConnectionState, conn net.Conn) *tls.ConnectionState {
	if c, ok := conn.(*spellingConn); ok && reported == nil {
		if secure, ok := c.Conn.(*tls.Conn); ok {
			state := secure.ConnectionState()
			return &state
		}
	}
	return reported
}
