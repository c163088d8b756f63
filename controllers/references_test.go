package controllers_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
)

const (
	pathSecret = `{apiVersion: v1, kind: Secret, metadata: {name: listener}, stringData: {port: "8081", path: %s}}`
	portMap    = `{apiVersion: v1, kind: ConfigMap, metadata: {name: environment}, data: {PORT: "%d"}}`
	trustFile  = `{apiVersion: v1, kind: Secret, metadata: {name: partner}, stringData: {trust.jks: %s}}`
	listener   = `
apiVersion: millrace.dev/v1alpha1
kind: ProcessorConfig
metadata: {name: listener}
spec:
  type: ListenHTTP
  properties: {Listening Port: "#{Port}", SSL Context Service: Partner TLS, Return Code: "%d"}
  propertyRefs: {Base Path: {kind: Secret, name: listener, key: path}}`
	partnerTLS = `
apiVersion: millrace.dev/v1alpha1
kind: ControllerService
metadata: {name: tls}
spec:
  displayName: Partner TLS
  type: StandardSSLContextService
  properties: {Truststore Type: JKS, Truststore Password: %s}
  propertyRefs: {Truststore Filename: {kind: Secret, name: partner, key: trust.jks, asFile: true}}`
	referring = `
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: orders}
spec:
  parametersFrom: [configMapRef: {name: environment}]
  processors:
    Receive: {configRef: listener, autoTerminate: [success]}`
)

// withReferences runs a flow that uses one object of each kind. It is applied first.
func withReferences(t *testing.T, secret string) (namespace, *v1alpha1.FlowDefinition) {
	t.Helper()
	ns := newNamespace(t)
	ns.apply(referring)
	for _, text := range []string{
		fmt.Sprintf(listener, 201), fmt.Sprintf(partnerTLS, secret), fmt.Sprintf(portMap, 8080),
		fmt.Sprintf(pathSecret, secret), fmt.Sprintf(trustFile, secret),
	} {
		ns.awaitFlow("MissingValue")
		ns.apply(text)
	}
	return ns, ns.awaitFlow("Running")
}

func TestAChangeToAnyReferenceReachesTheWorkers(t *testing.T) {
	t.Parallel()
	ns, def := withReferences(t, "first")
	for _, change := range []string{
		fmt.Sprintf(listener, 202), fmt.Sprintf(partnerTLS, "second"), fmt.Sprintf(portMap, 9090),
		fmt.Sprintf(pathSecret, "second"), fmt.Sprintf(trustFile, "second"),
	} {
		ns.apply(change)
		def = ns.awaitNext(def)
	}

	plan, secrets := ns.mounted(ns.worker(0))
	node, service := plan.Nodes[0].Properties, plan.Services[0].Properties
	file, err := os.ReadFile(filepath.Join(secrets, filepath.Base(service["Truststore Filename"].Text)))
	must(t, err)
	got := []string{node["Return Code"].Text, service["Truststore Password"].Text, node["Listening Port"].Text, node["Base Path"].Text, string(file)}
	if want := []string{"202", "second", "9090", "second", "second"}; !slices.Equal(got, want) {
		t.Errorf("the worker has %q, want %q", got, want)
	}
	ns.awaitRevisions(def.Status.Revision)
}

func TestSecretsStayInSecrets(t *testing.T) {
	t.Parallel()
	const canary = "canary7f3a"
	ns, _ := withReferences(t, canary)
	ns.edit("processors: {Receive: {propertyRefs: {Return Code: {kind: Secret, name: listener, key: path}}}}")
	ns.awaitFlow("Invalid", "Return Code")

	configMaps := &corev1.ConfigMapList{}
	for _, list := range []client.ObjectList{configMaps, &v1alpha1.FlowDefinitionList{}, &appsv1.StatefulSetList{}, &corev1.PodList{}, &eventsv1.EventList{}} {
		must(t, ns.List(t.Context(), list))
		if text, _ := json.Marshal(list); bytes.Contains(text, []byte(canary)) {
			t.Errorf("the secret is in %s", text)
		}
	}
	for _, configMap := range configMaps.Items {
		for _, data := range configMap.BinaryData {
			r, err := gzip.NewReader(bytes.NewReader(data))
			must(t, err)
			if text, _ := io.ReadAll(r); bytes.Contains(text, []byte(canary)) {
				t.Errorf("the secret is in %s", text)
			}
		}
	}
	if lines := operator.log.containing(canary); len(lines) > 0 {
		t.Errorf("the secret is in the log: %q", lines)
	}
}

func TestRevisionNamesAreSalted(t *testing.T) {
	t.Parallel()
	_, one := running(t)
	_, other := running(t)
	if one.Status.Revision == other.Status.Revision {
		t.Errorf("%s follows from the content alone, so it would confirm a guess at a secret", one.Status.Revision)
	}
}

func TestOtherObjectsStayOutOfTheCache(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	ns.apply(`{apiVersion: v1, kind: Service, metadata: {name: other}, spec: {ports: [port: 80]}}`)
	ns.apply(`{apiVersion: v1, kind: Secret, metadata: {name: other, annotations: {last-applied: its content}}}`)
	ns.apply(orders)
	ns.awaitFlow("Running")

	cache, key := operator.manager.GetCache(), client.ObjectKey{Namespace: ns.name, Name: "other"}
	secret := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	eventually(t, func() error { return cache.Get(t.Context(), key, secret) })
	if len(secret.Annotations) > 0 {
		t.Errorf("the cache holds %v", secret.Annotations)
	}
	if cache.Get(t.Context(), key, &corev1.Service{}) == nil {
		t.Error("the cache holds someone else's Service")
	}
	if reads := operator.requests.containing(ns.name + "/secrets/other"); len(reads) > 0 {
		t.Errorf("the operator read an unrelated Secret: %q", reads)
	}
}

func TestANameThatCannotExistIsMissing(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	ns.apply(ordersWith(`parametersFrom: [secretRef: {name: other/secret}]`))
	ns.awaitFlow("MissingValue", "other/secret")
}
