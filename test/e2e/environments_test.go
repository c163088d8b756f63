//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"millrace.dev/millrace/api/v1alpha1"
)

func TestOneExportRunsInTwoEnvironments(t *testing.T) {
	dev, prod := startRelay(flowNamespace(t), "dev"), startRelay(newNamespace(t), "prod")
	for _, c := range []struct {
		*relay
		environment, path string
	}{{dev, "dev", "/test-events"}, {prod, "prod", "/events"}} {
		c.send(1)
		l := c.settle()
		if got := l.Received[0]; got.Path != c.path || got.Header.Get("X-Environment") != c.environment || got.Header.Get("X-Api-Key") != canary || l.Abandoned > 0 {
			t.Errorf("%s sent %+v, and abandoned %d handshakes", c.environment, got, l.Abandoned)
		}
	}

	// The certificates name both namespaces' hosts, so only the authority stands in the way.
	others := map[*relay]*relay{dev: prod, prod: dev}
	for r, other := range others {
		r.patch("flowdefinition/relay", fmt.Sprintf(`spec: {parameters: {Receiver URL: "https://receiver.%s:8443/astray"}}`, other.name))
	}
	for r, other := range others {
		r.send(1)
		r.receiver.do("stop")
		eventually(t, "a refusal", func() error {
			if other.receiver.ledger().Abandoned == 0 {
				return fmt.Errorf("the receiver in %s has seen none", other.name)
			}
			return nil
		})
		if received := toJSON(t, other.receiver.ledger().Received); strings.Contains(received, "astray") {
			t.Errorf("%s trusted the receiver in %s", r.name, other.name)
		}
	}
	dev.expectNoCanary("relay")
}

func TestAuthorityIsRotatedUnderLoad(t *testing.T) {
	r := startRelay(flowNamespace(t), "dev")
	r.receiver.do("hangup")
	r.send(4)
	const life = `.metadata.uid} {.status.containerStatuses[0].restartCount`
	before, refusedAtStart := r.field("pod/relay-0", life), r.receiver.ledger().Failed
	awaitReloads := func(n int) {
		t.Helper()
		eventually(t, "the worker to load the store", func() error {
			if log := r.kubectl("logs", "relay-0"); strings.Count(log, "loaded the changed TLS files") < n {
				return fmt.Errorf("its log is:\n%s", log)
			}
			return nil
		})
	}

	// A mistake takes nothing away, and does not hold up the one more Secret that brings the successor.
	r.trust("authority", []byte(canary))
	r.wait(defaultSSL, "condition=Stalled")
	if status := r.field(defaultSSL, ".status.problems[0].message"); !strings.Contains(status, `Secret "authority"`) {
		t.Errorf("the status does not name the Secret: %s", status)
	}
	successor, server := r.receiver.issue("successor")
	r.trust("successor", certificatePEM(successor))
	awaitReloads(1)
	r.expectNoCanary("relay")

	r.receiver.serve(server)
	eventually(t, "requests under the new certificate", func() error {
		if received := r.receiver.ledger().Received; received[len(received)-1].Issuer != "successor" {
			return fmt.Errorf("the receiver still shows the old one")
		}
		return nil
	})
	r.kubectl("delete", "secret/authority")
	awaitReloads(2)
	r.receiver.awaitAcknowledged(20)

	l := r.settle()
	if after := r.field("pod/relay-0", life); after != before || l.Abandoned > 0 || l.Failed > refusedAtStart || len(l.Received) < len(l.Acknowledged) {
		t.Errorf("the worker went from %q to %q; %d handshakes and %d requests failed (%s)", before, after, l.Abandoned, l.Failed-refusedAtStart, l.LastFailure)
	}
	r.wait(defaultSSL, "condition=Ready")
	if got := r.field(defaultSSL, ".status.certificates[*].subject"); got != "CN=successor" {
		t.Errorf("the status lists %q", got)
	}
	if want := fmt.Sprintf(`flow_namespace=%q,serial=%q`, r.name, successor.SerialNumber.Text(16)); !strings.Contains(operatorMetrics(r.namespace), want) {
		t.Errorf("no metric has %s", want)
	}
}

// health is what Flux makes of an object.
func (ns namespace) health(object string) kstatus.Status {
	ns.t.Helper()
	result, err := kstatus.Compute(fromJSON[*unstructured.Unstructured](ns.t, ns.kubectl("get", object, "--output", "json")))
	if err != nil {
		ns.t.Fatal(err)
	}
	return result.Status
}

func (ns namespace) awaitHealth(object string, want kstatus.Status) {
	ns.t.Helper()
	eventually(ns.t, object+" to be "+string(want), func() error {
		if got := ns.health(object); got != want {
			return fmt.Errorf("it is %s", got)
		}
		return nil
	})
}

func TestObjectsConvergeInAnyOrder(t *testing.T) {
	const flow = "flowdefinition/relay"
	ns := flowNamespace(t)
	r := &relay{namespace: ns, receiver: startPeer(ns, "receiver")}
	rendered := mustRun(t, string(certificatePEM(r.receiver.ca)), "helm", "template", "flows", "examples/gitops/chart",
		"--values", "examples/gitops/chart/values-dev.yaml", "--set-file", "trust.receiver=-")
	objects := append(strings.Split(rendered, "\n---\n"), "{apiVersion: v1, kind: Secret, metadata: {name: receiver}, stringData: {api-key: "+canary+"}}")

	// The flow comes first, which is the worst case, and the rest are shuffled.
	first := slices.IndexFunc(objects, func(text string) bool { return strings.Contains(text, "kind: "+v1alpha1.KindFlowDefinition) })
	ns.apply(objects[first])
	ns.awaitHealth(flow, kstatus.FailedStatus)
	order := rand.New(rand.NewPCG(1, 2)).Perm(len(objects))
	t.Logf("the order is %v", order)
	for _, i := range order {
		ns.apply(objects[i])
	}
	ns.awaitHealth(flow, kstatus.CurrentStatus)
	ns.awaitHealth(defaultSSL, kstatus.CurrentStatus)
	r.send(1)
	r.settle()

	versions := func() string {
		return ns.kubectl("get", "millrace,configmaps,statefulsets,pods,services,secrets", "--field-selector", "metadata.name!=receiver", "--output",
			`jsonpath={range .items[*]}{.kind}/{.metadata.name}={.metadata.resourceVersion}{"\n"}{end}`)
	}
	before := versions()
	ns.apply(strings.Join(objects, "\n---\n"))
	r.send(1)
	r.settle()
	if after := versions(); after != before {
		t.Errorf("applying again changed\n%s\ninto\n%s", before, after)
	}

	// A worker that cannot be scheduled is neither running nor, as yet, a failure.
	ns.patch(flow, `spec: {resources: {requests: {cpu: "1000"}}}`)
	if got := ns.health(flow); got != kstatus.InProgressStatus {
		t.Errorf("straight after a change the flow is %s", got)
	}
	ns.awaitFlow("relay", v1alpha1.ConditionReconciling)
	ns.awaitHealth(flow, kstatus.InProgressStatus)
}
