package workload

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/revision"
)

const (
	specKey = "workload.json"
	saltKey = "salt"
)

// SaltSecret holds the random key of a flow's revision names. A name has to
// change with the secrets in the revision, and must not help anyone guess them.
func SaltSecret(def *v1alpha1.FlowDefinition, salt []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: childMeta(def, def.Name+"-revision-salt"),
		Immutable:  new(true),
		Data:       map[string][]byte{saltKey: salt},
	}
}

// NewRevision names a plan and its workers' shape by their content. The pod
// template counts too, so an operator that builds pods differently replaces them.
func NewRevision(def *v1alpha1.FlowDefinition, spec Spec, content *revision.Revision, salt *corev1.Secret) Revision {
	shape := spec
	shape.Operator = ""
	key := slices.Concat(salt.Data[saltKey], marshal(shape), marshal(podTemplate(def, Revision{Spec: spec})))
	// With ten digits the longest flow name still gives a valid label value.
	return Revision{Name: def.Name + "-" + content.Digest(key)[:10], Spec: spec}
}

// RevisionConfigMap stores a revision's plan and shape.
func RevisionConfigMap(def *v1alpha1.FlowDefinition, rev Revision, content *revision.Revision) *corev1.ConfigMap {
	configMap := &corev1.ConfigMap{
		ObjectMeta: childMeta(def, rev.Name),
		Immutable:  new(true),
		Data:       map[string]string{specKey: string(marshal(rev.Spec))},
		BinaryData: content.Config,
	}
	configMap.Labels[RevisionLabel] = rev.Name
	return configMap
}

// RevisionSecret stores a revision's sensitive values and files.
func RevisionSecret(def *v1alpha1.FlowDefinition, rev Revision, content *revision.Revision) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: childMeta(def, rev.Name), Immutable: new(true), Data: content.Secret}
	secret.Labels[RevisionLabel] = rev.Name
	return secret
}

// ReadRevision reverses [RevisionConfigMap].
func ReadRevision(configMap *corev1.ConfigMap) (Revision, error) {
	rev := Revision{Name: configMap.Name}
	if err := json.Unmarshal([]byte(configMap.Data[specKey]), &rev.Spec); err != nil {
		return rev, fmt.Errorf("ConfigMap %s is not a revision: %w; delete it", configMap.Name, err)
	}
	return rev, nil
}
