package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
)

const (
	// Container is the name of the worker's container.
	Container = "worker"
	// ClaimsAnnotation identifies a StatefulSet's claim templates, which the API
	// server fills with defaults and then lets nobody change.
	ClaimsAnnotation = "millrace.dev/claims"

	adminPort = "admin"
	nonRoot   = int64(65532)
	// A listener goes on serving while the Service's endpoints drop it.
	drainSeconds = int64(3)
	// A worker stops within 25 seconds of SIGTERM.
	graceSeconds = drainSeconds + 30
)

// StatefulSet runs a revision. It never replaces a pod by itself, because its
// own rolling update waits for ever on one that is not ready.
func StatefulSet(def *v1alpha1.FlowDefinition, rev Revision) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{
		ObjectMeta: childMeta(def, def.Name),
		Spec: appsv1.StatefulSetSpec{
			Replicas:             new(Replicas(def, rev.Spec)),
			Selector:             &metav1.LabelSelector{MatchLabels: Selector(def)},
			ServiceName:          cluster.ServiceName(def.Name),
			PodManagementPolicy:  appsv1.ParallelPodManagement,
			UpdateStrategy:       appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
			RevisionHistoryLimit: new(int32(0)),
			Template:             podTemplate(def, rev),
			VolumeClaimTemplates: claimTemplates(def, rev.Spec),
			PersistentVolumeClaimRetentionPolicy: &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
				WhenDeleted: appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
				WhenScaled:  appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
			},
		},
	}
	set.Annotations = map[string]string{ClaimsAnnotation: Hash(set.Spec.VolumeClaimTemplates)}
	return set
}

func podTemplate(def *v1alpha1.FlowDefinition, rev Revision) corev1.PodTemplateSpec {
	pod, _ := customize(ownPod(def, rev), rev.PodTemplate) // one that fails [Check] is in no revision
	return pod
}

// ownPod is a worker's pod before the flow's podTemplate.
func ownPod(def *v1alpha1.FlowDefinition, rev Revision) corev1.PodTemplateSpec {
	volumes, mounts := podVolumes(def, rev)
	pod := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels(def)},
		Spec: corev1.PodSpec{
			Containers:                    []corev1.Container{container(rev.Spec, mounts)},
			Volumes:                       volumes,
			EnableServiceLinks:            new(false),
			TerminationGracePeriodSeconds: new(graceSeconds),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:        new(true),
				RunAsUser:           new(nonRoot),
				RunAsGroup:          new(nonRoot),
				FSGroup:             new(nonRoot),
				FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
				SeccompProfile:      &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	pod.Labels[RevisionLabel] = rev.Name
	joinCluster(def, &pod.Spec)
	for _, name := range rev.PullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	return pod
}

func container(spec Spec, mounts []corev1.VolumeMount) corev1.Container {
	c := corev1.Container{
		Name:            Container,
		Image:           spec.Image,
		ImagePullPolicy: spec.PullPolicy,
		Args:            []string{"worker", "--revision", revision.ConfigDir, "--secrets", revision.SecretDir, "--data-dir", revision.DataDir},
		Env: []corev1.EnvVar{
			{Name: "POD_NAME", ValueFrom: podField("metadata.name")},
			{Name: "POD_NAMESPACE", ValueFrom: podField("metadata.namespace")},
			{Name: "MILLRACE_MEMORY_LIMIT", ValueFrom: &corev1.EnvVarSource{
				ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory", Divisor: resource.MustParse("1")},
			}},
			{Name: "TZ", Value: spec.TimeZone},
		},
		Ports:        []corev1.ContainerPort{{Name: adminPort, ContainerPort: flow.AdminPort, Protocol: corev1.ProtocolTCP}},
		Resources:    spec.Resources,
		VolumeMounts: mounts,
		// Recovering deep queues may take a while, and must not count as a hang.
		StartupProbe:   probe("/healthz", 1, 600),
		ReadinessProbe: probe("/readyz", 1, 3),
		LivenessProbe:  probe("/healthz", 10, 6),
		// The message goes into status, where the log, which may hold data, must not.
		TerminationMessagePolicy: corev1.TerminationMessageReadFile,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	for _, port := range spec.Ports {
		c.Ports = append(c.Ports, containerPort(port))
	}
	if len(spec.Ports) > 0 {
		c.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: drainSeconds}}}
	}
	return c
}

func podField(path string) *corev1.EnvVarSource {
	return &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}
}

func probe(path string, periodSeconds, failures int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(adminPort)}},
		PeriodSeconds:    periodSeconds,
		TimeoutSeconds:   5,
		FailureThreshold: failures,
	}
}
