package ssl

import (
	"bytes"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

func configure(d *component.Definition, properties map[string]string, log *bytes.Buffer) *component.Config {
	p := component.Properties{}
	for key, text := range properties {
		p.Set(key, text)
	}
	return d.Configure(component.Settings{Properties: d.Migrated(d.Type, p)}, &component.Host{Log: slog.New(slog.NewTextHandler(log, nil))})
}

func start(t *testing.T, d *component.Definition, properties map[string]string) (*provider, *bytes.Buffer) {
	t.Helper()
	var log bytes.Buffer
	c := configure(d, properties, &log)
	if err := c.Problems().Err(); err != nil {
		t.Fatal(err)
	}
	service, err := d.NewService(c)
	if err != nil {
		t.Fatal(err)
	}
	return service.(*provider), &log
}

// greet shakes hands over loopback, and returns the name of the server.
func greet(t *testing.T, client, server *tls.Config) (string, error) {
	t.Helper()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", server)
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan struct{})
	defer func() { listener.Close(); <-served }()
	go func() {
		defer close(served)
		if conn, err := listener.Accept(); err == nil {
			_, _ = conn.Write([]byte("!"))
			conn.Close()
		}
	}()
	conn, err := tls.DialWithDialer(new(net.Dialer), "tcp", listener.Addr().String(), client)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_, err = io.ReadFull(conn, make([]byte, 1))
	return conn.ConnectionState().PeerCertificates[0].Subject.CommonName, err
}

func TestChangedFilesTakeEffectAndBrokenOnesDoNot(t *testing.T) {
	old, next := trusttest.NewAuthority(t, "old"), trusttest.NewAuthority(t, "next")
	first, second := old.Issue(t, "first"), next.Issue(t, "second")
	keystore, truststore := trusttest.File(t, first.KeyPEM(t)+first.CertificatePEM()), trusttest.File(t, old.CertificatePEM())
	p, log := start(t, StandardSSLContextService, map[string]string{"Keystore Filename": keystore, "Truststore Filename": truststore, "SSL Protocol": "TLS"})
	server, err := p.ServerConfig(tls.RequireAndVerifyClientCert)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(want string) {
		t.Helper()
		p.checked = time.Time{}
		if got, err := greet(t, p.ClientConfig(), server); got != want || err != nil {
			t.Fatalf("the server is %q, %v; want %q", got, err, want)
		}
	}
	expect("first")
	before := p.ClientConfig()

	trusttest.Replace(t, keystore, second.KeyPEM(t)+second.CertificatePEM()[:100])
	expect("first")
	expect("first")
	if n := strings.Count(log.String(), "keeping the last good"); n != 1 || p.ClientConfig() != before {
		t.Errorf("want the same settings and one complaint, got:\n%s", log)
	}

	trusttest.Replace(t, keystore, second.KeyPEM(t)+second.CertificatePEM())
	trusttest.Replace(t, truststore, next.CertificatePEM())
	expect("second")
	if _, err := greet(t, &tls.Config{RootCAs: next.Pool(), Certificates: before.Certificates}, server); err == nil {
		t.Error("a client of the authority that was removed still gets in")
	}
}

func TestPEMProvider(t *testing.T) {
	ca := trusttest.NewAuthority(t, "ca")
	id := ca.Issue(t, "server")
	inline, _ := start(t, PEMEncodedSSLContextProvider, map[string]string{
		"Private Key": id.KeyPEM(t), "Certificate Chain": id.CertificatePEM(), "Certificate Authorities": ca.CertificatePEM(), "TLS Protocol": "TLSv1.2",
	})
	files, _ := start(t, PEMEncodedSSLContextProvider, map[string]string{
		"Private Key Source": "FILES", "Private Key Location": trusttest.File(t, id.KeyPEM(t)),
		"Certificate Chain Location": trusttest.File(t, id.CertificatePEM()), "Certificate Authorities": trusttest.File(t, ca.CertificatePEM()),
	})
	system, _ := start(t, PEMEncodedSSLContextProvider, map[string]string{"Private Key Source": "UNDEFINED", "Certificate Authorities Source": "SYSTEM"})

	server, _ := files.ServerConfig(tls.RequireAndVerifyClientCert)
	if _, err := greet(t, inline.ClientConfig(), server); err != nil {
		t.Error(err)
	}
	if _, err := greet(t, system.ClientConfig(), server); err == nil || system.HasTruststore() {
		t.Error("the system's authorities vouch for a private one")
	}
	if _, err := greet(t, inline.ClientConfig(), &tls.Config{Certificates: []tls.Certificate{id.Certificate}, MinVersion: tls.VersionTLS13}); err == nil {
		t.Error("TLSv1.2 spoke TLS 1.3")
	}
	if _, err := system.ServerConfig(tls.NoClientCert); err == nil {
		t.Error("a server with no key")
	}
}

func TestBadStoresAreNamed(t *testing.T) {
	const store = "../../trust/testdata/key-aes.p12"
	d, log := StandardSSLContextService, new(bytes.Buffer)
	_, err := d.NewService(configure(d, map[string]string{"Keystore Filename": store, "Keystore Password": "hunter2"}, log))
	if err == nil || !strings.Contains(err.Error(), `"Keystore Filename": `+store) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("with the wrong password: %v", err)
	}
}
