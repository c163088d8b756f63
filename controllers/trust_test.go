package controllers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/trust"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

var trusting = strings.Replace(orders, `"#{Port}"}`, `"#{Port}", SSL Context Service: Default SSL Context Service}`, 1)

func (ns namespace) trust(secret, pem string) {
	ns.t.Helper()
	ns.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {millrace.dev/trust: "true"}}, stringData: {ca.crt: %q}}`, secret, pem))
}

// awaitTrust waits until the default service gives a reason, and it and the store hold these subjects.
func (ns namespace) awaitTrust(reason string, subjects ...string) *v1alpha1.ControllerService {
	ns.t.Helper()
	service := await(ns, flow.DefaultSSL, func(s *v1alpha1.ControllerService) bool {
		return says(s, s.Status.Status, reason) &&
			slices.EqualFunc(s.Status.Certificates, subjects, func(c v1alpha1.Certificate, name string) bool { return c.Subject == "CN="+name })
	})
	stored, err := trust.Certificates(await[corev1.Secret](ns, flow.DefaultSSL).Data[trust.PEMFile], "")
	if must(ns.t, err); len(stored) != len(subjects)+int(service.Status.SystemRoots) {
		ns.t.Errorf("the store holds %d certificates, and the status is %+v", len(stored), service.Status)
	}
	return service
}

func TestDefaultSSLFollowsLabelledSecretsWithNoRoll(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	ns.apply(trusting)
	def, pod := ns.awaitFlow("Running"), ns.worker(0)
	if s := ns.awaitTrust("Valid"); s.Status.SystemRoots == 0 || !slices.Equal(s.Status.UsedBy, []string{"orders"}) || s.OwnerReferences[0].UID != def.UID {
		t.Errorf("the service is %+v", s)
	}
	if !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Secret != nil && v.Secret.SecretName == flow.DefaultSSL }) {
		t.Errorf("the worker mounts %+v", pod.Spec.Volumes)
	}

	ns.trust("a", trusttest.NewAuthority(t, "one").CertificatePEM())
	ns.awaitTrust("Valid", "one")
	before := await[corev1.Secret](ns, flow.DefaultSSL)
	ns.trust("a", "junk")
	if s := ns.awaitTrust("Invalid", "one"); !says(s, s.Status.Status, "Invalid", `Secret "a"`, "last good") {
		t.Errorf("the status is %+v", s.Status)
	}
	if after := await[corev1.Secret](ns, flow.DefaultSSL); after.ResourceVersion != before.ResourceVersion {
		t.Error("the store was rewritten")
	}
	ns.trust("b", trusttest.NewAuthority(t, "two").CertificatePEM())
	ns.awaitTrust("Invalid", "one", "two")
	must(t, ns.tryPatch(named[corev1.Secret]("a"), "metadata: {labels: null}"))
	ns.awaitTrust("Valid", "two")

	ns.delete(named[corev1.Secret](flow.DefaultSSL))
	ns.delete(named[v1alpha1.ControllerService](flow.DefaultSSL))
	ns.awaitTrust("Valid", "two")
	if ns.expectUntouched(pod); ns.awaitFlow("Running").Status.Revision != def.Status.Revision {
		t.Error("the revision changed")
	}
}

func TestExpiryIsAnnounced(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	authority := trusttest.NewAuthority(t, "brief")
	ns.trust("ca", authority.CertificatePEM())
	ns.apply(trusting)
	if c := ns.awaitTrust("Valid", "brief").Status.Certificates[0]; !c.NotAfter.Time.Equal(authority.Leaf.NotAfter) || c.Source != `Secret "ca"` {
		t.Errorf("the status lists %+v", c)
	}
	eventually(t, func() error {
		var events eventsv1.EventList
		must(t, ns.List(t.Context(), &events))
		if !slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool {
			return e.Reason == "CertificateExpiring" && strings.Contains(e.Note, "CN=brief")
		}) {
			return fmt.Errorf("the events are %v", events.Items)
		}
		return nil
	})
	families, err := metrics.Registry.Gather()
	must(t, err)
	for _, family := range families {
		for _, m := range family.Metric {
			if family.GetName() == "millrace_certificate_expiry_timestamp_seconds" && strings.Contains(m.String(), ns.name) &&
				m.GetGauge().GetValue() == float64(authority.Leaf.NotAfter.Unix()) {
				return
			}
		}
	}
	t.Error("no metric gives the expiry")
}

func TestOwnDefaultSSLWins(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	ns.apply(trusting)
	def := ns.awaitFlow("Running")
	ns.awaitTrust("Valid")
	ns.apply(`{apiVersion: millrace.dev/v1alpha1, kind: ControllerService, metadata: {name: mine},
  spec: {displayName: Default NiFi SSL Context Service, type: StandardSSLContextService}}`)
	if got := ns.awaitNext(def).Status.ControllerServices; !slices.Equal(got, []string{"mine"}) {
		t.Errorf("the flow uses %v", got)
	}
	awaitGone[v1alpha1.ControllerService](ns, flow.DefaultSSL)
	ns.delete(named[v1alpha1.ControllerService]("mine"))
	ns.awaitTrust("Valid")
}

func TestEnvironmentWideObjects(t *testing.T) {
	ns, wide := newNamespace(t), newNamespace(t)
	restartOperator(t, func(o *controllers.Options) {
		o.Namespaces = []string{ns.name}
		o.Environment = manifest.Environment{
			Namespace: wide.name, TrustSecrets: []string{"corporate"}, NoSystemRoots: true, HadoopConfigMaps: []string{"hadoop"},
		}
	})
	ns.apply(trusting + "    Tell: {type: GenerateFlowFile, properties: {Custom Text: '#{CDPEnvironment}'}, autoTerminate: [success]}\n")
	ns.awaitFlow("MissingValue")
	wide.trust("corporate", trusttest.NewAuthority(t, "one").CertificatePEM())
	wide.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: hadoop}, data: {core-site.xml: wide}}`)
	def := ns.awaitFlow("Running")
	ns.awaitTrust("Valid", "one")
	wide.trust("corporate", trusttest.NewAuthority(t, "two").CertificatePEM())
	if s := ns.awaitTrust("Valid", "two"); s.Status.SystemRoots != 0 {
		t.Error("the system's roots are trusted")
	}

	ns.apply(`{apiVersion: v1, kind: Secret, metadata: {name: keys, labels: {millrace.dev/hadoop: "true"}}, stringData: {core-site.xml: own}}`)
	ns.awaitNext(def)
	plan, dir := ns.mounted(ns.worker(0))
	var contents []string
	for path := range strings.SplitSeq(plan.Nodes[1].Properties["Custom Text"].Text, ",") {
		data, err := os.ReadFile(filepath.Join(dir, filepath.Base(path)))
		must(t, err)
		contents = append(contents, string(data))
	}
	if !slices.Equal(contents, []string{"wide", "own"}) {
		t.Errorf("#{CDPEnvironment} leads to %q", contents)
	}
}
