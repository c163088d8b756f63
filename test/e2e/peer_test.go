//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"testing"
	"time"

	"millrace.dev/millrace/test/e2e/ledger"
)

// A peer is a pod that runs ./peer, behind a Service of the same name.
type peer struct {
	ns   namespace
	name string
	// ca signed the certificate that the peer serves on port 8443.
	ca *x509.Certificate
}

func startPeer(ns namespace, name string) peer {
	ns.t.Helper()
	p := peer{ns: ns, name: name}
	var server []byte
	p.ca, server = p.issue("private CA")
	p.serve(server)
	ns.apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %[1]s, labels: {peer: %[1]s}}
spec:
  terminationGracePeriodSeconds: 1
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  volumes: [{name: tls, secret: {secretName: %[1]s-server}}]
  containers:
    - name: peer
      image: localhost/millrace-peer:e2e
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: tls, mountPath: /tls}]
      readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec: {selector: {peer: %[1]s}, ports: [{port: 8443}]}`, name))
	ns.wait("pod/"+name, "condition=Ready")
	return p
}

// issue returns a new authority, and a certificate and key from it for the peer to serve.
func (p peer) issue(authority string) (ca *x509.Certificate, server []byte) {
	t := p.ns.t
	t.Helper()
	ca, caKey := newCertificate(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: authority}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil, nil)
	cert, key := newCertificate(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: p.name}, DNSNames: []string{p.name, p.name + "." + p.ns.name},
	}, ca, caKey)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return ca, append(certificatePEM(cert), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})...)
}

// serve gives the peer another certificate and key, which take a while to reach it.
func (p peer) serve(server []byte) {
	p.ns.t.Helper()
	p.ns.secret(p.name+"-server", map[string][]byte{"server.pem": server})
}

func certificatePEM(cert *x509.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})
}

// newCertificate completes a template and signs it, with its own key if there is no issuer.
func newCertificate(t *testing.T, template, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	if issuer == nil {
		issuer, issuerKey = template, key
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), issuerKey)
	if err != nil {
		t.Fatal(err)
	}
	cert, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return cert, key
}

// url goes through the API server, because pods are out of the host's reach under kind.
func (p peer) url(command string) string {
	return fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:8080/proxy/%s", p.ns.name, p.name, command)
}

// do gives the peer a command that takes no argument: stop, refuse, accept or hangup.
func (p peer) do(command string) {
	p.ns.t.Helper()
	kubectl(p.ns.t, "create", "--raw", p.url(command), "--filename", "-")
}

func (p peer) send(load ledger.Load) {
	p.ns.t.Helper()
	mustRun(p.ns.t, toJSON(p.ns.t, load), "kubectl", "create", "--raw", p.url("send"), "--filename", "-")
}

func (p peer) ledger() ledger.Ledger {
	p.ns.t.Helper()
	return fromJSON[ledger.Ledger](p.ns.t, kubectl(p.ns.t, "get", "--raw", p.url("ledger")))
}

// awaitAcknowledged waits until the flow has acknowledged n more requests.
func (p peer) awaitAcknowledged(n int) {
	p.ns.t.Helper()
	want := len(p.ledger().Acknowledged) + n
	eventually(p.ns.t, "the flow to take requests", func() error {
		if l := p.ledger(); len(l.Acknowledged) < want {
			return fmt.Errorf("%d of %d are acknowledged; the last failure was %q", len(l.Acknowledged), want, l.LastFailure)
		}
		return nil
	})
}
