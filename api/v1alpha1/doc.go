// Package v1alpha1 defines the kinds FlowDefinition, ProcessorConfig and
// ControllerService. All three are namespaced, and refer only to objects in
// their own namespace.
//
// Parameters, processors, services and connections are maps, so that a patch
// changes one key and leaves the rest. Their values are strings, as in a
// ConfigMap: quote numbers and booleans.
//
// +kubebuilder:object:generate=true
// +groupName=millrace.dev
package v1alpha1
