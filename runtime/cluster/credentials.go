package cluster

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// CertificateDir is where a worker's pod mounts its [WorkerFiles].
const CertificateDir = "/etc/millrace/cluster"

// The roles that a certificate can have. Each also names its files.
const (
	workerRole    = "worker"
	operatorRole  = "operator"
	authorityFile = "ca.crt"
)

// WorkerFiles are the entries of [NewCredentials] that a worker gets.
var WorkerFiles = []string{authorityFile, workerRole + ".crt", workerRole + ".key"}

// NewCredentials returns the data of a flow's Secret: a new authority's
// certificate, and what it has issued to the workers and to the operator. Its key
// is thrown away, so it can never vouch for anyone else. Nothing expires while
// the flow lives; replacing the Secret replaces them all.
func NewCredentials(flow string) (map[string][]byte, error) {
	files := map[string][]byte{}
	now := time.Now()
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: flow}, NotBefore: now.AddDate(0, 0, -1), NotAfter: now.AddDate(100, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	_, authorityKey, _ := ed25519.GenerateKey(nil) // the system's randomness cannot fail
	issue := func(name string, template *x509.Certificate, key ed25519.PrivateKey) error {
		der, err := x509.CreateCertificate(rand.Reader, template, authority, key.Public(), authorityKey)
		files[name] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
		return err
	}
	errs := issue(authorityFile, authority, authorityKey)
	for _, role := range []string{workerRole, operatorRole} {
		_, key, _ := ed25519.GenerateKey(nil)
		der, err := x509.MarshalPKCS8PrivateKey(key)
		files[role+".key"] = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
		errs = errors.Join(errs, err, issue(role+".crt", &x509.Certificate{
			Subject: pkix.Name{CommonName: role, Organization: []string{flow}}, DNSNames: []string{role},
			NotBefore: authority.NotBefore, NotAfter: authority.NotAfter,
			KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		}, key))
	}
	return files, errs
}

// tlsConfig suits either end of a connection, whose server is always a worker.
func tlsConfig(files map[string][]byte, role string) (*tls.Config, error) {
	certificate, err := tls.X509KeyPair(files[role+".crt"], files[role+".key"])
	if err != nil {
		return nil, fmt.Errorf("the flow's %s certificate: %w", role, err)
	}
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM(files[authorityFile])
	return &tls.Config{
		Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS13, NextProtos: []string{"h2"},
		RootCAs: authority, ServerName: workerRole, ClientCAs: authority, ClientAuth: tls.RequireAndVerifyClientCert,
	}, nil
}

// mountedCredentials is called for each connection, so that a replaced Secret needs no restart.
func (m *Member) mountedCredentials() (_ *tls.Config, err error) {
	files := map[string][]byte{}
	for _, name := range WorkerFiles {
		if files[name], err = os.ReadFile(filepath.Join(m.CertificateDir, name)); err != nil {
			return nil, err
		}
	}
	return tlsConfig(files, workerRole)
}

func newClient(credentials func() (*tls.Config, error)) *http.Client {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		config, err := credentials()
		if err != nil {
			return nil, err
		}
		return (&tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: config}).DialContext(ctx, network, address)
	}
	return &http.Client{Transport: &http.Transport{DialTLSContext: dial, ForceAttemptHTTP2: true, HTTP2: pings(), IdleConnTimeout: time.Minute}}
}
