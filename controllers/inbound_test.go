package controllers_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"millrace.dev/millrace/controllers"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/revision"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

// allowExposure does for one namespace what the chart's inbound.allow does.
func (ns namespace) allowExposure() {
	text, err := os.ReadFile("../charts/millrace/files/inbound-rules.yaml")
	must(ns.t, err)
	var rules map[string][]rbacv1.PolicyRule
	must(ns.t, yaml.Unmarshal(text, &rules))
	role, binding := named[rbacv1.Role]("inbound"), named[rbacv1.RoleBinding]("inbound")
	role.Rules = slices.Concat(rules["Ingress"], rules["Gateway"], rules["NetworkPolicy"])
	binding.RoleRef, binding.Subjects = rbacv1.RoleRef{Kind: "Role", Name: "inbound"}, []rbacv1.Subject{{Kind: "User", Name: operatorUser}}
	must(ns.t, ns.Create(ns.t.Context(), role))
	must(ns.t, ns.Create(ns.t.Context(), binding))
	restartOperator(ns.t, func(o *controllers.Options) {
		o.Namespaces = []string{ns.name}
		o.Environment.Exposures = []manifest.Exposure{manifest.LoadBalancer, manifest.Ingress, manifest.Gateway, manifest.NetworkPolicy}
	})
}

func isOfType(kind corev1.ServiceType) func(*corev1.Service) bool {
	return func(s *corev1.Service) bool { return s.Spec.Type == kind }
}

func TestExposureHasToBeAllowed(t *testing.T) {
	t.Parallel()
	ns, _ := running(t)
	for inbound, message := range map[string]string{
		"service: {type: LoadBalancer}":  "LoadBalancer added to inbound.allow",
		"service: {type: NodePort}":      "NodePort added",
		"ingress: {host: a.example}":     "Ingress added",
		"gateway: {name: edge}":          "Gateway added",
		"allowedRanges: [10.0.0.0/8]":    "NetworkPolicy added",
		"allowedRanges: [203.0.113.7]":   "no range",
		"allowedRanges: [203.0.113.7/8]": "203.0.0.0/8 for the range",
	} {
		ns.apply(ordersWith("inbound: {" + inbound + "}"))
		ns.awaitFlow("Invalid", message)
		await(ns, "orders", isOfType(corev1.ServiceTypeClusterIP))
	}
}

func TestInboundObjectsFollowTheSpecWithNoRoll(t *testing.T) {
	ns, _ := running(t)
	ns.allowExposure()
	pod := ns.worker(0)

	ns.edit("inbound: {service: {type: LoadBalancer, annotations: {a: b}}, allowedRanges: [203.0.113.0/24], ingress: {host: a.example, tlsSecretName: edge}}")
	ns.awaitFlow("Running")
	await(ns, "orders", isOfType(corev1.ServiceTypeLoadBalancer), func(s *corev1.Service) bool {
		return s.Annotations["a"] == "b" && slices.Equal(s.Spec.LoadBalancerSourceRanges, []string{"203.0.113.0/24"}) && s.Spec.ExternalTrafficPolicy == "Local"
	})
	await(ns, "orders", func(p *networkingv1.NetworkPolicy) bool {
		return p.Spec.Ingress[0].From[0].IPBlock.CIDR == "203.0.113.0/24" && p.Spec.Ingress[0].Ports[0].Port.IntValue() == 8080
	})
	await(ns, "orders", func(i *networkingv1.Ingress) bool {
		return i.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Port.Number == 8080 && i.Spec.TLS[0].SecretName == "edge"
	})

	// A spec that does not compile opens nothing.
	ns.edit("inbound: {allowedRanges: null, ingress: {port: 9}}")
	ns.awaitFlow("Invalid", "[8080]")
	await[networkingv1.NetworkPolicy](ns, "orders")

	ns.edit("inbound: {ingress: null, gateway: {name: edge, hostnames: [a.example]}}")
	ns.awaitFlow("Retrying", "needs the kind HTTPRoute")
	must(t, applyYAML(kube, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: httproutes.gateway.networking.k8s.io, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: {kind: HTTPRoute, plural: httproutes}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`))
	ns.awaitFlow("Running")
	route := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute"}}
	must(t, ns.Get(t.Context(), client.ObjectKey{Name: "orders"}, route))
	if spec := fmt.Sprint(route.Object["spec"]); !strings.Contains(spec, "name:orders port:8080") || !strings.Contains(spec, "hostnames:[a.example]") {
		t.Errorf("the route is %s", spec)
	}
	ns.reconcile()
	before := len(ns.writes())
	if ns.reconcile(); len(ns.writes()) > before {
		t.Errorf("in a steady state, the operator wrote %q", ns.writes()[before:])
	}

	ns.edit("inbound: null")
	ns.awaitFlow("Running")
	await(ns, "orders", isOfType(corev1.ServiceTypeClusterIP))
	awaitGone[networkingv1.NetworkPolicy](ns, "orders")
	awaitGone[networkingv1.Ingress](ns, "orders")
	if ns.Get(t.Context(), client.ObjectKey{Name: "orders"}, route) == nil {
		t.Error("the route is still there")
	}
	ns.expectUntouched(pod)

	// Nor does one that was rolled back.
	ns.edit("image: " + crashing + ", inbound: {service: {type: LoadBalancer}}")
	ns.awaitFlow("RolledBack")
	await(ns, "orders", isOfType(corev1.ServiceTypeClusterIP))
}

const withInboundTLS = "processors: {Receive: {properties: {SSL Context Service: Inbound SSL Context Service}}}"

func (ns namespace) issue(authority trusttest.Identity) {
	server := authority.Issue(ns.t, "server")
	ns.apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: server}, stringData: {tls.crt: %q, tls.key: %q, ca.crt: %q}}\n",
		server.CertificatePEM(), server.KeyPEM(ns.t), authority.CertificatePEM()))
}

func TestAWorkerWithoutTLSIsNotExposedDuringTheRoll(t *testing.T) {
	ns, _ := running(t, "replicas: 2")
	ns.allowExposure()
	ns.issue(trusttest.NewAuthority(t, "authority"))
	ns.edit("image: " + manual + ", inbound: {service: {type: LoadBalancer}, tls: {secretName: server}}, " + withInboundTLS)
	first := ns.worker(0, runs(manual))
	await(ns, "orders", isOfType(corev1.ServiceTypeClusterIP))
	ns.setCondition(first, isReady)
	ns.worker(1, runs(manual))
	await(ns, "orders", isOfType(corev1.ServiceTypeLoadBalancer))
}

func TestInboundTLSIsRenewedWithNoRoll(t *testing.T) {
	t.Parallel()
	ns, def := running(t)
	authority := trusttest.NewAuthority(t, "authority")
	ns.edit(withInboundTLS)
	ns.awaitFlow("MissingValue", "inbound.tls.secretName")
	ns.edit("inbound: {tls: {secretName: server, clientCA: {kind: Secret, name: server, key: ca.crt}}}")
	ns.awaitFlow("MissingValue", `Secret "server"`)
	ns.issue(authority)
	def = ns.awaitNext(def)
	pod := ns.worker(0, hasMount(revision.InboundDir))

	ns.issue(authority)
	ns.reconcile()
	if now := ns.awaitFlow("Running"); now.Status.Revision != def.Status.Revision {
		t.Errorf("a renewal made the revision %s", now.Status.Revision)
	}
	ns.edit("processors: {Receive: {properties: {Client Authentication: WANT}}}")
	ns.awaitFlow("Invalid", "lets in clients with no certificate")
	ns.edit("inbound: {tls: {clientCA: null}}")
	ns.awaitFlow("Invalid", "no authority")
	ns.edit("processors: {Receive: {properties: {Client Authentication: null, SSL Context Service: null}}}")
	ns.awaitFlow("Invalid", "protects nothing")
	ns.expectUntouched(pod)
}
