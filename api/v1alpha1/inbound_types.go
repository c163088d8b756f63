package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Inbound says how clients reach the ports that a flow listens on.
type Inbound struct {
	// Service shapes the Service that has the flow's name.
	// +optional
	Service InboundService `json:"service,omitzero"`

	// Ingress leads HTTP requests for a host to one of the ports.
	// +optional
	Ingress *InboundIngress `json:"ingress,omitempty"`

	// Gateway attaches one of the ports to a Gateway.
	// +optional
	Gateway *InboundGateway `json:"gateway,omitempty"`

	// TLS provides the service named "Inbound SSL Context Service" to the flow's listeners.
	// +optional
	TLS *InboundTLS `json:"tls,omitempty"`

	// AllowedRanges are the addresses that may connect, such as 203.0.113.0/24. The default is all.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	AllowedRanges []string `json:"allowedRanges,omitempty"`
}

// InboundService shapes a flow's Service.
type InboundService struct {
	Metadata `json:",inline"`

	// Type is ClusterIP, the default, NodePort or LoadBalancer.
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	// +optional
	Type corev1.ServiceType `json:"type,omitempty"`

	// LoadBalancerClass picks the implementation of a LoadBalancer.
	// +optional
	LoadBalancerClass *string `json:"loadBalancerClass,omitempty"`
}

// InboundIngress describes a flow's Ingress.
type InboundIngress struct {
	Metadata `json:",inline"`

	// Host is the name that clients ask for.
	// +kubebuilder:validation:MinLength=1
	Host string `json:"host"`

	// Path is the prefix of the requests that go to the flow. The default is /.
	// +optional
	Path string `json:"path,omitempty"`

	// ClassName replaces the cluster's default IngressClass.
	// +optional
	ClassName *string `json:"className,omitempty"`

	// TLSSecretName names the Secret with which the ingress controller ends TLS.
	// +optional
	TLSSecretName string `json:"tlsSecretName,omitempty"`

	// Port is needed if the flow listens on several.
	// +optional
	Port int32 `json:"port,omitempty"`
}

// InboundGateway describes a flow's Gateway API route.
type InboundGateway struct {
	// Name is the Gateway's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Namespace is the Gateway's, if it is not the flow's.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// SectionName picks one of the Gateway's listeners.
	// +optional
	SectionName string `json:"sectionName,omitempty"`

	// RouteKind defaults to HTTPRoute or, with inbound.tls, to TLSRoute, which passes TLS through.
	// +kubebuilder:validation:Enum=HTTPRoute;TLSRoute;TCPRoute
	// +optional
	RouteKind string `json:"routeKind,omitempty"`

	// Hostnames are the names that clients ask for.
	// +listType=atomic
	// +optional
	Hostnames []string `json:"hostnames,omitempty"`

	// Port is needed if the flow listens on several.
	// +optional
	Port int32 `json:"port,omitempty"`
}

// InboundTLS locates the listeners' certificates. Workers follow changes to them with no restart.
type InboundTLS struct {
	// SecretName names a Secret with the keys tls.crt and tls.key.
	// +kubebuilder:validation:MinLength=1
	SecretName string `json:"secretName"`

	// ClientCA makes it mutual TLS: clients need a certificate from one of the authorities in this entry.
	// +optional
	ClientCA *ValueRef `json:"clientCA,omitempty"`
}
