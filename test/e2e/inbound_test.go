//go:build e2e

package e2e

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

func TestInboundMutualTLSAndAutoscaling(t *testing.T) {
	ns := flowNamespace(t)
	authority := trusttest.NewAuthority(t, "authority")
	server := authority.Issue(t, "server")
	ns.secret("server", map[string][]byte{
		"tls.crt": []byte(server.CertificatePEM()), "tls.key": []byte(server.KeyPEM(t)), "ca.crt": []byte(authority.CertificatePEM()),
	})
	ns.apply(`
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: intake}
spec:
  autoscaling: {maxReplicas: 2, targetCPU: 1m}
  podTemplate: {spec: {containers: [{name: worker, env: [{name: SITE, value: test}]}]}}
  inbound:
    tls: {secretName: server, clientCA: {kind: Secret, name: server, key: ca.crt}}
  processors:
    Receive:
      type: ListenHTTP
      properties: {Listening Port: "8443", SSL Context Service: Inbound SSL Context Service}
      autoTerminate: [success]
    Load:
      type: GenerateFlowFile
      scheduling: {period: 5 ms, primaryOnly: false}
      autoTerminate: [success]`)
	ns.awaitFlow("intake", v1alpha1.ConditionReady)

	post := func(certificates ...tls.Certificate) error {
		transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: authority.Pool(), Certificates: certificates}}
		// A refused connection may end a port-forward, so each has its own.
		url := "https://" + ns.forward("service/intake", 8443) + "/contentListener"
		response, err := (&http.Client{Transport: transport, Timeout: patience}).Post(url, "text/plain", strings.NewReader("order"))
		if err != nil {
			return err
		}
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Errorf("the listener answered %s", response.Status)
		}
		return nil
	}
	must(t, post(authority.Issue(t, "client").Certificate))
	if post() == nil || post(trusttest.NewAuthority(t, "authority").Issue(t, "stranger").Certificate) == nil {
		t.Error("a client got in without a certificate from the authority")
	}

	ns.awaitFlow("intake", v1alpha1.ConditionReady, func(s v1alpha1.FlowDefinitionStatus) bool { return s.ReadyReplicas == 2 })
	if generation := ns.flow("intake").Generation; generation != 1 {
		t.Errorf("the spec is at generation %d", generation)
	}
}

// forward returns an address on loopback that leads to an object's port until the test ends.
func (ns namespace) forward(object string, port int) (address string) {
	cmd := exec.CommandContext(ns.t.Context(), "kubectl", "--namespace", ns.name, "port-forward", "--address", "127.0.0.1", object, fmt.Sprint(":", port))
	out, err := cmd.StdoutPipe()
	must(ns.t, err)
	must(ns.t, cmd.Start())
	ns.t.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	_, err = fmt.Fscanf(bufio.NewReader(out), "Forwarding from %s", &address)
	must(ns.t, err)
	return address
}

func TestChartGrantsExposureOnlyOnRequest(t *testing.T) {
	t.Parallel()
	closed := mustRun(t, "", "helm", "template", chart)
	open := mustRun(t, "", "helm", "template", chart, "--set", "inbound.allow={LoadBalancer,Ingress}")
	for _, text := range []string{"- ingresses", "--inbound-allow=LoadBalancer,Ingress"} {
		if strings.Contains(closed, text) || !strings.Contains(open, text) {
			t.Errorf("%q should be there only on request", text)
		}
	}
	if strings.Contains(open, "- networkpolicies") || strings.Contains(open, "- httproutes") {
		t.Error("the operator has rights that were not asked for")
	}
}
