//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/api/v1alpha1"
)

func TestExportRunsWithItsOverrides(t *testing.T) {
	o := startOrders(flowNamespace(t))

	request, got := o.place()
	if want := (invoice{ID: got.ID, Customer: "ACME", Total: "19.5", Region: "eu-west"}); got != want || request.Path != "/invoices" {
		t.Errorf("billing received %+v at %s, want %+v at /invoices", got, request.Path, want)
	}
	for header, want := range map[string]string{
		"X-Api-Key":    apiKey,        // from the Secret
		"User-Agent":   "orders-flow", // from the ProcessorConfig
		"Content-Type": "application/json",
	} {
		if got := request.Header.Get(header); got != want {
			t.Errorf("%s is %q, want %q", header, got, want)
		}
	}
	for _, shared := range []string{"processorconfig/billing-api", "controllerservice/billing-tls"} {
		o.wait(shared, "condition=Ready")
		o.wait(shared, "jsonpath={.status.usedBy[0]}=orders")
	}

	shown := o.kubectl("get", "millrace,configmaps,statefulsets,pods,events", "--output", "yaml") +
		o.kubectl("logs", "orders-0") +
		kubectl(t, "logs", "--namespace", system, "--selector", "app.kubernetes.io/name=millrace-operator", "--tail=-1")
	for _, secret := range []string{apiKey, truststorePassword} {
		if strings.Contains(shown, secret) {
			t.Errorf("the secret %q shows in an object or a log", secret)
		}
	}
}

func TestChangesReachTheWorker(t *testing.T) {
	o := startOrders(flowNamespace(t))
	o.expectRegion("eu-west")

	o.change("configmap/environment", `data: {REGION: ap-south}`)
	o.expectRegion("ap-south")

	o.change("secret/billing", `stringData: {api-key: rotated}`)
	if request, _ := o.place(); request.Header.Get("X-Api-Key") != "rotated" {
		t.Errorf("after the Secret changed, the headers are %v", request.Header)
	}

	o.change("processorconfig/billing-api", `spec: {properties: {Request User-Agent: renamed}}`)
	if request, _ := o.place(); request.Header.Get("User-Agent") != "renamed" {
		t.Errorf("after the ProcessorConfig changed, the headers are %v", request.Header)
	}
}

func TestNothingAcknowledgedIsLostWithTheWorker(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"graceful": nil,
		"forced":   {"--force", "--grace-period=0"},
	} {
		t.Run(name, func(t *testing.T) {
			o := startOrders(flowNamespace(t))
			o.send(100_000, 4)
			o.billing.awaitAcknowledged(100)

			// With billing down, the pod is sure to die holding the only copy of some orders.
			o.billing.do("refuse")
			o.billing.awaitAcknowledged(200)
			o.replaceWorker(flags...)
			o.billing.awaitAcknowledged(100)
			o.billing.do("accept")

			o.billing.do("stop")
			o.awaitInvoices(o.billing.ledger().Acknowledged)
			l := o.billing.ledger()
			t.Logf("%d orders acknowledged, %d refused, %d invoices received", len(l.Acknowledged), l.Failed, len(l.Received))
		})
	}
}

func TestInvalidChangeNeverReachesTheWorker(t *testing.T) {
	o := startOrders(flowNamespace(t))
	// The webhook would refuse a mistake in the flow itself, so this one comes from a ConfigMap.
	o.patch("configmap/environment", `data: {CODE: "202"}`)
	o.change("flowdefinition/orders", `spec: {processors: {Receive: {properties: {Return Code: "#{Code}"}}}}`)
	good := o.flow("orders").Status.Revision
	pod := o.field("pod/orders-0", ".metadata.uid")

	o.patch("configmap/environment", `data: {REGION: mars, CODE: soon}`)
	status := o.awaitFlow("orders", v1alpha1.ConditionStalled)
	if !slices.ContainsFunc(status.Problems, func(p v1alpha1.Problem) bool {
		return p.Code == "invalid" && p.Component == "Receive" && p.Property == "Return Code"
	}) {
		t.Errorf("no problem names the component and the property: %+v", status.Problems)
	}
	o.expectRegion("eu-west")
	if status.Revision != good || o.field("pod/orders-0", ".metadata.uid") != pod {
		t.Errorf("the worker was replaced: revision %s became %s", good, status.Revision)
	}

	// The last good revision needs none of its inputs.
	o.kubectl("delete", "configmap/orders-flow", "configmap/environment", "secret/billing")
	o.replaceWorker()
	o.expectRegion("eu-west")
}

func TestChangeThatFailsAtStartIsRolledBack(t *testing.T) {
	o := startOrders(flowNamespace(t))
	good := o.flow("orders").Status.Revision

	// Only a worker opens the truststore, so this compiles.
	o.patch("controllerservice/billing-tls",
		`spec: {propertyRefs: {Truststore Password: {key: api-key}}}`)
	status := o.awaitFlow("orders", v1alpha1.ConditionStalled,
		func(s v1alpha1.FlowDefinitionStatus) bool { return s.Revision == good && s.ReadyReplicas == 1 })
	if text := toJSON(t, status); !strings.Contains(strings.ToLower(text), "truststore") || strings.Contains(text, apiKey) {
		t.Errorf("the status should name the truststore and hide its password: %s", text)
	}
	o.expectRegion("eu-west")

	o.patch("controllerservice/billing-tls",
		`spec: {propertyRefs: {Truststore Password: {key: truststore-password}}}`)
	o.awaitFlow("orders", v1alpha1.ConditionReady)
}

func TestDeletingTheNamespaceFinishes(t *testing.T) {
	ns := flowNamespace(t)
	runQuickstart(ns)
	kubectl(t, "delete", "namespace", ns.name)
}

// runQuickstart applies the quick-start flow and waits for its output.
func runQuickstart(ns namespace) {
	ns.t.Helper()
	ns.kubectl("apply", "--filename", "examples/quickstart")
	awaitQuickstart(ns)
}

func awaitQuickstart(ns namespace) {
	ns.t.Helper()
	ns.awaitFlow("quickstart", v1alpha1.ConditionReady)
	ns.awaitLog("quickstart", "review A-2 from GLOBEX: 4800 is above 1000")
}
