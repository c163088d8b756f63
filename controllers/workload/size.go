package workload

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"millrace.dev/millrace/api/v1alpha1"
)

// No preset limits CPU: throttling delays a lease's renewal, and saves nothing on an idle node.
var presets = map[v1alpha1.Size]struct{ cpu, memory, memoryLimit string }{
	v1alpha1.SizeExtraSmall: {"50m", "64Mi", "512Mi"},
	v1alpha1.SizeSmall:      {"500m", "256Mi", "1Gi"},
	v1alpha1.SizeMedium:     {"2", "1Gi", "2Gi"},
	v1alpha1.SizeLarge:      {"4", "4Gi", "8Gi"},
}

// resources takes each resource that the spec says nothing about from its size.
func resources(spec *v1alpha1.FlowDefinitionSpec) corev1.ResourceRequirements {
	r, preset := *spec.Resources.DeepCopy(), presets[cmp.Or(spec.Size, v1alpha1.SizeExtraSmall)]
	unset := func(name corev1.ResourceName) bool {
		_, request := spec.Resources.Requests[name]
		_, limit := spec.Resources.Limits[name]
		return !request && !limit
	}
	set := func(list *corev1.ResourceList, name corev1.ResourceName, quantity string) {
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name] = resource.MustParse(quantity)
	}
	if unset(corev1.ResourceCPU) {
		set(&r.Requests, corev1.ResourceCPU, preset.cpu)
	}
	if unset(corev1.ResourceMemory) {
		set(&r.Requests, corev1.ResourceMemory, preset.memory)
		set(&r.Limits, corev1.ResourceMemory, preset.memoryLimit)
	}
	return r
}
