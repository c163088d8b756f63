//go:build e2e && bench

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// TestApplyToReady is a measurement, which "make bench-ready" runs by itself.
func TestApplyToReady(t *testing.T) {
	ns := flowNamespace(t)
	var times []time.Duration
	// The first flow also waits for the operator to become the leader, and is not counted.
	for n := range 6 {
		began := time.Now()
		ns.apply(fmt.Sprintf(`
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: flow-%d}
spec:
  processors:
    Receive: {type: ListenHTTP, properties: {Listening Port: "8080"}, autoTerminate: [success]}`, n))
		if ns.wait(fmt.Sprintf("flowdefinition/flow-%d", n), "condition=Ready"); n > 0 {
			times = append(times, time.Since(began).Round(10*time.Millisecond))
		}
	}
	slices.Sort(times)
	t.Logf("from kubectl apply to Ready: median %v, all %v", times[len(times)/2], times)
}
