package examples_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/trust/trusttest"
)

// The command line provides the Default SSL Context Service from the labelled Secrets in its PATHs.
func TestRunProvidesTheDefaultService(t *testing.T) {
	authority := trusttest.NewAuthority(t, "private")
	client := authority.Issue(t, "worker")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Peer", r.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{authority.Issue(t, "server").Certificate},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: authority.Pool(),
	}
	server.StartTLS()
	defer server.Close()

	flow := fmt.Sprintf(`
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: call}
spec:
  processors:
    Make: {type: GenerateFlowFile}
    Call:
      type: InvokeHTTP
      properties: {HTTP URL: %q, SSL Context Service: Default SSL Context Service}
      scheduling: {penalty: 0 sec}
      autoTerminate: [Original, Retry, No Retry]
    Tell: {type: LogMessage, properties: {Log Message: "known as [${Peer}]"}, autoTerminate: [success]}
  connections:
    In: {from: Make, relationships: [success], to: Call}
    Out: {from: Call, relationships: [Response, Failure], to: Tell}
`, server.URL)
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: %[1]s, labels: {millrace.dev/%[1]s: 'true'}}, stringData: {tls.crt: %q, tls.key: %q}}\n"
	trusted := fmt.Sprintf(secret, "trust", authority.CertificatePEM(), authority.KeyPEM(t))
	identity := fmt.Sprintf(secret, "client-certificate", client.CertificatePEM(), client.KeyPEM(t))
	for secrets, want := range map[string]string{trusted + identity: "[worker]", trusted: "[]", identity: "[]"} {
		cmd := exec.Command("millrace", "run", "-", "--until-idle", "--data-dir", t.TempDir())
		cmd.Stdin = strings.NewReader(flow + secrets)
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "known as "+want) {
			t.Errorf("want the server to know the client as %s; got %v:\n%s", want, err, out)
		}
	}
}
