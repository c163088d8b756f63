package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/api/v1alpha1"
)

func (ns namespace) awaitUsers(want ...string) {
	ns.t.Helper()
	await(ns, "listener", func(c *v1alpha1.ProcessorConfig) bool {
		return says(c, c.Status.Status, "Valid") && slices.Equal(c.Status.UsedBy, want)
	})
	await(ns, "tls", func(s *v1alpha1.ControllerService) bool {
		return says(s, s.Status.Status, "Valid") && slices.Equal(s.Status.UsedBy, want)
	})
}

func TestSharedObjectsListTheirUsers(t *testing.T) {
	t.Parallel()
	ns, def := withReferences(t, "first")
	ns.awaitUsers("orders")
	ns.apply(strings.Replace(referring, "orders", "invoices", 1))
	ns.awaitUsers("invoices", "orders")
	ns.delete(def)
	ns.awaitUsers("invoices")
	ns.apply(strings.Replace(orders, "orders", "invoices", 1))
	ns.awaitUsers()
}

func TestSharedObjectsReportTheirProblems(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	ns.apply(strings.Replace(fmt.Sprintf(listener, 200), "ListenHTTP", "ListenHTP", 1))
	await(ns, "listener", func(c *v1alpha1.ProcessorConfig) bool {
		return says(c, c.Status.Status, "Invalid", `did you mean "ListenHTTP"`)
	})

	ns.apply(fmt.Sprintf(partnerTLS, "password"))
	await(ns, "tls", func(s *v1alpha1.ControllerService) bool {
		return says(s, s.Status.Status, "MissingValue", `Secret "partner"`)
	})
	ns.apply(fmt.Sprintf(trustFile, "store"))
	await(ns, "tls", func(s *v1alpha1.ControllerService) bool { return says(s, s.Status.Status, "Valid") })
}

func TestDeletingSharedObjectsStopsNoFlow(t *testing.T) {
	t.Parallel()
	ns, def := withReferences(t, "first")
	pod := ns.worker(0)
	ns.delete(named[v1alpha1.ControllerService]("tls"))
	ns.awaitFlow("MissingValue", "Partner TLS", "1 worker runs")
	ns.delete(named[v1alpha1.ProcessorConfig]("listener"))
	ns.awaitFlow("MissingValue", `ProcessorConfig "listener"`, "1 worker runs")
	ns.expectUntouched(pod)
	ns.awaitRevisions(def.Status.Revision)
}
