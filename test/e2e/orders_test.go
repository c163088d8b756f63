//go:build e2e

package e2e

import (
	"crypto/x509"
	"fmt"
	"strconv"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/test/e2e/ledger"
)

const (
	apiKey             = "key-7f3a9c1e"
	truststorePassword = "store-52be08d4"
)

// orders is examples/nifi-export at work, with a peer as both its client and its billing API.
type orders struct {
	namespace
	billing peer
	// next is the first order number that has not been used.
	next int
}

// An invoice is what the flow makes of an order.
type invoice struct{ ID, Customer, Total, Region string }

func startOrders(ns namespace) *orders {
	ns.t.Helper()
	billing := startPeer(ns, "billing")
	truststore, err := pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{billing.ca}, truststorePassword)
	if err != nil {
		ns.t.Fatal(err)
	}
	ns.secret("billing", map[string][]byte{
		"api-key": []byte(apiKey), "truststore.p12": truststore, "truststore-password": []byte(truststorePassword),
	})
	ns.kubectl("apply", "--kustomize", "examples/nifi-export")
	ns.awaitFlow("orders", v1alpha1.ConditionReady)
	return &orders{namespace: ns, billing: billing}
}

// send starts posting orders to the flow's Service.
func (o *orders) send(count, clients int) {
	o.t.Helper()
	o.billing.send(ledger.Load{
		URL:   "http://orders:8080/orders",
		Body:  `{"id": {n}, "customer": {"name": " acme "}, "total": 19.5}`,
		First: o.next, Count: count, Clients: clients, Pause: 25 * time.Millisecond,
	})
	o.next += count
}

// place gets a new order through the flow, and returns the request that billing received for it.
func (o *orders) place() (ledger.Request, invoice) {
	o.t.Helper()
	// A Service takes a moment to route to a pod that has just become ready, so the first few may fail.
	o.send(10_000, 1)
	o.billing.awaitAcknowledged(1)
	o.billing.do("stop")
	l := o.billing.ledger()
	request := o.awaitInvoices(l.Acknowledged)[l.Acknowledged[len(l.Acknowledged)-1]]
	return request, fromJSON[invoice](o.t, request.Body)
}

// awaitInvoices waits until billing has an invoice for each of the orders, and returns them all by number.
func (o *orders) awaitInvoices(numbers []int) map[int]ledger.Request {
	o.t.Helper()
	received := map[int]ledger.Request{}
	eventually(o.t, "the invoices", func() error {
		for _, request := range o.billing.ledger().Received {
			n, err := strconv.Atoi(fromJSON[invoice](o.t, request.Body).ID)
			if err != nil {
				o.t.Fatalf("billing received %s, which has no order number", request.Body)
			}
			received[n] = request
		}
		var missing []int
		for _, n := range numbers {
			if _, ok := received[n]; !ok {
				missing = append(missing, n)
			}
		}
		if len(missing) > 0 {
			return fmt.Errorf("%d of %d acknowledged orders are missing, from %d on", len(missing), len(numbers), missing[0])
		}
		return nil
	})
	return received
}

// expectRegion places an order and checks the parameter that the flow writes on its invoice.
func (o *orders) expectRegion(want string) {
	o.t.Helper()
	if _, got := o.place(); got.Region != want {
		o.t.Fatalf("the invoice's region is %q, want %q", got.Region, want)
	}
}

// change patches an object that the flow refers to, and waits until the workers run the result.
func (o *orders) change(object, patch string) {
	o.t.Helper()
	before := o.flow("orders").Status.Revision
	o.patch(object, patch)
	o.awaitFlow("orders", v1alpha1.ConditionReady, func(s v1alpha1.FlowDefinitionStatus) bool { return s.Revision != before })
}

// replaceWorker deletes the worker's pod, and waits for its successor to be ready.
func (o *orders) replaceWorker(flags ...string) {
	o.t.Helper()
	o.kubectl(append([]string{"delete", "pod/orders-0"}, flags...)...)
	o.wait("pod/orders-0", "create")
	o.wait("pod/orders-0", "condition=Ready")
}
