package workload

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
)

const (
	// StorageAnnotation identifies what a claim asked for when it was made,
	// before the cluster filled in its default class.
	StorageAnnotation = "millrace.dev/storage"

	// A StatefulSet takes any claim of the right name, so a plain "data" could
	// mount what another application left behind.
	dataVolume  = "millrace-data"
	defaultSize = "10Gi"
	scratchDir  = "/tmp"
)

// volumeName keeps a user's volume apart from the worker's own. It also keeps
// apart the claims of volume a-b in flow c and of volume a in flow b-c.
func volumeName(def *v1alpha1.FlowDefinition, volume v1alpha1.Volume) string {
	return volume.Name + "-" + Hash(def.Name)[:6]
}

func podVolumes(def *v1alpha1.FlowDefinition, rev Revision) (volumes []corev1.Volume, mounts []corev1.VolumeMount) {
	add := func(name, dir string, readOnly bool, source corev1.VolumeSource) {
		mounts = append(mounts, corev1.VolumeMount{Name: name, MountPath: dir, ReadOnly: readOnly})
		// A volume with no source comes from a claim template.
		if source != (corev1.VolumeSource{}) {
			volumes = append(volumes, corev1.Volume{Name: name, VolumeSource: source})
		}
	}
	add(dataVolume, revision.DataDir, false, corev1.VolumeSource{})
	add("revision", revision.ConfigDir, true, corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: rev.Name}},
	})
	add("secrets", revision.SecretDir, true, corev1.VolumeSource{
		Secret: &corev1.SecretVolumeSource{SecretName: rev.Name, DefaultMode: new(int32(0o440))},
	})
	if rev.Trust {
		// With no subPath, the kubelet brings each change to the running worker.
		add("trust", revision.TrustDir, true, corev1.VolumeSource{
			Secret: &corev1.SecretVolumeSource{SecretName: flow.DefaultSSL, DefaultMode: new(int32(0o440))},
		})
	}
	if rev.InboundTLS != nil {
		add("inbound", revision.InboundDir, true, inboundVolume(rev.InboundTLS))
	}
	if !slices.ContainsFunc(rev.Volumes, func(v v1alpha1.Volume) bool { return path.Clean(v.MountPath) == scratchDir }) {
		add("tmp", scratchDir, false, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	}
	for _, v := range rev.Volumes {
		add(volumeName(def, v), path.Clean(v.MountPath), v.ReadOnly, corev1.VolumeSource{
			PersistentVolumeClaim: v.PersistentVolumeClaim, ConfigMap: v.ConfigMap, Secret: v.Secret, EmptyDir: v.EmptyDir,
		})
	}
	return volumes, mounts
}

func claimTemplates(def *v1alpha1.FlowDefinition, spec Spec) []corev1.PersistentVolumeClaim {
	claims := []corev1.PersistentVolumeClaim{claimTemplate(def, dataVolume, spec.Storage)}
	for _, v := range spec.Volumes {
		if v.Claim != nil {
			claims = append(claims, claimTemplate(def, volumeName(def, v), *v.Claim))
		}
	}
	slices.SortFunc(claims, func(a, b corev1.PersistentVolumeClaim) int { return strings.Compare(a.Name, b.Name) })
	return claims
}

func claimTemplate(def *v1alpha1.FlowDefinition, name string, storage v1alpha1.Storage) corev1.PersistentVolumeClaim {
	size := cmp.Or(storage.Size, new(resource.MustParse(defaultSize)))
	spec := corev1.PersistentVolumeClaimSpec{
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		StorageClassName: storage.StorageClassName,
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *size}},
	}
	return corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels(def), Annotations: map[string]string{StorageAnnotation: Hash(spec)}},
		Spec:       spec,
	}
}
