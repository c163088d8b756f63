package web

import (
	"crypto/tls"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"net"
	"slices"
	"strings"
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

// distinguishedName writes a certificate's raw subject or issuer as Java's
// RFC 1779 form does, which is what the patterns in flows were written against.
func distinguishedName(raw []byte) string {
	var sequence pkix.RDNSequence
	if _, err := asn1.Unmarshal(raw, &sequence); err != nil {
		return ""
	}
	var names []string
	for _, set := range slices.Backward(sequence) {
		var parts []string
		for _, part := range set {
			value := fmt.Sprint(part.Value)
			// Quoting keeps a value from passing for further parts of the name.
			if strings.ContainsAny(value, ",+=\n<>#;\\\"") || strings.Contains(value, "  ") || strings.TrimSpace(value) != value {
				value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
			}
			parts = append(parts, keyword(part.Type.String())+"="+value)
		}
		names = append(names, strings.Join(parts, " + "))
	}
	return strings.Join(names, ", ")
}

func keyword(oid string) string {
	if name, ok := map[string]string{
		"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "STREET", "2.5.4.10": "O", "2.5.4.11": "OU",
		"0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC",
	}[oid]; ok {
		return name
	}
	return "OID." + oid
}
