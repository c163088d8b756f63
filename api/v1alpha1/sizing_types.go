package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Size is a preset of a worker's CPU and memory.
// +kubebuilder:validation:Enum=ExtraSmall;Small;Medium;Large
type Size string

// The sizes.
const (
	SizeExtraSmall Size = "ExtraSmall"
	SizeSmall      Size = "Small"
	SizeMedium     Size = "Medium"
	SizeLarge      Size = "Large"
)

// PodTemplate adds to the workers' pods.
type PodTemplate struct {
	// Metadata is added to each pod's.
	// +optional
	Metadata Metadata `json:"metadata,omitzero"`

	// Spec is part of a pod's spec, merged into the workers' as `kubectl patch` would.
	// The worker's container is named worker.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Spec *runtime.RawExtension `json:"spec,omitempty"`

	// ServiceAccountAnnotations go on the flow's own ServiceAccount, as workload identity needs.
	// +optional
	ServiceAccountAnnotations map[string]string `json:"serviceAccountAnnotations,omitempty"`
}

// Metadata is the labels and annotations of an object that the operator makes.
type Metadata struct {
	// Labels are added to the operator's own.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are added to the operator's own.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Autoscaling fits the number of workers to their CPU use and the growth of their queues.
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || self.minReplicas <= self.maxReplicas",message="minReplicas cannot be above maxReplicas"
type Autoscaling struct {
	// MinReplicas is the fewest workers. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`

	// MaxReplicas is the most workers.
	// +kubebuilder:validation:Minimum=1
	MaxReplicas int32 `json:"maxReplicas"`

	// TargetCPU is the use to aim for in each worker, such as 500m. The default is three
	// quarters of its CPU limit or, with none, of the larger of its request and one core.
	// +optional
	TargetCPU *resource.Quantity `json:"targetCPU,omitempty"`

	// ScaleDownDelaySeconds is how long the load has to stay low before workers go. The default is 300.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=86400
	// +optional
	ScaleDownDelaySeconds *int32 `json:"scaleDownDelaySeconds,omitempty"`
}

// Clamp returns the number of workers within the bounds that is nearest to n.
func (a *Autoscaling) Clamp(n int32) int32 {
	if a.MinReplicas != nil {
		n = max(n, *a.MinReplicas)
	}
	return max(min(n, a.MaxReplicas), 1)
}

// AutoscalingStatus is the autoscaler's latest decision.
type AutoscalingStatus struct {
	// Replicas is the number of workers that it wants.
	Replicas int32 `json:"replicas"`

	// Reason says why it last changed that.
	// +optional
	Reason string `json:"reason,omitempty"`

	// LastScaleTime is when it did.
	// +optional
	LastScaleTime *metav1.Time `json:"lastScaleTime,omitempty"`
}
