package workload

import (
	"fmt"
	"path"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
)

// Check returns what keeps def's workers from running a plan, which may be nil.
func Check(def *v1alpha1.FlowDefinition, plan *flow.Plan) (problems component.Problems) {
	var mistakes []string
	for _, v := range def.Spec.Volumes {
		if own := ownDir(v.MountPath); own != "" {
			mistakes = append(mistakes, fmt.Sprintf("volume %q overlaps %s, which the worker uses itself; choose another mountPath", v.Name, own))
		}
	}
	if template := def.Spec.PodTemplate; template != nil {
		mistakes = append(mistakes, checkMetadata(def, "podTemplate.metadata", template.Metadata)...)
		mistakes = append(mistakes, checkAnnotations("podTemplate.serviceAccountAnnotations", template.ServiceAccountAnnotations)...)
	}
	if def.Spec.PodTemplate != nil && plan != nil {
		if _, err := customize(ownPod(def, Revision{Spec: NewSpec(def, plan, Defaults{})}), *def.Spec.PodTemplate); err != nil {
			mistakes = append(mistakes, "podTemplate.spec "+err.Error())
		}
	}
	if in := def.Spec.Inbound; in != nil {
		mistakes = append(mistakes, checkMetadata(def, "inbound.service", in.Service.Metadata)...)
		if in.Ingress != nil {
			mistakes = append(mistakes, checkMetadata(def, "inbound.ingress", in.Ingress.Metadata)...)
		}
	}
	slices.Sort(mistakes) // maps have no order, and a status must not change by itself
	for _, message := range mistakes {
		problems = append(problems, component.Problem{Severity: component.Error, Code: component.Invalid, Message: message})
	}
	return problems
}

// ownDir returns the worker's own directory that a mount would hide or intrude on, or "".
func ownDir(mount string) string {
	mount = path.Clean(mount)
	for _, own := range []string{revision.ConfigDir, revision.SecretDir, revision.TrustDir, revision.InboundDir, revision.DataDir, cluster.CertificateDir} {
		if strings.HasPrefix(mount+"/", own+"/") || mount == "/" {
			return own
		}
	}
	return ""
}

func checkMetadata(def *v1alpha1.FlowDefinition, at string, metadata v1alpha1.Metadata) []string {
	mistakes := checkAnnotations(at+".annotations", metadata.Annotations)
	for _, err := range metavalidation.ValidateLabels(metadata.Labels, field.NewPath(at, "labels")) {
		mistakes = append(mistakes, err.Error())
	}
	return append(mistakes, checkKeys(at+".labels", metadata.Labels, labels(def))...)
}

func checkAnnotations(at string, annotations map[string]string) (mistakes []string) {
	for _, err := range apivalidation.ValidateAnnotations(annotations, field.NewPath(at)) {
		mistakes = append(mistakes, err.Error())
	}
	return append(mistakes, checkKeys(at, annotations, nil)...)
}

func checkKeys(at string, given, own map[string]string) (mistakes []string) {
	for key := range given {
		if own[key] != "" || strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") {
			mistakes = append(mistakes, fmt.Sprintf("%s has %q, which is the operator's to set; remove it", at, key))
		}
	}
	return mistakes
}
