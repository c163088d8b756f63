package workload

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
)

// GatewayGroup is the API group of routes.
const GatewayGroup = "gateway.networking.k8s.io"

// inboundVolume has no subPath, so the kubelet brings each renewal to the running worker.
func inboundVolume(tls *v1alpha1.InboundTLS) corev1.VolumeSource {
	project := func(kind, name, key, file string) corev1.VolumeProjection {
		from, items := corev1.LocalObjectReference{Name: name}, []corev1.KeyToPath{{Key: key, Path: file}}
		if kind == v1alpha1.KindConfigMap {
			return corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: from, Items: items}}
		}
		return corev1.VolumeProjection{Secret: &corev1.SecretProjection{LocalObjectReference: from, Items: items}}
	}
	// One projection for both, so that a certificate never meets another's key.
	pair := project(v1alpha1.KindSecret, tls.SecretName, corev1.TLSCertKey, corev1.TLSCertKey)
	pair.Secret.Items = append(pair.Secret.Items, corev1.KeyToPath{Key: corev1.TLSPrivateKeyKey, Path: corev1.TLSPrivateKeyKey})
	volume := &corev1.ProjectedVolumeSource{DefaultMode: new(int32(0o440)), Sources: []corev1.VolumeProjection{pair}}
	if ca := tls.ClientCA; ca != nil {
		volume.Sources = append(volume.Sources, project(ca.Kind, ca.Name, ca.Key, revision.ClientCAFile))
	}
	return corev1.VolumeSource{Projected: volume}
}

// Expose shapes the result of [InboundService].
func Expose(service *corev1.Service, in v1alpha1.Inbound) {
	addMetadata(&service.ObjectMeta, in.Service.Metadata)
	spec := &service.Spec
	if spec.Type = cmp.Or(in.Service.Type, corev1.ServiceTypeClusterIP); spec.Type == corev1.ServiceTypeLoadBalancer {
		spec.LoadBalancerClass, spec.LoadBalancerSourceRanges = in.Service.LoadBalancerClass, in.AllowedRanges
	}
	if spec.Type != corev1.ServiceTypeClusterIP && len(in.AllowedRanges) > 0 {
		// A hop between nodes would hide the client's address from the NetworkPolicy.
		spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
	}
}

// NetworkPolicy opens the Service's ports to some ranges only. The workers still
// reach each other, the operator reaches them, and any pod may read their metrics.
func NetworkPolicy(def *v1alpha1.FlowDefinition, service *corev1.Service, ranges []string) *networkingv1.NetworkPolicy {
	port := func(protocol corev1.Protocol, number int32) networkingv1.NetworkPolicyPort {
		return networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(number))}
	}
	var clients networkingv1.NetworkPolicyIngressRule
	for _, p := range service.Spec.Ports {
		clients.Ports = append(clients.Ports, port(p.Protocol, p.Port))
	}
	for _, cidr := range ranges {
		clients.From = append(clients.From, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: cidr}})
	}
	workers, anywhere := metav1.LabelSelector{MatchLabels: Selector(def)}, &metav1.LabelSelector{}
	operator := &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": "millrace-operator"}}
	return &networkingv1.NetworkPolicy{ObjectMeta: childMeta(def, def.Name), Spec: networkingv1.NetworkPolicySpec{
		PodSelector: workers,
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
		Ingress: []networkingv1.NetworkPolicyIngressRule{
			clients,
			{From: []networkingv1.NetworkPolicyPeer{{PodSelector: &workers}}},
			{
				From:  []networkingv1.NetworkPolicyPeer{{NamespaceSelector: anywhere, PodSelector: operator}},
				Ports: []networkingv1.NetworkPolicyPort{port(corev1.ProtocolTCP, flow.PeerPort)},
			},
			{
				From:  []networkingv1.NetworkPolicyPeer{{NamespaceSelector: anywhere}},
				Ports: []networkingv1.NetworkPolicyPort{port(corev1.ProtocolTCP, flow.AdminPort)},
			},
		},
	}}
}

// backendPort returns the given port, or else the revision's only one.
func backendPort(rev Revision, given int32) int32 {
	for _, port := range rev.Ports {
		if given == 0 && port.Protocol == component.TCP {
			return int32(port.Number)
		}
	}
	return given
}

// Ingress leads a host's requests to the flow's Service.
func Ingress(def *v1alpha1.FlowDefinition, rev Revision, in *v1alpha1.InboundIngress) *networkingv1.Ingress {
	path := networkingv1.HTTPIngressPath{
		Path: cmp.Or(in.Path, "/"), PathType: new(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
			Name: def.Name, Port: networkingv1.ServiceBackendPort{Number: backendPort(rev, in.Port)},
		}},
	}
	ingress := &networkingv1.Ingress{ObjectMeta: childMeta(def, def.Name), Spec: networkingv1.IngressSpec{
		IngressClassName: in.ClassName,
		Rules: []networkingv1.IngressRule{{Host: in.Host, IngressRuleValue: networkingv1.IngressRuleValue{
			HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{path}},
		}}},
	}}
	if in.TLSSecretName != "" {
		ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{in.Host}, SecretName: in.TLSSecretName}}
	}
	addMetadata(&ingress.ObjectMeta, in.Metadata)
	return ingress
}

// RouteKind returns the kind of the flow's route, or "" if it has none.
func RouteKind(in v1alpha1.Inbound) string {
	switch {
	case in.Gateway == nil:
		return ""
	case in.TLS != nil:
		return cmp.Or(in.Gateway.RouteKind, "TLSRoute")
	}
	return cmp.Or(in.Gateway.RouteKind, "HTTPRoute")
}

// Route attaches the flow's Service to a Gateway. These fields are the same in
// every kind and version of route, so the cluster's choice of version will do.
func Route(def *v1alpha1.FlowDefinition, rev Revision, in *v1alpha1.InboundGateway, kind schema.GroupVersionKind) *unstructured.Unstructured {
	parent := map[string]any{"name": in.Name, "namespace": cmp.Or(in.Namespace, def.Namespace)}
	if in.SectionName != "" {
		parent["sectionName"] = in.SectionName
	}
	backend := map[string]any{"name": def.Name, "port": int64(backendPort(rev, in.Port))}
	route := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"parentRefs": []any{parent}, "rules": []any{map[string]any{"backendRefs": []any{backend}}},
	}}}
	if len(in.Hostnames) > 0 && kind.Kind != "TCPRoute" {
		_ = unstructured.SetNestedStringSlice(route.Object, in.Hostnames, "spec", "hostnames") // spec is a map
	}
	route.SetGroupVersionKind(kind)
	route.SetNamespace(def.Namespace)
	route.SetName(def.Name)
	route.SetLabels(labels(def))
	route.SetOwnerReferences([]metav1.OwnerReference{Owner(def)})
	return route
}
