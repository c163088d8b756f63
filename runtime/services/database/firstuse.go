package database

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"encoding/base64"
	"errors"
	"net"
	"slices"
	"sync/atomic"

	"millrace.dev/millrace/runtime/firstuse"
)

// vouched is the identity of any server for which the system's authorities vouch.
const vouched = "a certificate of a trusted authority"

// An opportunist connects for a URL that neither asks for TLS nor rules it out.
// JDBC then uses TLS if it is offered, and checks nothing. Checking against the
// system's authorities would refuse the certificates that servers make for
// themselves, and stop no impostor, who need only offer no TLS. So a server that
// has once offered it has to do so again, as the same server.
type opportunist struct {
	driver.Connector
	met     firstuse.Memory
	servers []string
	// connect makes a connection as a meeting says, and reports whether it has TLS.
	connect func(context.Context, *meeting) (conn driver.Conn, secure bool, err error)
	// offersNone recognises the driver's error for a server without TLS.
	offersNone func(error) bool
}

// A meeting is one attempt to connect.
type meeting struct {
	met   firstuse.Memory
	known map[string]string
	// shown is the server and the identity of the last handshake that passed.
	shown atomic.Pointer[[2]string]
}

func (o *opportunist) Connect(ctx context.Context) (_ driver.Conn, err error) {
	m := &meeting{met: o.met, known: map[string]string{}}
	for _, server := range o.servers {
		if m.known[server], err = o.met.Recall(ctx, server); err != nil {
			return nil, err
		}
	}
	conn, secure, err := o.connect(ctx, m)
	if err != nil {
		for _, server := range o.servers {
			if o.offersNone(err) && !m.mayBePlain(server) {
				err = errors.Join(err, o.met.Refusal(server, m.known[server], "none, without TLS"))
			}
		}
		return nil, err
	}
	// A handshake alone binds nobody: PostgreSQL may offer TLS, and let this user in only without it.
	if shown := m.shown.Load(); secure && m.known[shown[0]] == "" {
		if err := o.met.Admit(ctx, shown[0], shown[1]); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, nil
}

func (m *meeting) mayBePlain(server string) bool { return m.known[server] == "" }

// checking returns settings like base that refuse a server which has changed.
func (m *meeting) checking(base *tls.Config, server string) *tls.Config {
	settings := base.Clone()
	settings.InsecureSkipVerify = true
	settings.VerifyConnection = func(state tls.ConnectionState) error {
		host, _, _ := net.SplitHostPort(server)
		proven := identities(state.PeerCertificates, host)
		if known := m.known[server]; known != "" && !slices.Contains(proven, known) {
			return m.met.Refusal(server, known, proven[0])
		}
		m.shown.Store(&[2]string{server, proven[0]})
		return nil
	}
	return settings
}

// identities returns all that a chain proves a server to be, starting with what
// will outlast the most renewals: an authority, and only then its own key.
func identities(chain []*x509.Certificate, host string) (proven []string) {
	if verify(chain, nil, host) == nil {
		proven = append(proven, vouched)
	}
	for i, certificate := range slices.Backward(chain) {
		root := x509.NewCertPool()
		if root.AddCert(certificate); i == 0 || verify(chain, root, host) == nil {
			sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
			proven = append(proven, "SHA256:"+base64.RawStdEncoding.EncodeToString(sum[:]))
		}
	}
	return proven
}

// verify checks a server's chain against roots, or the system's if that is nil,
// and its name unless host is empty.
func verify(chain []*x509.Certificate, roots *x509.CertPool, host string) error {
	options := x509.VerifyOptions{Roots: roots, DNSName: host, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	return err
}
