package controllers_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/flow"
)

// answerAsWorkers serves the operator's calls to the workers of orders, on loopback.
func (ns namespace) answerAsWorkers(answer func(*http.Request) cluster.Report) (ip string) {
	if ip = "127.0.0.1"; runtime.GOOS == "linux" {
		ip = fmt.Sprintf("127.%d.%d.1", 1+rand.N(250), rand.N(250)) // the port is fixed, and other tests may run
	}
	files := await[corev1.Secret](ns, "orders-cluster-tls").Data
	certificate, err := tls.X509KeyPair(files["worker.crt"], files["worker.key"])
	must(ns.t, err)
	listener, err := net.Listen("tcp", fmt.Sprintf("%s:%d", ip, flow.PeerPort))
	must(ns.t, err)
	server := &httptest.Server{
		Listener: listener, EnableHTTP2: true, TLS: &tls.Config{Certificates: []tls.Certificate{certificate}},
		Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _ = json.NewEncoder(w).Encode(answer(r)) })},
	}
	server.StartTLS()
	ns.t.Cleanup(server.Close)
	return ip
}

func (ns namespace) giveAddress(pod *corev1.Pod, ip string) {
	patch := client.MergeFrom(pod.DeepCopy())
	pod.Status.PodIP, pod.Status.PodIPs = ip, []corev1.PodIP{{IP: ip}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "worker", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	must(ns.t, ns.Status().Patch(ns.t.Context(), pod, patch))
}

func TestAutoscalingFollowsTheLoadAndLeavesTheSpecAlone(t *testing.T) {
	ns, def := running(t, "autoscaling: {maxReplicas: 2, scaleDownDelaySeconds: 0}")
	quickly := func(o *controllers.Options) { o.SampleInterval, o.Namespaces = 50*time.Millisecond, []string{ns.name} }
	restartOperator(t, quickly)
	var cpu, step atomic.Int64
	var handedOff atomic.Bool
	ip := ns.answerAsWorkers(func(r *http.Request) cluster.Report {
		var order cluster.Order
		if json.NewDecoder(r.Body).Decode(&order) == nil && order.Action == cluster.HandOff {
			handedOff.Store(true)
		}
		return cluster.Report{CPU: time.Duration(cpu.Add(step.Load())), Done: true, Sealed: order.Seal}
	})

	step.Store(int64(time.Hour))
	ns.giveAddress(ns.worker(0), ip)
	busy := ns.awaitFlow("Running", "2 workers")
	if !strings.Contains(busy.Status.Autoscaling.Reason, "cores") {
		t.Errorf("the status is %+v", busy.Status.Autoscaling)
	}
	second := ns.worker(1)
	restartOperator(t, quickly)
	ns.reconcile()
	ns.expectUntouched(second)

	step.Store(0)
	ns.giveAddress(second, ip)
	if idle := ns.awaitFlow("Running", "1 worker"); idle.Generation != def.Generation || !handedOff.Load() {
		t.Errorf("the spec's generation is %d, and the hand-off is %v", idle.Generation, handedOff.Load())
	}
}

func TestAutoscalingStartsFromTheWorkersThatThereAre(t *testing.T) {
	t.Parallel()
	ns, _ := running(t, "replicas: 3")
	ns.edit("replicas: 1, autoscaling: {maxReplicas: 5}")
	ns.awaitFlow("Running", "3 workers")
	ns.edit("autoscaling: {minReplicas: 4}")
	ns.awaitFlow("Running", "4 workers")
	ns.edit("autoscaling: null")
	await(ns, "orders", func(def *v1alpha1.FlowDefinition) bool {
		return def.Status.Replicas == 1 && def.Status.Autoscaling == nil
	})

	ns.edit("autoscaling: {maxReplicas: 2}, processors: {Tick: {type: GenerateFlowFile, autoTerminate: [success]}}")
	ns.awaitFlow("Invalid", "primaryOnly")
}
