package controllers_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"millrace.dev/millrace/controllers"
)

// reconcile returns once orders has been through a whole reconcile that began
// after the call. Each begins by reading the flow, and they do not overlap.
func (ns namespace) reconcile() {
	ns.t.Helper()
	read := "GET /apis/millrace.dev/v1alpha1/namespaces/" + ns.name + "/flowdefinitions/orders"
	for range 2 {
		before := len(operator.requests.containing(read))
		must(ns.t, ns.tryPatch(named[corev1.Pod]("orders-0"), fmt.Sprintf(`metadata: {annotations: {poke: "%d"}}`, before)))
		eventually(ns.t, func() error {
			if len(operator.requests.containing(read)) == before {
				return errors.New("the flow was not reconciled")
			}
			return nil
		})
	}
}

func (ns namespace) writes() (writes []string) {
	for _, request := range operator.requests.containing("/namespaces/" + ns.name + "/") {
		if !strings.HasPrefix(request, "GET ") {
			writes = append(writes, request)
		}
	}
	return writes
}

func TestASteadyStateCausesNoWrites(t *testing.T) {
	healthy, def := withReferences(t, "first")
	healthy.edit("volumes: [{name: inbox, mountPath: /inbox, claim: {size: 1024Mi}}], resources: {limits: {cpu: '0.5'}}")
	healthy.awaitRevisions(healthy.awaitNext(def).Status.Revision)
	healthy.awaitUsers("orders")
	invalid, _ := running(t)
	invalid.edit("parameters: {Port: " + strings.Repeat("é", 2000) + "}")
	invalid.awaitFlow("Invalid")
	rolledBack, _ := running(t)
	rolledBack.edit("image: crashing")
	rolledBack.awaitFlow("RolledBack", "1 worker runs")

	all, before := []namespace{healthy, invalid, rolledBack}, map[string]int{}
	for _, ns := range all {
		ns.reconcile()
	}
	operator.stop()
	for _, ns := range all {
		before[ns.name] = len(ns.writes())
	}
	restartOperator(t, func(*controllers.Options) {})
	for _, ns := range all {
		ns.reconcile()
		if writes := ns.writes()[before[ns.name]:]; len(writes) > 0 {
			t.Errorf("the operator wrote %q", writes)
		}
	}
}
