package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MaxFlowName is the longest name of a FlowDefinition: the StatefulSet takes
// it, and adds 11 characters to make a label.
const MaxFlowName = 52

// FlowDefinition is a flow, from a NiFi file or written in YAML, and the workers that run it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=flow;flows,categories=millrace
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Workers",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Queued",type=integer,JSONPath=`.status.activity.queuedFlowFiles`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.revision`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Problem",type=string,JSONPath=`.status.activity.problem`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 52 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",message="the name also names a Service and a StatefulSet: use at most 52 lower-case letters, digits and hyphens, starting with a letter"
type FlowDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec FlowDefinitionSpec `json:"spec"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status FlowDefinitionStatus `json:"status,omitzero"`
}

// FlowDefinitionSpec says what a flow does and what it runs on.
// +kubebuilder:validation:XValidation:rule="has(self.source) || has(self.processors) && size(self.processors) > 0",message="a flow needs a source or processors"
type FlowDefinitionSpec struct {
	// Source is a NiFi file, unchanged.
	// +optional
	Source *Source `json:"source,omitempty"`

	// ParametersFrom takes parameters from whole ConfigMaps and Secrets. Keys match
	// ignoring case and punctuation, so BATCH_SIZE sets "Batch Size". Later entries
	// win over earlier ones, and all win over the NiFi file.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	ParametersFrom []ParameterSource `json:"parametersFrom,omitempty"`

	// Parameters gives the values of #{parameters}, and wins over parametersFrom.
	// +optional
	Parameters map[string]string `json:"parameters,omitempty"`

	// ParameterRefs takes single parameters from Secrets and ConfigMaps, and wins over parameters.
	// +optional
	ParameterRefs map[string]ValueRef `json:"parameterRefs,omitempty"`

	// OptionalParameters may be left without a value, as in NiFi. A property that
	// holds only such parameters is then unset.
	// +listType=atomic
	// +optional
	OptionalParameters []string `json:"optionalParameters,omitempty"`

	// Processors overrides each processor of the source that a key names, by
	// name, Group/Name path or id. Any other key adds a processor.
	// +kubebuilder:validation:MaxProperties=10000
	// +optional
	Processors map[string]Processor `json:"processors,omitempty"`

	// Services overrides and adds controller services, as processors does.
	// +optional
	Services map[string]Service `json:"services,omitempty"`

	// Connections overrides and adds connections, as processors does. The key of
	// an added connection identifies its queue.
	// +optional
	Connections map[string]Connection `json:"connections,omitempty"`

	// KPIs are bounds on the flow's metrics, by name. One that is breached shows in the
	// KPIsMet condition and in events, and as an alert where there is a Prometheus operator.
	// +kubebuilder:validation:MaxProperties=200
	// +optional
	KPIs map[string]KPI `json:"kpis,omitempty"`

	// Provenance is recorded unless this disables it.
	// +optional
	Provenance Provenance `json:"provenance,omitzero"`

	// TimeZone is the IANA zone of schedules and dates, such as Europe/Berlin. The default is UTC.
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// Replicas is the number of workers, unless autoscaling is set.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Autoscaling sets the number of workers by their load, in place of replicas.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// Suspend drains and stops the workers, and keeps their volumes.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// UpdateStrategy says what becomes of a worker's queued FlowFiles when a new
	// revision replaces it. Roll, the default, keeps them for the new revision, and
	// drains first only for a connection that is being removed. Drain lets the old
	// revision finish them first. Drop discards them.
	// +optional
	UpdateStrategy UpdateStrategy `json:"updateStrategy,omitempty"`

	// DrainTimeoutSeconds is how long a worker may take to drain or hand off its
	// queues. What is left then stays on its volume. The default is 120.
	// +kubebuilder:validation:Minimum=0
	// +optional
	DrainTimeoutSeconds *int32 `json:"drainTimeoutSeconds,omitempty"`

	// Size presets the CPU and the memory of each worker, whichever resources does not mention.
	// +optional
	Size Size `json:"size,omitempty"`

	// Resources are the requests and limits of each worker.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// Storage is each worker's volume for queues, content and state.
	// +optional
	Storage Storage `json:"storage,omitzero"`

	// Volumes are mounted in each worker, for the files that processors read and write.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.mountPath == b.mountPath))",message="each volume needs its own mountPath"
	// +listType=map
	// +listMapKey=name
	// +optional
	Volumes []Volume `json:"volumes,omitempty"`

	// Image replaces the worker image that the operator was installed with.
	// +optional
	Image string `json:"image,omitempty"`

	// PodTemplate adds to the workers' pods: scheduling, metadata, variables, sidecars and so on.
	// +optional
	PodTemplate *PodTemplate `json:"podTemplate,omitempty"`

	// Inbound says how clients reach the flow's listeners. The default is a ClusterIP Service.
	// +optional
	Inbound *Inbound `json:"inbound,omitempty"`
}

// MaxWorkers returns the most workers that the spec may ask for.
func (s *FlowDefinitionSpec) MaxWorkers() int32 {
	if s.Autoscaling != nil {
		return s.Autoscaling.MaxReplicas
	}
	if s.Replicas == nil {
		return 1
	}
	return *s.Replicas
}

// UpdateStrategy is a way to treat the queues in an update.
// +kubebuilder:validation:Enum=Roll;Drain;Drop
type UpdateStrategy string

// The update strategies.
const (
	UpdateRoll  UpdateStrategy = "Roll"
	UpdateDrain UpdateStrategy = "Drain"
	UpdateDrop  UpdateStrategy = "Drop"
)

// Source locates a NiFi file: a flow definition, a Registry snapshot, a whole
// instance's flow.json or a 1.x template, plain or gzipped.
type Source struct {
	// ConfigMapKeyRef is the entry of a ConfigMap's data or binaryData that holds the file.
	ConfigMapKeyRef KeyRef `json:"configMapKeyRef"`

	// ProcessGroup runs just one group of the file, given by name, path or id.
	// +optional
	ProcessGroup string `json:"processGroup,omitempty"`
}

// KeyRef names an entry of a ConfigMap.
type KeyRef struct {
	// Name is the ConfigMap's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Key is the entry's key.
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`
}

// ParameterSource is a ConfigMap or a Secret whose entries are parameters.
// +kubebuilder:validation:XValidation:rule="has(self.configMapRef) != has(self.secretRef)",message="set exactly one of configMapRef and secretRef"
type ParameterSource struct {
	// ConfigMapRef names a ConfigMap.
	// +optional
	ConfigMapRef *ObjectRef `json:"configMapRef,omitempty"`

	// SecretRef names a Secret, whose values are never shown.
	// +optional
	SecretRef *ObjectRef `json:"secretRef,omitempty"`
}

// ObjectRef names an object in the same namespace.
type ObjectRef struct {
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Optional lets the flow run while the object does not exist.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// Storage describes a persistent volume that each worker has to itself.
type Storage struct {
	// Size is the capacity to request. It can grow if the storage class allows, and cannot shrink.
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`

	// StorageClassName replaces the cluster's default class for volumes that are yet to be made.
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`
}

// Volume is a directory of each worker. Only a claim or a persistentVolumeClaim outlasts the pod.
// +kubebuilder:validation:XValidation:rule="[has(self.claim), has(self.persistentVolumeClaim), has(self.configMap), has(self.secret), has(self.emptyDir)].exists_one(set, set)",message="set exactly one of claim, persistentVolumeClaim, configMap, secret and emptyDir"
type Volume struct {
	// Name identifies the volume within the flow.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9]*)?[a-z0-9]$`
	Name string `json:"name"`

	// MountPath is the absolute path at which the volume appears.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^/[^:]+$`
	MountPath string `json:"mountPath"`

	// ReadOnly mounts the volume without write access.
	// +optional
	ReadOnly bool `json:"readOnly,omitempty"`

	// Claim gives each worker a persistent volume of its own.
	// +optional
	Claim *Storage `json:"claim,omitempty"`

	// PersistentVolumeClaim mounts an existing claim, which the workers share.
	// +optional
	PersistentVolumeClaim *corev1.PersistentVolumeClaimVolumeSource `json:"persistentVolumeClaim,omitempty"`

	// ConfigMap mounts a ConfigMap's entries as files.
	// +optional
	ConfigMap *corev1.ConfigMapVolumeSource `json:"configMap,omitempty"`

	// Secret mounts a Secret's entries as files.
	// +optional
	Secret *corev1.SecretVolumeSource `json:"secret,omitempty"`

	// EmptyDir is scratch space, which vanishes with the pod.
	// +optional
	EmptyDir *corev1.EmptyDirVolumeSource `json:"emptyDir,omitempty"`
}

// FlowDefinitionStatus reports on a flow and its workers.
type FlowDefinitionStatus struct {
	Status `json:",inline"`

	// Replicas is the number of workers that exist.
	// +optional
	Replicas int32 `json:"replicas"`

	// ReadyReplicas is the number of workers that are running the flow.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// Autoscaling is present while the spec asks for it.
	// +optional
	Autoscaling *AutoscalingStatus `json:"autoscaling,omitempty"`

	// Activity is what the running workers report.
	// +optional
	Activity Activity `json:"activity,omitzero"`

	// Selector is the label selector of the workers' pods.
	// +optional
	Selector string `json:"selector,omitempty"`

	// Revision identifies the compiled flow that the workers are meant to run.
	// +optional
	Revision string `json:"revision,omitempty"`

	// LastGoodRevision is the latest revision that the workers started successfully.
	// +optional
	LastGoodRevision string `json:"lastGoodRevision,omitempty"`

	// ControllerServices names the ControllerServices that the flow uses.
	// +listType=atomic
	// +optional
	ControllerServices []string `json:"controllerServices,omitempty"`
}

// FlowDefinitionList is a list of FlowDefinitions.
// +kubebuilder:object:root=true
type FlowDefinitionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []FlowDefinition `json:"items"`
}
