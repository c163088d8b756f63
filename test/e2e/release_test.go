//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"millrace.dev/millrace/api/v1alpha1"
)

// A download is a folder that holds the files of "make dist" and nothing else, with the CLI's archive
// unpacked. hack/cluster has loaded the cluster's images from the same files.
type download struct {
	t   *testing.T
	dir string
}

func newDownload(t *testing.T) download {
	t.Helper()
	d := download{t, t.TempDir()}
	must(t, os.CopyFS(d.dir, os.DirFS(os.Getenv("MILLRACE_DIST"))))
	d.shell(fmt.Sprintf("tar -xzf millrace_*_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH))
	return d
}

// shell runs commands in the folder, and returns all that they print.
func (d download) shell(commands string) string {
	d.t.Helper()
	return mustRun(d.t, "", "bash", "-euc", `exec 2>&1; cd "$0"; `+commands, d.dir)
}

func (d download) expect(commands, want string) {
	d.t.Helper()
	if out := d.shell(commands); !strings.Contains(out, want) {
		d.t.Errorf("%s printed no %q:\n%s", commands, want, out)
	}
}

func TestReleaseRunsWithNoCluster(t *testing.T) {
	t.Parallel()
	d := newDownload(t)
	checked := d.shell("shasum --algorithm 256 --check checksums.txt")
	for _, file := range strings.Fields(d.shell("ls install.yaml millrace[-_]*")) {
		if !strings.Contains(checked, file+": OK") {
			t.Errorf("%s has no checksum", file)
		}
	}
	version := strings.TrimSpace(d.shell("helm show chart millrace-*.tgz | sed -n 's/^appVersion: //p'"))
	d.expect("./millrace version", version)
	d.expect("./millrace run examples/quickstart --until-idle", "review A-2 from GLOBEX: 4800 is above 1000")
}

func TestReleaseInstallsFromOneFile(t *testing.T) {
	ns, d := installTest(t), newDownload(t)
	// Client-side, so each CRD has to fit in an annotation of 256 KiB.
	const install = "kubectl apply --server-side=false --filename install.yaml"
	d.shell(install)
	kubectl(t, append([]string{"wait", "--for", "condition=Established"}, crds...)...)
	d.shell("kubectl --namespace " + ns.name + " apply --filename examples/quickstart")
	awaitQuickstart(ns)
	d.expect("./millrace status quickstart --namespace "+ns.name, "Route by size")
	expectUserRoles(ns)

	// The operator writes the certificate into objects that the file has too. An upgrade must not wipe it.
	awaitWebhook(ns)
	certificate := func() string {
		return kubectl(t, "get", "--namespace", system, "secret/millrace-webhook", "validatingwebhookconfiguration/millrace-webhook",
			"--output", "jsonpath={.items[*]['data','webhooks']}")
	}
	before := certificate()
	d.shell(install)
	if certificate() != before || !strings.Contains(before, "tls.crt") || !strings.Contains(before, "caBundle") {
		t.Error("the webhook's certificate did not outlast applying install.yaml again")
	}
}

func TestReleaseIsUpgradedUnderLoad(t *testing.T) {
	const (
		next = "localhost/millrace-worker:next"
		helm = "helm upgrade --install millrace millrace-*.tgz --namespace " + system + " --wait"
	)
	ns, d := installTest(t), newDownload(t)
	d.shell(helm)
	export := startOrders(ns)
	pair := startConveyor(newNamespace(t), 2, throughQueues)
	awaitWebhook(ns)

	// With the sinks down, each worker is replaced while it holds the only copy of what it has acknowledged.
	export.billing.do("refuse")
	export.send(100_000, 1)
	export.billing.awaitAcknowledged(20)
	pair.ends.do("refuse")
	pair.load(true)
	failed := pair.ends.ledger().Failed // while the Service was new

	d.shell(helm + " --set worker.image=" + next)
	for flow, in := range map[string]namespace{"orders": ns, "conveyor": pair.namespace} {
		in.awaitFlow(flow, v1alpha1.ConditionReady, func(s v1alpha1.FlowDefinitionStatus) bool {
			images := in.kubectl("get", "pods", "--selector", "millrace.dev/flow", "--output", "jsonpath={.items[*].spec.containers[0].image}")
			return strings.Count(images, next) == int(s.ReadyReplicas) && strings.Count(images, next) == len(strings.Fields(images))
		})
	}
	awaitWebhook(ns)

	export.billing.awaitAcknowledged(20)
	export.billing.do("accept")
	export.billing.do("stop")
	pair.ends.do("accept")
	pair.audit()
	acknowledged := export.billing.ledger().Acknowledged
	export.awaitInvoices(acknowledged)
	t.Logf("%d orders acknowledged", len(acknowledged))
	if l := pair.ends.ledger(); l.Failed > failed {
		t.Errorf("with two workers, %d requests failed twice, the last with %q", l.Failed-failed, l.LastFailure)
	}
}
