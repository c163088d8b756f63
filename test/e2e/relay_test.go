//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/test/e2e/ledger"
)

const (
	// canary is the value of every secret that the tests of environments make.
	canary     = "canary-90c41f7be2"
	defaultSSL = "controllerservice/millrace-default-ssl"
)

// relay is examples/gitops at work, with a peer as both its client and its receiver.
type relay struct {
	namespace
	receiver peer
	// next is the first event number that has not been used.
	next int
}

func startRelay(ns namespace, overlay string) *relay {
	ns.t.Helper()
	r := &relay{namespace: ns, receiver: startPeer(ns, "receiver")}
	r.secret("receiver", map[string][]byte{"api-key": []byte(canary)})
	r.trust("authority", certificatePEM(r.receiver.ca))
	r.kubectl("apply", "--kustomize", "examples/gitops/overlays/"+overlay)
	return r
}

// trust makes or changes a labelled Secret.
func (ns namespace) trust(name string, certificates []byte) {
	ns.t.Helper()
	ns.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {%s: "true"}}, stringData: {ca.crt: %q}}`,
		name, v1alpha1.TrustLabel, certificates))
}

// send starts posting numbered events, and returns once the flow takes them.
func (r *relay) send(clients int) {
	r.t.Helper()
	const count = 100_000
	r.awaitFlow("relay", v1alpha1.ConditionReady)
	r.receiver.send(ledger.Load{URL: "http://relay:8080/events", Body: "{n}", First: r.next, Count: count, Clients: clients, Pause: 50 * time.Millisecond})
	r.next += count
	r.receiver.awaitAcknowledged(5)
}

// settle stops sending, and waits until the receiver has all that the flow acknowledged.
func (r *relay) settle() (l ledger.Ledger) {
	r.t.Helper()
	r.receiver.do("stop")
	eventually(r.t, "the events", func() error {
		l = r.receiver.ledger()
		received := map[string]bool{}
		for _, request := range l.Received {
			received[request.Body] = true
		}
		missing := slices.DeleteFunc(slices.Clone(l.Acknowledged), func(n int) bool { return received[strconv.Itoa(n)] })
		if len(missing) > 0 {
			return fmt.Errorf("%d of %d are missing", len(missing), len(l.Acknowledged))
		}
		return nil
	})
	return l
}

// expectNoCanary looks for secrets wherever someone who cannot read Secrets could see them.
func (ns namespace) expectNoCanary(flowName string, secrets ...string) {
	ns.t.Helper()
	const operator = "app.kubernetes.io/name=millrace-operator"
	shown := map[string]string{
		"an object or an event":  ns.kubectl("get", "millrace,configmaps,statefulsets,pods,services,events", "--output", "yaml"),
		"a worker's log":         ns.kubectl("logs", "--selector", "millrace.dev/flow="+flowName, "--tail=-1"),
		"the operator's log":     kubectl(ns.t, "logs", "--namespace", system, "--selector", operator, "--tail=-1"),
		"the operator's metrics": operatorMetrics(ns),
		"a worker's metrics":     ns.workerMetrics(flowName + "-0"),
	}
	for _, configMap := range fromJSON[corev1.ConfigMapList](ns.t, ns.kubectl("get", "configmaps", "--output", "json")).Items {
		for _, data := range configMap.BinaryData {
			if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
				data, _ = io.ReadAll(unzipped)
			}
			shown["a revision"] += string(data)
		}
	}
	if !strings.Contains(shown["a revision"], flowName) {
		ns.t.Errorf("no revision was searched: %q", shown["a revision"])
	}
	for where, text := range shown {
		for _, secret := range append(secrets, canary, base64.StdEncoding.EncodeToString([]byte(canary))) {
			if strings.Contains(text, secret) {
				ns.t.Errorf("%q shows in %s", secret, where)
			}
		}
	}
}

func operatorMetrics(ns namespace) (metrics string) {
	ns.t.Helper()
	pods := kubectl(ns.t, "get", "pods", "--namespace", system, "--selector", "app.kubernetes.io/name=millrace-operator", "--output", "jsonpath={.items[*].metadata.name}")
	for _, pod := range strings.Fields(pods) {
		metrics += kubectl(ns.t, "get", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:8080/proxy/metrics", system, pod))
	}
	return metrics
}
