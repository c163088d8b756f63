package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of this group, and the two core kinds that they refer to.
const (
	KindFlowDefinition    = "FlowDefinition"
	KindProcessorConfig   = "ProcessorConfig"
	KindControllerService = "ControllerService"
	KindConfigMap         = "ConfigMap"
	KindSecret            = "Secret"
)

var (
	// GroupVersion is the API group and version of the kinds.
	GroupVersion = schema.GroupVersion{Group: "millrace.dev", Version: "v1alpha1"}

	// Workers link this package, so it does without controller-runtime's builder.
	schemeBuilder = runtime.NewSchemeBuilder(addKnownTypes)

	// AddToScheme registers the kinds with a scheme.
	AddToScheme = schemeBuilder.AddToScheme
)

func addKnownTypes(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&FlowDefinition{}, &FlowDefinitionList{},
		&ProcessorConfig{}, &ProcessorConfigList{},
		&ControllerService{}, &ControllerServiceList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
