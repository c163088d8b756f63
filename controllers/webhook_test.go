package controllers_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers"
	"millrace.dev/millrace/controllers/admission"
)

type warnings struct{ journal }

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.add(text)
}

// reservePort returns a loopback port to listen on. A connection that stays open
// on it keeps the system from giving it to another test meanwhile.
func reservePort(t *testing.T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	far, err := listener.Accept()
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(near.Close(), far.Close())) })
	return listener.Addr().(*net.TCPAddr).Port
}

// installWebhook installs the chart's webhook for one namespace, pointed at loopback.
// It fails closed, so that no request can pass for having gone unchecked.
func installWebhook(t *testing.T, ns namespace) {
	t.Helper()
	port := reservePort(t)

	// The renewer's controller is named after this, and a process can use such a name only once.
	name := ns.name + "-webhook"
	var manifest string
	for _, file := range []string{"webhook.yaml", "webhook-certificate.yaml"} {
		text, err := os.ReadFile(filepath.Join("../config/webhook", file))
		must(t, err)
		manifest += strings.ReplaceAll(string(text), "millrace-webhook", name)
	}
	manifest = regexp.MustCompile(`(?s)service:\n.*?path: `).ReplaceAllString(manifest, fmt.Sprintf("url: https://localhost:%d", port))
	manifest = strings.ReplaceAll(manifest, "failurePolicy: Ignore",
		"failurePolicy: Fail\n    timeoutSeconds: 30\n    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "+ns.name+"}}")
	must(t, applyYAML(kube, manifest))
	t.Cleanup(func() {
		must(t, kube.Delete(context.Background(), named[admissionv1.ValidatingWebhookConfiguration](name)))
	})

	mount := t.TempDir()
	must(t, os.WriteFile(filepath.Join(mount, corev1.TLSCertKey), nil, 0o600))
	restartOperator(t, func(o *controllers.Options) {
		o.Webhook = admission.Options{
			Host: "127.0.0.1", Port: port, DNSName: "localhost", SecretDir: mount,
			Secret: client.ObjectKey{Namespace: system, Name: name}, Configuration: name,
		}
	})
}

func TestWebhook(t *testing.T) {
	ns := newNamespace(t)
	var warned warnings
	config := rest.CopyConfig(admin)
	config.WarningHandlerWithContext = &warned
	c, err := client.New(config, client.Options{DryRun: new(true)})
	must(t, err)
	dryRun := client.NewNamespacedClient(c, ns.name)
	refused := func(err error, want string) error {
		if err == nil || !strings.Contains(err.Error(), want) {
			return fmt.Errorf("got %v, want a refusal with %q", err, want) //nolint:errorlint // It may be nil.
		}
		return nil
	}
	installWebhook(t, ns)

	// The certificate is issued and trusted with no help.
	eventually(t, func() error {
		return refused(applyYAML(dryRun, strings.Replace(orders, "ListenHTTP", "ListenHTP", 1)), `did you mean "ListenHTTP"`)
	})
	must(t, refused(applyYAML(dryRun, fmt.Sprintf(listener, 7)), `property "Return Code"`))
	must(t, refused(applyYAML(dryRun, strings.Replace(fmt.Sprintf(partnerTLS, "x"), "JKS", "ZIP", 1)), `property "Truststore Type"`))

	// What does not exist yet is only a warning.
	for text, want := range map[string]string{referring: `ProcessorConfig "listener"`, fmt.Sprintf(partnerTLS, "x"): `Secret "partner"`} {
		must(t, applyYAML(dryRun, text))
		if len(warned.containing(want)) == 0 {
			t.Errorf("no warning names %s: %q", want, warned.containing(""))
		}
	}

	// An update is refused for the errors that it brings, and no others.
	ns.apply(fmt.Sprintf(portMap, 8080))
	ns.apply(strings.Replace(orders, `parameters: {Port: "8080"}`, "parametersFrom: [configMapRef: {name: environment}]", 1))
	def := ns.awaitFlow("Running")
	must(t, refused(ns.tryPatch(def, `spec: {parameters: {Port: eighty}}`), `property "Listening Port"`))
	ns.apply(fmt.Sprintf(portMap, 99999))
	ns.awaitFlow("Invalid")
	ns.edit("suspend: true")

	// An outage holds up a change of spec, and not a deletion.
	operator.stop()
	must(t, refused(ns.tryPatch(def, "spec: {suspend: false}"), "failed calling webhook"))
	must(t, ns.Delete(t.Context(), def, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	must(t, ns.tryPatch(def, "metadata: {finalizers: null}"))
	awaitGone[v1alpha1.FlowDefinition](ns, "orders")
}
