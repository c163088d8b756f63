package controllers_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
)

// BenchmarkThousandFlows measures the operator's own binary. It needs Linux, for /proc.
func BenchmarkThousandFlows(b *testing.B) {
	const namespaces, flowsEach, unrelatedEach = 20, 50, 10
	operator.stop()
	binary := filepath.Join(b.TempDir(), "operator")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../cmd/operator").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	first, began := startProcess(b, binary), time.Now()
	for n := range namespaces {
		name := fmt.Sprint("bench-", n)
		must(b, kube.Create(b.Context(), named[corev1.Namespace](name)))
		for i := range flowsEach {
			must(b, applyYAML(client.NewNamespacedClient(kube, name), strings.Replace(orders, "orders", fmt.Sprint("flow-", i), 1)))
		}
	}
	for running := 0; running < namespaces*flowsEach; time.Sleep(5 * time.Second) {
		if time.Since(began) > 30*time.Minute {
			b.Fatalf("only %d flows run", running)
		}
		var flows v1alpha1.FlowDefinitionList
		must(b, kube.List(b.Context(), &flows))
		running = 0
		for i := range flows.Items {
			if says(&flows.Items[i], flows.Items[i].Status.Status, "Running") {
				running++
			}
		}
	}
	b.ReportMetric(time.Since(began).Seconds(), "s-to-deploy")
	first.awaitIdle(0)
	b.ReportMetric(first.megabytes("VmRSS"), "MB-resident")
	b.ReportMetric(first.megabytes("VmHWM"), "MB-peak")
	first.stop()

	// These hold 200 MB, which would show in the next process if it kept them.
	content := bytes.Repeat([]byte(rand.Text()), 1_000_000/26)
	for n := range namespaces * unrelatedEach {
		meta := metav1.ObjectMeta{Namespace: fmt.Sprint("bench-", n%namespaces), Name: fmt.Sprint("unrelated-", n)}
		must(b, kube.Create(b.Context(), &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"content": content}}))
	}
	// A new operator checks every flow, so this is the steady state at its busiest.
	second := startProcess(b, binary)
	second.awaitIdle(namespaces * flowsEach)
	b.ReportMetric(second.megabytes("VmHWM"), "MB-peak-beside-200MB-of-Secrets")
	b.ReportMetric(second.metric(`rest_client_requests_total{.*method="(?:POST|PUT|PATCH|DELETE)".*}`), "steady-writes")
	b.ReportMetric(0, "ns/op")
}

type process struct {
	*exec.Cmd
	b       *testing.B
	metrics string
}

func startProcess(b *testing.B, binary string) process {
	kubeconfig := filepath.Join(b.TempDir(), "kubeconfig")
	must(b, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"test": {Server: admin.Host, CertificateAuthorityData: admin.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"test": {
			ClientCertificateData: admin.CertData, ClientKeyData: admin.KeyData, Impersonate: operatorUser,
		}},
		Contexts: map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}}, CurrentContext: "test",
	}, kubeconfig))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	must(b, free.Close())
	p := process{b: b, metrics: free.Addr().String()}
	p.Cmd = exec.CommandContext(b.Context(), binary, "--kubeconfig", kubeconfig, "--worker-image", "worker", "--worker-start-timeout", "1h",
		"--metrics-bind-address", p.metrics, "--health-probe-bind-address", "0")
	must(b, p.Start())
	b.Cleanup(p.stop)
	return p
}

func (p process) stop() {
	_ = p.Process.Kill() // it may have ended already
	_ = p.Wait()
}

// awaitIdle waits until some number of reconciles are done, and two seconds pass with no more.
func (p process) awaitIdle(reconciles float64) {
	for last := -1.0; ; time.Sleep(2 * time.Second) {
		done := p.metric(`controller_runtime_reconcile_total{controller="flowdefinition".*}`)
		if done >= reconciles && done == last {
			return
		}
		last = done
	}
}

// metric adds up the series that match a pattern. It is 0 until the operator serves any.
func (p process) metric(pattern string) float64 {
	response, err := http.Get("http://" + p.metrics + "/metrics")
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(p.b, err)
	return p.sum(text, `(?m)^`+pattern+` (\S+)$`)
}

func (p process) megabytes(field string) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	must(p.b, err)
	return p.sum(text, field+`:\s+(\d+) kB`) * 1024 / 1e6
}

func (p process) sum(text []byte, pattern string) (sum float64) {
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		value, err := strconv.ParseFloat(string(match[1]), 64)
		must(p.b, err)
		sum += value
	}
	return sum
}
