//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/test/e2e/ledger"
)

// The sink's Service selects no pod, so it is down.
const parcels = `
apiVersion: v1
kind: Service
metadata: {name: sink}
spec: {selector: {peer: nobody}, ports: [{port: 8080}]}
---
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: parcels}
spec:
  processors:
    Make:
      type: GenerateFlowFile
      properties: {Custom Text: fragile, filename: parcel.txt}
      scheduling: {period: 1 day}
    Label: {type: UpdateAttribute, properties: {label: "${filename:toUpper()}"}}
    Deliver:
      type: InvokeHTTP
      properties: {HTTP Method: POST, HTTP URL: "http://sink:8080/receive", Connection Timeout: 2 sec}
      scheduling: {penalty: 1 hour}
      autoTerminate: [Original, Response, No Retry]
  connections:
    made: {from: Make, relationships: [success], to: Label}
    labelled: {from: Label, relationships: [success], to: Deliver}
    again: {from: Deliver, relationships: [Failure, Retry], to: Deliver}
  kpis:
    stuck: {processor: Deliver, metric: oldestAge, above: 2 sec, for: 1 sec}`

func TestAnOutageIsSeenAndTraced(t *testing.T) {
	ns := flowNamespace(t)
	program := filepath.Join(t.TempDir(), "millrace")
	ns.apply(parcels)
	if out, err := exec.Command("go", "build", "-o", program, "./cmd/millrace").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	millrace := func(args string) string {
		t.Helper()
		return mustRun(t, "", program, append(strings.Fields(args), "--namespace", ns.name)...)
	}
	expect := func(text string, patterns ...string) {
		t.Helper()
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(text) {
				t.Fatalf("nothing matches %s in:\n%s", pattern, text)
			}
		}
	}
	awaitEvent := func(reason string) {
		t.Helper()
		eventually(t, reason, func() error {
			if events := ns.kubectl("events", "--for", "flowdefinition/parcels"); !strings.Contains(events, reason) {
				return fmt.Errorf("the events are:\n%s", events)
			}
			return nil
		})
	}
	sink := startPeer(ns, "depot")

	ns.awaitFlow("parcels", v1alpha1.ConditionReady, func(s v1alpha1.FlowDefinitionStatus) bool {
		return meta.IsStatusConditionFalse(s.Conditions, v1alpha1.ConditionKPIsMet) && s.Activity.QueuedFlowFiles != nil && *s.Activity.QueuedFlowFiles == 1
	})
	awaitEvent("KPIBreached")
	expect(ns.kubectl("get", "flowdefinitions"), `parcels +True +1 +1 .*("stuck" is breached|"Deliver" has errors)`)
	expect(millrace("status parcels"), `again +Deliver +1 \(7 B\)`, `Deliver .*A FlowFile failed`)
	shown := millrace("queue show parcels again")
	expect(shown, `label +PARCEL.TXT`, `Content\nfragile`)
	id := strings.Fields(shown)[1]
	expect(ns.workerMetrics("parcels-0"), `millrace_connection_queued_flowfiles\{connection="again".*\} 1\n`)

	// Neither of the ports that a pod can reach serves the admin API.
	ip := ns.field("pod/parcels-0", ".status.podIP")
	for _, port := range []string{"9477", "9478"} {
		sink.send(ledger.Load{URL: "http://" + ip + ":" + port + "/v1/queue", Body: "{}", Count: 1, Clients: 1})
	}
	eventually(t, "both requests to be refused", func() error {
		if l := sink.ledger(); l.Failed != 2 {
			return fmt.Errorf("the ledger is %+v", l)
		}
		return nil
	})
	// Nor does Kubernetes let in an account that may only see the pods.
	ns.kubectl("create", "role", "viewer", "--verb", "get,list", "--resource", "pods")
	ns.kubectl("create", "rolebinding", "viewer", "--role", "viewer", "--serviceaccount", ns.name+":default")
	kubeconfig := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(kubeconfig, []byte(kubectl(t, "config", "view", "--raw", "--flatten", "--minify")), 0o600); err != nil {
		t.Fatal(err)
	}
	kubectl(t, "--kubeconfig", kubeconfig, "config", "set-credentials", "viewer", "--token", strings.TrimSpace(ns.kubectl("create", "token", "default")))
	kubectl(t, "--kubeconfig", kubeconfig, "config", "set-context", "--current", "--user", "viewer")
	_, err := run("", program, "queue", "show", "parcels", "again", "--namespace", ns.name, "--kubeconfig", kubeconfig)
	expect(fmt.Sprint(err), `(?i)forbidden`)

	millrace("state set parcels Make --scope cluster cursor=41")
	expect(millrace("state get parcels Make"), `Cluster\n +cursor +41`)

	ns.patch("service/sink", `spec: {selector: {peer: depot}}`)
	eventually(t, "the parcel to arrive", func() error {
		if out := millrace("queue retry parcels again"); len(sink.ledger().Received) == 0 {
			return fmt.Errorf("it has not, after %q", out)
		}
		return nil
	})
	ns.awaitFlow("parcels", v1alpha1.ConditionKPIsMet)
	awaitEvent("KPIRecovered")
	expect(millrace("provenance parcels --filename parcel.txt"), id)
	expect(millrace("provenance parcels "+id), `(?s)CREATE +Make.*Label -> success.*\+ label = PARCEL.TXT.*Deliver -> Failure.*DROP +Deliver -> Original`)
}

func (ns namespace) workerMetrics(pod string) string {
	ns.t.Helper()
	return kubectl(ns.t, "get", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:9477/proxy/metrics", ns.name, pod))
}
