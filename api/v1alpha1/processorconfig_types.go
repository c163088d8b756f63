package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProcessorConfig is a reusable setting of a processor, which flows take up with configRef.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pconfig,categories=millrace
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Used by",type=string,JSONPath=`.status.usedBy`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ProcessorConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec ProcessorConfigSpec `json:"spec"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status SharedStatus `json:"status,omitzero"`
}

// ProcessorConfigSpec holds a processor's type and some or all of its settings.
// Parameters and services are those of the flow that uses it.
// +kubebuilder:validation:XValidation:rule="has(self.type) && size(self.type) > 0",message="type is required"
type ProcessorConfigSpec struct {
	ProcessorSettings `json:",inline"`
}

// ProcessorConfigList is a list of ProcessorConfigs.
// +kubebuilder:object:root=true
type ProcessorConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ProcessorConfig `json:"items"`
}
