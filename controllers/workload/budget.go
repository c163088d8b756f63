package workload

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/cluster"
)

// DisruptionBudget lets a node drain take one worker at a time, and any that is not ready.
func DisruptionBudget(def *v1alpha1.FlowDefinition) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: childMeta(def, cluster.ServiceName(def.Name)),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: Selector(def)},
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}
