package workload

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"

	"millrace.dev/millrace/api/v1alpha1"
)

// A podTemplate needs no list of safe fields. The StatefulSet controller creates
// the pods, so they pass the same admission as any that the flow's author could
// create. What is refused here is only what would break the worker.

// addMetadata adds a user's labels and annotations under the operator's own.
func addMetadata(to *metav1.ObjectMeta, added v1alpha1.Metadata) {
	under := func(own, added map[string]string) map[string]string {
		if len(added) == 0 {
			return own
		}
		all := maps.Clone(added)
		maps.Copy(all, own)
		return all
	}
	to.Labels, to.Annotations = under(to.Labels, added.Labels), under(to.Annotations, added.Annotations)
}

// customize returns the operator's pod with a template merged in, or as it was and why not.
func customize(pod corev1.PodTemplateSpec, template v1alpha1.PodTemplate) (corev1.PodTemplateSpec, error) {
	addMetadata(&pod.ObjectMeta, template.Metadata)
	if template.Spec == nil {
		return pod, nil
	}
	// The CRD has no schema for it, which would be larger than all the rest.
	unknown, err := strictjson.UnmarshalStrict(template.Spec.Raw, &corev1.PodSpec{})
	if err := errors.Join(append(unknown, err)...); err != nil {
		return pod, fmt.Errorf("is not part of a pod's spec: %w", err)
	}
	var merged corev1.PodSpec
	data, err := strategicpatch.StrategicMergePatch(marshal(pod.Spec), template.Spec.Raw, merged)
	if err == nil {
		err = json.Unmarshal(data, &merged)
	}
	if err != nil {
		return pod, fmt.Errorf("cannot be merged into the worker's pod: %w", err)
	}
	if err := checkIntact(&pod.Spec, &merged); err != nil {
		return pod, err
	}
	pod.Spec = merged
	return pod, nil
}

// checkIntact also moves the worker back to the front, where kubectl looks for it.
func checkIntact(own, merged *corev1.PodSpec) error {
	at := slices.IndexFunc(merged.Containers, func(c corev1.Container) bool { return c.Name == Container })
	if at < 0 {
		return errors.New("removes the worker's container; leave containers out")
	}
	was, is := own.Containers[0], merged.Containers[at]
	merged.Containers = slices.Insert(slices.Delete(merged.Containers, at, at+1), 0, is)
	for _, c := range slices.Concat(merged.Containers[1:], merged.InitContainers) {
		if c.Image == "" {
			return fmt.Errorf("adds the container %q with no image; give it one or, to change the worker's, name it %q", c.Name, Container)
		}
	}

	same, leave := equality.Semantic.DeepEqual, "leave that out"
	for _, rule := range []struct {
		holds     bool
		what, fix string
	}{
		{was.Image == is.Image, "the worker's image", "set spec.image"},
		{same(was.Resources, is.Resources), "the worker's resources", "set spec.resources or spec.size"},
		{same(was.Command, is.Command) && same(was.Args, is.Args), "the worker's command", leave},
		{same(was.Ports, is.Ports), "the worker's ports, which follow the flow's listeners", "see spec.inbound"},
		{was.TerminationMessagePolicy == is.TerminationMessagePolicy, "the terminationMessagePolicy, which keeps the log out of the status", leave},
		{is.ReadinessProbe != nil && same(was.ReadinessProbe.ProbeHandler, is.ReadinessProbe.ProbeHandler), "what the readinessProbe asks", leave},
		{keeps(was.Env, is.Env), "a variable that the operator sets", "choose another name; TZ is spec.timeZone"},
		{keeps(was.VolumeMounts, is.VolumeMounts), "one of the worker's own mounts", "choose another mountPath"},
		{keeps(own.Volumes, merged.Volumes), "one of the worker's own volumes", "choose another name"},
		{!slices.ContainsFunc(merged.Volumes, func(v corev1.Volume) bool { return v.Name == dataVolume }), "the worker's data volume", "see spec.storage"},
		{same(own.AutomountServiceAccountToken, merged.AutomountServiceAccountToken), "the token with which workers elect their primary", leave},
		{merged.ServiceAccountName != "" && merged.DeprecatedServiceAccount == "", "the account", "name one in serviceAccountName"},
		{merged.Hostname+merged.Subdomain == "", "the name by which workers find each other", leave},
	} {
		if !rule.holds {
			return fmt.Errorf("changes %s; %s", rule.what, rule.fix)
		}
	}
	for _, mount := range is.VolumeMounts {
		if own := ownDir(mount.MountPath); own != "" && !keeps([]corev1.VolumeMount{mount}, was.VolumeMounts) {
			return fmt.Errorf("mounts %q over %s, which the worker uses itself; choose another mountPath", mount.Name, own)
		}
	}
	return nil
}

// keeps reports whether all of was is in is, unchanged.
func keeps[T any](was, is []T) bool {
	return !slices.ContainsFunc(was, func(w T) bool {
		return !slices.ContainsFunc(is, func(i T) bool { return equality.Semantic.DeepEqual(w, i) })
	})
}
