//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/test/e2e/ledger"
)

// Both flows take numbers over HTTP and post each to a peer, whose address is the parameter Sink.
const (
	conveyorHead = `
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: conveyor}
spec:
  replicas: %d
  parameters: {Sink: "http://%s:8080/receive"}
  processors:
    Receive: {type: ListenHTTP, properties: {Listening Port: "8080"}}
    Send:
      type: InvokeHTTP
      properties: {HTTP Method: POST, HTTP URL: "#{Sink}", Worker: "${POD_NAME}"}
      scheduling: {penalty: 1 sec}
      autoTerminate: [Original, Response, No Retry]`

	throughQueues = `
  connections:
    Spread: {from: Receive, relationships: [success], to: Send, loadBalance: RoundRobin}
    Again: {from: Send, relationships: [Retry, Failure], to: Send}`

	throughFiles = `
    Save: {type: PutFile, properties: {Directory: /shared, Conflict Resolution Strategy: ignore}, autoTerminate: [success, failure]}
    List:
      type: ListFile
      properties: {Input Directory: /shared, Input Directory Location: Remote}
      scheduling: {primaryOnly: true, period: 500 millis}
    Fetch: {type: FetchFile, autoTerminate: [not.found, permission.denied, failure]}
  connections:
    Received: {from: Receive, relationships: [success], to: Save}
    Spread: {from: List, relationships: [success], to: Fetch, loadBalance: RoundRobin}
    Fetched: {from: Fetch, relationships: [success], to: Send}
    Again: {from: Send, relationships: [Retry, Failure], to: Send}
  volumes: [{name: shared, mountPath: /shared, persistentVolumeClaim: {claimName: shared}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shared}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`
)

// A conveyor is one of those flows at work, with a peer at both its ends.
type conveyor struct {
	namespace
	ends     peer
	manifest string
	next     int
}

func startConveyor(ns namespace, replicas int, route string) *conveyor {
	ns.t.Helper()
	c := &conveyor{namespace: ns, ends: startPeer(ns, "ends")}
	c.manifest = fmt.Sprintf(conveyorHead, replicas, ns.field("pod/ends", ".status.podIP")) + route
	c.apply(c.manifest)
	c.awaitFlow("conveyor", v1alpha1.ConditionReady)
	return c
}

// load starts clients, and returns once they are getting through.
func (c *conveyor) load(retry bool) {
	c.t.Helper()
	const count = 100_000
	c.ends.send(ledger.Load{
		URL: "http://conveyor:8080/contentListener", Body: "{n}", First: c.next, Count: count, Clients: 2, Pause: 100 * time.Millisecond, Retry: retry,
	})
	c.next += count
	c.ends.awaitAcknowledged(20)
}

// edit changes the spec, and waits until the workers have followed.
func (c *conveyor) edit(spec string) v1alpha1.FlowDefinitionStatus {
	c.t.Helper()
	c.patch("flowdefinition/conveyor", "spec: {"+spec+"}")
	return c.awaitFlow("conveyor", v1alpha1.ConditionReady)
}

func (c *conveyor) awaitDraining(text string) {
	c.t.Helper()
	c.awaitFlow("conveyor", v1alpha1.ConditionReconciling, func(s v1alpha1.FlowDefinitionStatus) bool {
		ready := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionReady)
		return ready.Reason == "Draining" && strings.Contains(ready.Message, text)
	})
}

// awaitWarning waits until the flow is ready, and has a warning with some text or, for "", has none.
func (c *conveyor) awaitWarning(text string) {
	c.t.Helper()
	c.awaitFlow("conveyor", v1alpha1.ConditionReady, func(s v1alpha1.FlowDefinitionStatus) bool {
		return text == "" && len(s.Problems) == 0 ||
			text != "" && slices.ContainsFunc(s.Problems, func(p v1alpha1.Problem) bool { return strings.Contains(p.Message, text) })
	})
}

// awaitKept waits until the flow's claims and cluster state are just those named.
func (c *conveyor) awaitKept(want ...string) {
	c.t.Helper()
	eventually(c.t, "the volumes to settle", func() error {
		names := c.kubectl("get", "persistentvolumeclaims,configmaps", "--selector", "millrace.dev/flow,!millrace.dev/revision",
			"--output", "jsonpath={.items[*].metadata.name}")
		if got := strings.Fields(names); !slices.Equal(got, want) {
			return fmt.Errorf("there are %q", got)
		}
		return nil
	})
}

func (c *conveyor) primary() string {
	c.t.Helper()
	c.wait("lease/conveyor-primary", "jsonpath={.spec.holderIdentity}")
	return c.field("lease/conveyor-primary", ".spec.holderIdentity")
}

// audit stops the clients and waits for all that was acknowledged. It returns how
// many numbers came again, and how many each worker sent.
func (c *conveyor) audit() (repeats int, byWorker map[string]int) {
	c.t.Helper()
	c.ends.do("stop")
	var l ledger.Ledger
	eventually(c.t, "everything that was acknowledged", func() error {
		l, repeats, byWorker = c.ends.ledger(), 0, map[string]int{}
		received := map[string]bool{}
		for _, request := range l.Received {
			if byWorker[request.Header.Get("Worker")]++; received[request.Body] {
				repeats++
			}
			received[request.Body] = true
		}
		missing := slices.DeleteFunc(slices.Clone(l.Acknowledged), func(n int) bool { return received[strconv.Itoa(n)] })
		if len(missing) > 0 {
			return fmt.Errorf("%d of %d are missing, from %d on", len(missing), len(l.Acknowledged), missing[0])
		}
		return nil
	})
	c.t.Logf("%d acknowledged, %d refused, %d repeated; sent by %v", len(l.Acknowledged), l.Failed, repeats, byWorker)
	return repeats, byWorker
}
