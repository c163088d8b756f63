//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace.dev/millrace/api/v1alpha1"
)

const listeningFlow = `
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: listen}
spec:
  processors:
    Receive: {type: ListenHTTP, properties: {Listening Port: "8080"}, autoTerminate: [success]}
`

func TestWebhookRejectsABadFlow(t *testing.T) {
	awaitWebhook(flowNamespace(t))
}

// awaitWebhook waits until the webhook refuses a mistake, and says how to fix it.
func awaitWebhook(ns namespace) {
	ns.t.Helper()
	eventually(ns.t, "the webhook's refusal", func() error {
		out, err := run(strings.Replace(listeningFlow, "ListenHTTP", "ListenHTP", 1),
			"kubectl", "--namespace", ns.name, "apply", "--dry-run=server", "--filename", "-")
		if err == nil {
			return fmt.Errorf("it was admitted: %s", out)
		} else if !strings.Contains(err.Error(), `did you mean "ListenHTTP"`) {
			return err
		}
		return nil
	})
}

// Claim templates are immutable, and the StatefulSet controller has its own ideas
// about pods and claims that do not match them.
func TestClaimsCanChange(t *testing.T) {
	ns := flowNamespace(t)
	ns.apply(listeningFlow + "  replicas: 2\n  storage: {storageClassName: misspelt}")
	ns.kubectl("wait", "pod/listen-1", "--for", "create", "--timeout", patience.String())
	ns.patch("flowdefinition/listen", "spec: {storage: null}")
	ns.awaitFlow("listen", v1alpha1.ConditionReady)
	data := ns.field("persistentvolumeclaim/millrace-data-listen-0", ".metadata.uid")

	ns.patch("flowdefinition/listen", "spec: {replicas: 3, volumes: [{name: inbox, mountPath: /inbox, claim: {size: 1Gi}}]}")
	ns.awaitFlow("listen", v1alpha1.ConditionReady)
	if claims := ns.kubectl("get", "persistentvolumeclaims", "--output", "name"); strings.Count(claims, "/inbox-") != 3 {
		t.Errorf("the claims are:\n%s", claims)
	}

	// A flow of the same name picks the volumes up.
	ns.kubectl("delete", "flowdefinition/listen", "--cascade=foreground")
	ns.apply(listeningFlow)
	ns.awaitFlow("listen", v1alpha1.ConditionReady)
	if got := ns.field("persistentvolumeclaim/millrace-data-listen-0", ".metadata.uid"); got != data {
		t.Errorf("the data claim %s was replaced by %s", data, got)
	}
}
