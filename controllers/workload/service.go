package workload

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/flow"
)

// HeadlessService gives each worker a DNS name, and leads to its health and metrics.
func HeadlessService(def *v1alpha1.FlowDefinition) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: childMeta(def, cluster.ServiceName(def.Name)),
		Spec: corev1.ServiceSpec{
			ClusterIP:                corev1.ClusterIPNone,
			PublishNotReadyAddresses: true,
			Selector:                 Selector(def),
			Ports: []corev1.ServicePort{
				{Name: adminPort, Port: flow.AdminPort, Protocol: corev1.ProtocolTCP, TargetPort: intstr.FromString(adminPort)},
			},
		},
	}
}

// InboundService leads to the ports that the flow listens on, and has no ports
// if there are none. A port stays until the last pod that has it is gone, and
// targets go by name, so during a roll each reaches only the pods that serve it.
func InboundService(def *v1alpha1.FlowDefinition, rev Revision, pods []corev1.Pod) *corev1.Service {
	ports := map[string]corev1.ContainerPort{}
	for _, port := range rev.Ports {
		ports[containerPort(port).Name] = containerPort(port)
	}
	for _, pod := range pods {
		for _, c := range pod.Spec.Containers {
			for _, port := range c.Ports {
				if c.Name == Container && port.Name != adminPort {
					ports[port.Name] = port
				}
			}
		}
	}
	service := &corev1.Service{ObjectMeta: childMeta(def, def.Name), Spec: corev1.ServiceSpec{Selector: Selector(def)}}
	for _, name := range slices.Sorted(maps.Keys(ports)) {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
			Name: name, Port: ports[name].ContainerPort, Protocol: ports[name].Protocol, TargetPort: intstr.FromString(name),
		})
	}
	return service
}

func containerPort(port flow.Port) corev1.ContainerPort {
	return corev1.ContainerPort{
		Name:          fmt.Sprintf("%s-%d", strings.ToLower(string(port.Protocol)), port.Number),
		ContainerPort: int32(port.Number),
		Protocol:      corev1.Protocol(port.Protocol),
	}
}
