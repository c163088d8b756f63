package v1alpha1

// ValueRef takes a value from a key of a Secret or ConfigMap.
type ValueRef struct {
	// Kind is Secret or ConfigMap. A value from a Secret is never shown.
	// +kubebuilder:validation:Enum=Secret;ConfigMap
	Kind string `json:"kind"`

	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Key is the entry of the object's data.
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`

	// AsFile mounts the entry as a file, and gives its path in place of its content.
	// +optional
	AsFile bool `json:"asFile,omitempty"`
}

// PropertySet sets the properties of a processor or service. A key is a
// property's name or display name in NiFi 1.x or 2.x.
type PropertySet struct {
	// Properties holds values, which may refer to #{parameters}. "" is a value;
	// to remove one, use unset.
	// +optional
	Properties map[string]string `json:"properties,omitempty"`

	// PropertyRefs takes values from Secrets and ConfigMaps, and wins over properties.
	// +optional
	PropertyRefs map[string]ValueRef `json:"propertyRefs,omitempty"`

	// Unset returns properties that the NiFi file or a ProcessorConfig sets to their defaults.
	// +listType=atomic
	// +optional
	Unset []string `json:"unset,omitempty"`
}

// Scope says what a component's expressions and parameters refer to, where NiFi
// would take that from its process group.
type Scope struct {
	// ParameterContext makes a parameter named Context/Name win over the one named Name.
	// +optional
	ParameterContext string `json:"parameterContext,omitempty"`

	// Variables adds NiFi 1.x variables, which expressions read as ${name}.
	// +optional
	Variables map[string]string `json:"variables,omitempty"`
}

// ProcessorSettings is what both a ProcessorConfig and a flow can say about a processor.
type ProcessorSettings struct {
	// Type is NiFi's short or full class name, such as InvokeHTTP. Changing the
	// type of a processor in the NiFi file drops the properties that it has there.
	// In a flow it may also be Funnel, InputPort or OutputPort.
	// +optional
	Type string `json:"type,omitempty"`

	// Python supplies the code of the class that type names.
	// +optional
	Python *Python `json:"python,omitempty"`

	// Custom says that the type is one of a custom worker's own, so that the
	// operator leaves it for the worker to check.
	// +optional
	Custom bool `json:"custom,omitempty"`

	PropertySet `json:",inline"`

	// Annotation is NiFi's annotationData, which holds UpdateAttribute's advanced rules.
	// +optional
	Annotation *string `json:"annotation,omitempty"`

	// AutoTerminate adds relationships whose FlowFiles are dropped.
	// +listType=atomic
	// +optional
	AutoTerminate []string `json:"autoTerminate,omitempty"`

	// Scheduling says when the processor runs.
	// +optional
	Scheduling Scheduling `json:"scheduling,omitzero"`

	// Retry tries a FlowFile again before it goes to some relationships.
	// +optional
	Retry *Retry `json:"retry,omitempty"`
}

// Processor overrides a processor of the NiFi file, or adds one. Its settings
// layer as the file, then the ProcessorConfig, then the fields here.
type Processor struct {
	// ConfigRef names a ProcessorConfig.
	// +optional
	ConfigRef string `json:"configRef,omitempty"`

	ProcessorSettings `json:",inline"`
	Scope             `json:",inline"`

	// Disabled keeps the processor from running. Its input waits in the queue.
	// +optional
	Disabled *bool `json:"disabled,omitempty"`
}

// Scheduling says when a processor runs. Times are written as in NiFi: "30 sec".
// +kubebuilder:validation:XValidation:rule="!(has(self.period) && has(self.cron))",message="set period or cron, not both"
type Scheduling struct {
	// Period is the rest between runs.
	// +optional
	Period string `json:"period,omitempty"`

	// Cron is a Quartz expression, which starts with seconds: "0 0 6 * * ?".
	// +optional
	Cron string `json:"cron,omitempty"`

	// Concurrency is the number of tasks at a time on each worker.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Concurrency *int32 `json:"concurrency,omitempty"`

	// PrimaryOnly runs the processor on one worker. Setting it to false says
	// that a source is meant to run on every worker.
	// +optional
	PrimaryOnly *bool `json:"primaryOnly,omitempty"`

	// Penalty is how long a penalized FlowFile waits.
	// +optional
	Penalty string `json:"penalty,omitempty"`

	// Yield is how long the processor rests when it cannot make progress.
	// +optional
	Yield string `json:"yield,omitempty"`
}

// Retry puts a FlowFile back, with a wait that doubles each time.
type Retry struct {
	// Relationships are those that cause a retry.
	// +listType=atomic
	// +optional
	Relationships []string `json:"relationships,omitempty"`

	// Count is the number of retries, after which the FlowFile goes to the relationship.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Count *int32 `json:"count,omitempty"`

	// Backoff says what waits: the FlowFile (Penalize) or the whole processor (Yield).
	// +kubebuilder:validation:Enum=Penalize;Yield
	// +optional
	Backoff string `json:"backoff,omitempty"`

	// MaxBackoff is the longest wait, such as "10 mins".
	// +optional
	MaxBackoff string `json:"maxBackoff,omitempty"`
}

// Service overrides a controller service of the NiFi file, or adds one that is
// private to the flow.
type Service struct {
	// Type is NiFi's short or full class name, such as CSVReader.
	// +optional
	Type string `json:"type,omitempty"`

	// Custom says that the type is one of a custom worker's own, so that the
	// operator leaves it for the worker to check.
	// +optional
	Custom bool `json:"custom,omitempty"`

	PropertySet `json:",inline"`
	Scope       `json:",inline"`
}

// Connection overrides a connection of the NiFi file, or adds one.
type Connection struct {
	// From is the name, Group/Name path or id of the sender.
	// +optional
	From string `json:"from,omitempty"`

	// Relationships are those of the sender that the connection carries.
	// +listType=atomic
	// +optional
	Relationships []string `json:"relationships,omitempty"`

	// To is the name, Group/Name path or id of the receiver.
	// +optional
	To string `json:"to,omitempty"`

	// Disabled removes a connection of the NiFi file.
	// +optional
	Disabled bool `json:"disabled,omitempty"`

	// MaxCount is the number of queued FlowFiles at which the sender pauses. 0 is no limit.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxCount *int64 `json:"maxCount,omitempty"`

	// MaxSize is the queued content at which the sender pauses, such as "1 GB". "0 B" is no limit.
	// +optional
	MaxSize string `json:"maxSize,omitempty"`

	// Expiration drops FlowFiles older than this, such as "1 hour". "0 sec" is never.
	// +optional
	Expiration string `json:"expiration,omitempty"`

	// Prioritizers order the queue. They are NiFi's, by short or full class name.
	// +listType=atomic
	// +optional
	Prioritizers []string `json:"prioritizers,omitempty"`

	// LoadBalance says which worker each FlowFile goes to.
	// +kubebuilder:validation:Enum=None;RoundRobin;PartitionByAttribute;SingleNode
	// +optional
	LoadBalance string `json:"loadBalance,omitempty"`

	// PartitionAttribute is the attribute that PartitionByAttribute goes by.
	// +optional
	PartitionAttribute string `json:"partitionAttribute,omitempty"`
}
