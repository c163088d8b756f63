// Package workload builds the Kubernetes objects that run a flow. Every builder
// is a pure function of the flow's identity and a [Revision], never of its
// current spec, so an earlier revision can be rebuilt after its inputs are gone.
package workload

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/internal/version"
	"millrace.dev/millrace/runtime/flow"
)

// The labels of a flow's objects.
const (
	// FlowLabel holds the flow's name, on every object.
	FlowLabel = "millrace.dev/flow"
	// RevisionLabel holds the revision's name, on pods and on the revision itself.
	RevisionLabel = "millrace.dev/revision"

	managedByLabel = "app.kubernetes.io/managed-by"
	managedBy      = "millrace"
)

// Defaults are what the operator was installed with.
type Defaults struct {
	// PythonImage replaces Image for a flow that has a Python processor.
	Image, PythonImage string
	PullPolicy         corev1.PullPolicy
	PullSecrets        []string
}

// Operator identifies this operator's version and settings.
func (d Defaults) Operator() string { return Hash([]any{version.Version, d}) }

// A Spec is everything besides the plan that shapes a worker. It is stored with
// the plan, so that a bad image or volume is rolled back as a bad property is.
type Spec struct {
	Image       string                      `json:"image"`
	PullPolicy  corev1.PullPolicy           `json:"pullPolicy,omitempty"`
	PullSecrets []string                    `json:"pullSecrets,omitempty"`
	TimeZone    string                      `json:"timeZone"`
	Resources   corev1.ResourceRequirements `json:"resources,omitzero"`
	Storage     v1alpha1.Storage            `json:"storage,omitzero"`
	Volumes     []v1alpha1.Volume           `json:"volumes,omitempty"`
	Ports       []flow.Port                 `json:"ports,omitempty"`
	PodTemplate v1alpha1.PodTemplate        `json:"podTemplate,omitzero"`
	InboundTLS  *v1alpha1.InboundTLS        `json:"inboundTLS,omitempty"`
	// Operator is the [Defaults.Operator] that made the revision. It alone does not count towards the name.
	Operator string `json:"operator,omitempty"`
	// Trust mounts the store of the Default SSL Context Service.
	Trust bool `json:"trust,omitempty"`
	// SingleWorker marks a plan that would be wrong on more than one worker.
	SingleWorker bool `json:"singleWorker,omitempty"`
	// Connections holds the ids of the plan's connections, sorted, to tell what an update removes.
	Connections []string `json:"connections,omitempty"`
}

// A Revision is a named, unchanging plan and the workers' shape.
type Revision struct {
	// Name is also the name of the revision's ConfigMap and Secret.
	Name string
	Spec
}

// NewSpec returns the shape of the workers that run plan for def.
func NewSpec(def *v1alpha1.FlowDefinition, plan *flow.Plan, defaults Defaults) Spec {
	operator := defaults.Operator()
	if plan.UsesPython() {
		defaults.Image = cmp.Or(defaults.PythonImage, defaults.Image)
	}
	spec := Spec{
		Operator:     operator,
		Image:        cmp.Or(def.Spec.Image, defaults.Image),
		PullPolicy:   defaults.PullPolicy,
		PullSecrets:  defaults.PullSecrets,
		TimeZone:     cmp.Or(def.Spec.TimeZone, "UTC"),
		Resources:    resources(&def.Spec),
		Storage:      def.Spec.Storage,
		Volumes:      def.Spec.Volumes,
		Ports:        plan.Ports,
		Trust:        plan.Uses(flow.DefaultSSL),
		SingleWorker: plan.SingleWorker,
		Connections:  connections(plan),
	}
	if def.Spec.PodTemplate != nil {
		spec.PodTemplate = *def.Spec.PodTemplate
	}
	if def.Spec.Inbound != nil {
		spec.InboundTLS = def.Spec.Inbound.TLS
	}
	return spec
}

func connections(plan *flow.Plan) (ids []string) {
	for _, c := range plan.Connections {
		ids = append(ids, c.ID)
	}
	slices.Sort(ids)
	return ids
}

// Replicas returns how many workers of def may run the revision.
func Replicas(def *v1alpha1.FlowDefinition, spec Spec) int32 {
	switch {
	case def.Spec.Suspend:
		return 0
	case spec.SingleWorker:
		return min(replicas(def), 1)
	}
	return replicas(def)
}

func replicas(def *v1alpha1.FlowDefinition) int32 {
	if def.Spec.Autoscaling != nil && def.Status.Autoscaling != nil {
		return def.Status.Autoscaling.Replicas
	}
	if def.Spec.Replicas == nil {
		return 1
	}
	return *def.Spec.Replicas
}

// Selector returns the labels that pick out a flow's objects.
func Selector(def *v1alpha1.FlowDefinition) map[string]string {
	return map[string]string{FlowLabel: def.Name}
}

// WorkerName returns the name of one of a flow's pods.
func WorkerName(def *v1alpha1.FlowDefinition, ordinal int32) string {
	return fmt.Sprintf("%s-%d", def.Name, ordinal)
}

// Owner returns the reference by which a flow owns its objects.
func Owner(def *v1alpha1.FlowDefinition) metav1.OwnerReference {
	return *metav1.NewControllerRef(def, v1alpha1.GroupVersion.WithKind(v1alpha1.KindFlowDefinition))
}

// BelongsTo reports whether obj was made for def or for an earlier flow of the
// same name, as after a restore from backup or a delete with --cascade=orphan.
func BelongsTo(obj metav1.Object, def *v1alpha1.FlowDefinition) bool {
	if owner := metav1.GetControllerOf(obj); owner != nil {
		want := Owner(def)
		return owner.APIVersion == want.APIVersion && owner.Kind == want.Kind && owner.Name == want.Name
	}
	return obj.GetLabels()[FlowLabel] == def.Name && obj.GetLabels()[managedByLabel] == managedBy
}

// Hash returns a short digest of an API object, or of a part of one. It has no
// key, so v must hold nothing sensitive.
func Hash(v any) string {
	sum := sha256.Sum256(marshal(v))
	return hex.EncodeToString(sum[:8])
}

func marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("workload: %T is not an API type: %v", v, err))
	}
	return data
}

func labels(def *v1alpha1.FlowDefinition) map[string]string {
	return map[string]string{
		FlowLabel:                    def.Name,
		managedByLabel:               managedBy,
		"app.kubernetes.io/name":     "millrace-worker",
		"app.kubernetes.io/instance": def.Name,
	}
}

func childMeta(def *v1alpha1.FlowDefinition, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:            name,
		Namespace:       def.Namespace,
		Labels:          labels(def),
		OwnerReferences: []metav1.OwnerReference{Owner(def)},
	}
}
