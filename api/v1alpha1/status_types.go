package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The condition types, which follow kstatus.
const (
	// ConditionReady is true when the object's current spec is valid and in effect.
	ConditionReady = "Ready"
	// ConditionReconciling is present while the operator works towards the spec.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is present while progress needs a change from the user.
	ConditionStalled = "Stalled"
)

// The bounds of a status, which the schema enforces.
const (
	MaxProblems     = 50
	MaxUsedBy       = 100
	MaxCertificates = 100
)

// Status is what the three kinds report in common.
type Status struct {
	// ObservedGeneration is the generation of the spec that this status
	// describes, or -1 before the operator has seen the object.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Problems lists the first things that are wrong, errors before warnings.
	// `millrace validate` prints them all.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Problems []Problem `json:"problems,omitempty"`
}

// SharedStatus is the status of an object that flows share.
type SharedStatus struct {
	Status `json:",inline"`

	// UsedBy names the first FlowDefinitions, in alphabetical order, that use the object.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	UsedBy []string `json:"usedBy,omitempty"`
}

// Problem is something wrong, with its place and its fix.
type Problem struct {
	// Severity is error, which keeps the spec from taking effect, or warning.
	Severity string `json:"severity"`

	// Code is malformed, unsupported-type, unsupported-setting, invalid or missing-value.
	Code string `json:"code"`

	// Component is the name or Group/Name path of the component concerned.
	// +optional
	Component string `json:"component,omitempty"`

	// Type is the component's type.
	// +optional
	Type string `json:"type,omitempty"`

	// Property is the property concerned.
	// +optional
	Property string `json:"property,omitempty"`

	// Message says what is wrong and what to do.
	Message string `json:"message"`
}
