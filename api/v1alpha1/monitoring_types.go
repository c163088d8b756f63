package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ConditionKPIsMet is present on a flow that has KPIs, and false while any is breached.
const ConditionKPIsMet = "KPIsMet"

// KPI is a bound on a metric of one group, processor or connection, or else of the whole flow.
// +kubebuilder:validation:XValidation:rule="has(self.above) || has(self.below)",message="set above, below or both"
// +kubebuilder:validation:XValidation:rule="[has(self.group), has(self.processor), has(self.connection)].filter(set, set).size() <= 1",message="set at most one of group, processor and connection"
type KPI struct {
	// Metric is what is measured. Those in and out, errors and processingTime are totals over the window.
	// +kubebuilder:validation:Enum=queuedFlowFiles;queuedBytes;oldestAge;queueFill;flowFilesIn;flowFilesOut;bytesIn;bytesOut;errors;processingTime;diskUsed
	Metric string `json:"metric"`

	// Group names a process group, by name, path or id.
	// +optional
	Group string `json:"group,omitempty"`

	// Processor names a processor, by name, path or id.
	// +optional
	Processor string `json:"processor,omitempty"`

	// Connection names a connection, by name, path or id.
	// +optional
	Connection string `json:"connection,omitempty"`

	// Above is the value that the metric must not exceed: a number, or a size, time or
	// share such as "1 GB", "5 min" or "80%".
	// +optional
	Above *intstr.IntOrString `json:"above,omitempty"`

	// Below is the value that the metric must not fall under.
	// +optional
	Below *intstr.IntOrString `json:"below,omitempty"`

	// For is how long the metric has to stay out of bounds, as in "2 min". The default is no time.
	// +optional
	For string `json:"for,omitempty"`

	// Window is the time over which a total is taken. The default is 5 min.
	// +optional
	Window string `json:"window,omitempty"`

	// Severity is the label of the Prometheus alert. The default is warning.
	// +kubebuilder:validation:Enum=info;warning;critical
	// +optional
	Severity string `json:"severity,omitempty"`
}

// Provenance bounds each worker's record of what happened to its FlowFiles.
type Provenance struct {
	// Disabled records nothing, and deletes what was recorded.
	// +optional
	Disabled bool `json:"disabled,omitempty"`

	// MaxSize is the room that it may take on the data volume. The default is 128Mi, or a twentieth of a smaller volume.
	// +optional
	MaxSize *resource.Quantity `json:"maxSize,omitempty"`

	// MaxAge is how long an event is kept. The default is 7 days.
	// +optional
	MaxAge string `json:"maxAge,omitempty"`
}

// Activity is what the workers report. It is kept coarse, so that it seldom changes.
type Activity struct {
	// QueuedFlowFiles is roughly how many FlowFiles are waiting, leaving out short queues that move at once.
	// +optional
	QueuedFlowFiles *int64 `json:"queuedFlowFiles,omitempty"`

	// Problem is the newest thing that is wrong with the running flow.
	// +optional
	Problem string `json:"problem,omitempty"`

	// BreachedKPIs names those that are out of bounds.
	// +listType=atomic
	// +optional
	BreachedKPIs []string `json:"breachedKPIs,omitempty"`
}
