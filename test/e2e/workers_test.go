//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/api/v1alpha1"
)

func TestWorkersOutlastAMinuteWithoutTheAPIServer(t *testing.T) {
	pair := startConveyor(flowNamespace(t), 2, throughFiles)
	single := startConveyor(newNamespace(t), 1, throughFiles)
	var mends []func()
	for _, c := range []*conveyor{pair, single} {
		c.load(false)
		c.audit() // so it has a primary
		c.load(false)
		for _, ip := range strings.Fields(c.kubectl("get", "pods", "--selector", "millrace.dev/flow", "--output", "jsonpath={.items[*].status.podIP}")) {
			mends = append(mends, cutOffAPIServer(t, ip))
		}
	}
	minute := time.After(time.Minute)

	eventually(t, "the primary to stand down", func() error {
		if log := pair.kubectl("logs", pair.primary()); !strings.Contains(log, `"lostLease":true`) {
			return fmt.Errorf("its log is:\n%s", log)
		}
		return nil
	})
	pair.ends.awaitAcknowledged(20)
	single.audit() // it goes on listing
	single.load(false)

	<-minute
	for _, mend := range mends {
		mend()
	}
	pair.audit()
	if repeats, _ := single.audit(); repeats > 0 {
		t.Errorf("a single worker listed %d files again", repeats)
	}
}

// cutOffAPIServer makes the cluster's one node drop what a pod sends to the API server.
func cutOffAPIServer(t *testing.T, podIP string) (mend func()) {
	t.Helper()
	command := []string{"iptables"} // hack/local-cluster runs the tests in the node's network namespace
	if strings.HasPrefix(kubectl(t, "config", "current-context"), "kind-") {
		command = []string{"docker", "exec", "millrace-control-plane", "iptables"}
	}
	rule := func(action string) []string {
		return slices.Concat(command[1:], []string{"--wait", action, "INPUT", "--source", podIP, "--protocol", "tcp", "--dport", "6443", "--jump", "DROP"})
	}
	mustRun(t, "", command[0], rule("--insert")...)
	mend = func() { _, _ = run("", command[0], rule("--delete")...) } // the second time, it is gone
	t.Cleanup(mend)
	return mend
}

func TestWorkersScaleAndAreDeletedWithoutLoss(t *testing.T) {
	c := startConveyor(flowNamespace(t), 1, throughQueues)
	c.load(false)
	// From here on, each worker holds the only copy of what it has.
	c.ends.do("refuse")
	c.edit("replicas: 3")
	c.ends.awaitAcknowledged(60)

	c.patch("flowdefinition/conveyor", "spec: {replicas: 1}")
	c.awaitDraining(`FlowFiles in "Again"`)
	kubectl(t, "delete", "pods", "--namespace", system, "--selector", "app.kubernetes.io/name=millrace-operator", "--force", "--grace-period=0")
	c.awaitWarning("")
	c.awaitKept("millrace-data-conveyor-0", "conveyor-cluster-state")

	c.kubectl("delete", "flowdefinition/conveyor", "--cascade=foreground", "--wait=false")
	c.kubectl("wait", "flowdefinition/conveyor", "--for", "delete", "--timeout", patience.String())
	c.awaitKept("millrace-data-conveyor-0", "conveyor-cluster-state")
	c.apply(c.manifest)
	c.awaitFlow("conveyor", v1alpha1.ConditionReady)

	// A deletion drains, and then has nothing to keep.
	c.kubectl("delete", "flowdefinition/conveyor", "--wait=false")
	c.awaitDraining("still has")
	c.ends.do("accept")
	c.awaitKept()
	c.audit()
}

func TestWorkersRollWithoutFailingAClient(t *testing.T) {
	c := startConveyor(flowNamespace(t), 2, throughQueues)
	c.load(true)
	failed := c.ends.ledger().Failed // while the Service was new
	c.edit("connections: {Spread: null, Direct: {from: Receive, relationships: [success], to: Send}}")
	c.awaitWarning("")
	c.edit("processors: {Send: {properties: {Request User-Agent: newer}}}")
	c.audit()
	if l := c.ends.ledger(); l.Failed > failed {
		t.Errorf("%d requests failed twice, the last with %q", l.Failed-failed, l.LastFailure)
	}
}

func TestWorkersKeepWhatCannotDrain(t *testing.T) {
	c := startConveyor(flowNamespace(t), 1, throughQueues)
	c.ends.do("refuse")
	c.load(false)
	c.ends.do("stop")
	const loop = "{from: Send, relationships: [Retry, Failure], to: Send}"
	c.edit("drainTimeoutSeconds: 2, connections: {Again: null, Later: " + loop + "}")
	c.awaitWarning(`FlowFiles in "Again", which the flow no longer has`)

	c.edit("connections: {Later: null, Again: " + loop + "}")
	c.edit("suspend: true")
	c.awaitWarning("claim millrace-data-conveyor-0 keeps")
	c.ends.do("accept")
	c.edit("suspend: false")
	c.awaitWarning("")
	c.audit()
}

func TestWorkersDrainOrDropOnRequest(t *testing.T) {
	c := startConveyor(flowNamespace(t), 1, throughQueues)
	c.ends.do("refuse")
	c.load(false)
	c.ends.do("stop")
	// The new revision could deliver nothing, so whatever arrives was drained by the old.
	c.patch("flowdefinition/conveyor", `spec: {updateStrategy: Drain, processors: {Send: {disabled: true}}}`)
	c.awaitDraining("still has")
	c.ends.do("accept")
	c.awaitFlow("conveyor", v1alpha1.ConditionReady)
	c.audit()

	c.load(false)
	c.ends.do("stop")
	before := len(c.ends.ledger().Received)
	c.edit("updateStrategy: Drop, processors: {Send: {disabled: null}}")
	c.kubectl("delete", "flowdefinition/conveyor")
	c.awaitKept()
	if after := len(c.ends.ledger().Received); after > before {
		t.Errorf("%d FlowFiles were not dropped", after-before)
	}
}

func TestWorkersShareAListingThroughFailovers(t *testing.T) {
	c := startConveyor(flowNamespace(t), 3, throughFiles)
	c.load(false)
	first := c.primary()
	c.kubectl("delete", "pod", first)
	if c.ends.awaitAcknowledged(30); c.primary() == first {
		t.Errorf("%s is still the primary", first)
	}
	if repeats, byWorker := c.audit(); repeats > 0 || len(byWorker) != 3 {
		t.Errorf("%d files were listed twice, and the workers sent %v", repeats, byWorker)
	}

	c.load(false)
	c.kubectl("delete", "pod", c.primary(), "--force", "--grace-period=0")
	c.ends.awaitAcknowledged(30)
	c.audit()
}
