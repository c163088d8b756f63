package workload

import (
	"net"
	"slices"
	"strconv"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/flow"
)

func accountName(def *v1alpha1.FlowDefinition) string { return def.Name + "-worker" }

// CredentialsName returns the name of the Secret with a flow's own certificates.
func CredentialsName(def *v1alpha1.FlowDefinition) string { return def.Name + "-cluster-tls" }

// DataClaimName returns the name of the claim that holds a worker's queues.
func DataClaimName(pod string) string { return dataVolume + "-" + pod }

// PeerAddress returns where the operator calls a worker.
func PeerAddress(pod *corev1.Pod) string {
	return net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(flow.PeerPort))
}

// ServiceAccount is the workers' identity.
func ServiceAccount(def *v1alpha1.FlowDefinition, rev Revision) *corev1.ServiceAccount {
	account := &corev1.ServiceAccount{ObjectMeta: childMeta(def, accountName(def))}
	addMetadata(&account.ObjectMeta, v1alpha1.Metadata{Annotations: rev.PodTemplate.ServiceAccountAnnotations})
	return account
}

// Role reaches the flow's Lease and its state, and nothing else.
func Role(def *v1alpha1.FlowDefinition) *rbacv1.Role {
	return &rbacv1.Role{ObjectMeta: childMeta(def, accountName(def)), Rules: []rbacv1.PolicyRule{
		{
			APIGroups: []string{coordinationv1.GroupName}, Resources: []string{"leases"},
			ResourceNames: []string{cluster.LeaseName(def.Name)}, Verbs: []string{"watch", "patch"},
		},
		{
			APIGroups: []string{corev1.GroupName}, Resources: []string{"configmaps"},
			ResourceNames: []string{cluster.StateName(def.Name)}, Verbs: []string{"get", "patch"},
		},
	}}
}

// RoleBinding gives [Role] to the account of a revision's workers, and to that of
// any pod that is still running another.
func RoleBinding(def *v1alpha1.FlowDefinition, rev Revision, pods []corev1.Pod) *rbacv1.RoleBinding {
	accounts := []string{podTemplate(def, rev).Spec.ServiceAccountName}
	for i := range pods {
		if name := pods[i].Spec.ServiceAccountName; name != "" && name != "default" {
			accounts = append(accounts, name)
		}
	}
	slices.Sort(accounts)
	binding := &rbacv1.RoleBinding{
		ObjectMeta: childMeta(def, accountName(def)),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: accountName(def)},
	}
	for _, name := range slices.Compact(accounts) {
		binding.Subjects = append(binding.Subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: name, Namespace: def.Namespace})
	}
	return binding
}

// Lease tells the workers how many of them share the load. Its spec is theirs.
func Lease(def *v1alpha1.FlowDefinition, workers int32, stopping bool) *coordinationv1.Lease {
	lease := &coordinationv1.Lease{ObjectMeta: childMeta(def, cluster.LeaseName(def.Name))}
	lease.Annotations = map[string]string{
		cluster.WorkersAnnotation: strconv.Itoa(int(workers)), cluster.StoppingAnnotation: strconv.FormatBool(stopping),
	}
	return lease
}

// State holds the cluster state. Like a volume, it has no owner, so that it can
// outlive the flow however that is deleted.
func State(def *v1alpha1.FlowDefinition) *corev1.ConfigMap {
	state := &corev1.ConfigMap{ObjectMeta: childMeta(def, cluster.StateName(def.Name))}
	// Argo CD may prune an object that has no owner and an instance label.
	state.OwnerReferences, state.Labels = nil, map[string]string{FlowLabel: def.Name, managedByLabel: managedBy}
	return state
}

// Credentials stores the result of [cluster.NewCredentials].
func Credentials(def *v1alpha1.FlowDefinition, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: childMeta(def, CredentialsName(def)), Data: data}
}

// joinCluster gives a worker's pod its account and its certificate.
func joinCluster(def *v1alpha1.FlowDefinition, pod *corev1.PodSpec) {
	pod.ServiceAccountName, pod.AutomountServiceAccountToken = accountName(def), new(true)
	secret := &corev1.SecretVolumeSource{SecretName: CredentialsName(def), DefaultMode: new(int32(0o440))}
	for _, name := range cluster.WorkerFiles {
		secret.Items = append(secret.Items, corev1.KeyToPath{Key: name, Path: name})
	}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "cluster", VolumeSource: corev1.VolumeSource{Secret: secret}})
	worker := &pod.Containers[0]
	worker.VolumeMounts = append(worker.VolumeMounts, corev1.VolumeMount{Name: "cluster", MountPath: cluster.CertificateDir, ReadOnly: true})
	worker.Env = append(worker.Env, corev1.EnvVar{Name: "POD_UID", ValueFrom: podField("metadata.uid")})
}
