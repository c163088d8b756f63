package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The labels of the Default SSL Context Service. Each counts when it is "true".
const (
	// TrustLabel marks a Secret whose certificates it trusts.
	TrustLabel = "millrace.dev/trust"
	// ClientCertificateLabel marks the kubernetes.io/tls Secret that it presents.
	ClientCertificateLabel = "millrace.dev/client-certificate"
	// ProvidedLabel marks the ControllerService and the Secret that the operator makes.
	ProvidedLabel = "millrace.dev/provided"
)

// ControllerService is a service that the flows of a namespace share. Each
// worker that uses it runs an instance of its own.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=csvc,categories=millrace
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Used by",type=string,JSONPath=`.status.usedBy`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ControllerService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec ControllerServiceSpec `json:"spec"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status ControllerServiceStatus `json:"status,omitzero"`
}

// ControllerServiceSpec holds a service's type and properties. Parameters are
// those of the flow that uses it.
type ControllerServiceSpec struct {
	// DisplayName is the service's name in NiFi. Flows bind to the service by
	// this or by metadata.name.
	// +optional
	DisplayName string `json:"displayName,omitempty"`

	// Type is NiFi's short or full class name, such as DBCPConnectionPool.
	// +kubebuilder:validation:MinLength=1
	Type string `json:"type"`

	// Custom says that the type is one of a custom worker's own, so that the
	// operator leaves it for the worker to check.
	// +optional
	Custom bool `json:"custom,omitempty"`

	PropertySet `json:",inline"`
}

// ControllerServiceStatus says whether a service is valid, and who uses it.
type ControllerServiceStatus struct {
	SharedStatus `json:",inline"`

	// Stateful is true if the service keeps data of its own across restarts.
	// +optional
	Stateful bool `json:"stateful,omitempty"`

	// Certificates lists those of the Default SSL Context Service that expire
	// first, apart from the system's roots.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Certificates []Certificate `json:"certificates,omitempty"`

	// SystemRoots counts the system's roots that the Default SSL Context Service trusts.
	// +optional
	SystemRoots int32 `json:"systemRoots,omitempty"`
}

// Certificate is one that the Default SSL Context Service trusts or presents.
type Certificate struct {
	// Subject is the certificate's distinguished name.
	Subject string `json:"subject"`

	// Source is the Secret that it came from.
	Source string `json:"source"`

	// NotAfter is when it expires.
	NotAfter metav1.Time `json:"notAfter"`

	// Client is true for the certificate that workers present.
	// +optional
	Client bool `json:"client,omitempty"`
}

// ControllerServiceList is a list of ControllerServices.
// +kubebuilder:object:root=true
type ControllerServiceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ControllerService `json:"items"`
}
