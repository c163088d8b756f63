package flow

import (
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// A Plan is a compiled flow: flat, validated and ready for the engine. Its JSON
// form is stored in revisions, so fields are added, never changed. It holds
// sensitive values in the clear, marked as such.
type Plan struct {
	Name     string `json:"name"`
	TimeZone string `json:"timeZone,omitempty"`
	// Services come after the services that they refer to.
	Services    []Service    `json:"services,omitempty"`
	Nodes       []Node       `json:"nodes,omitempty"`
	Connections []Connection `json:"connections,omitempty"`
	// Groups come after their parents. The flow itself is not among them.
	Groups []Group `json:"groups,omitempty"`
	// Ports are those that the flow listens on, sorted.
	Ports []Port `json:"ports,omitempty"`
	// SingleWorker says that a source would bring the same data to every worker,
	// and that the spec does not say whether that is meant.
	SingleWorker bool       `json:"singleWorker,omitempty"`
	Provenance   Provenance `json:"provenance,omitzero"`
}

// Outline returns the plan with no settings or code, and so with nothing sensitive.
func (p *Plan) Outline() *Plan {
	bare := func(c Component) Component { return Component{ID: c.ID, Name: c.Name, Type: c.Type} }
	o := *p
	o.Services, o.Nodes = slices.Clone(o.Services), slices.Clone(o.Nodes)
	for i, s := range o.Services {
		o.Services[i].Component = bare(s.Component)
	}
	for i, n := range o.Nodes {
		o.Nodes[i].Component = bare(n.Component)
	}
	return &o
}

// Provenance bounds what each worker remembers of its FlowFiles. Zero is the default.
type Provenance struct {
	Disabled bool          `json:"disabled,omitempty"`
	MaxSize  int64         `json:"maxSize,omitempty"`
	MaxAge   time.Duration `json:"maxAge,omitempty"`
}

// A Component is what processors and services have in common.
type Component struct {
	// ID is unique within the plan, and stays the same as the flow is edited,
	// because queues and state are stored under it.
	ID string `json:"id"`
	// Name is the Group/Name path that the user knows it by.
	Name string `json:"name"`
	// Type is the class name of the definition that serves it.
	Type string `json:"type,omitempty"`
	// Settings are migrated. A reference to a service holds that service's ID.
	component.Settings
	// Python is the code of a Python processor.
	Python    *component.Python `json:"python,omitempty"`
	Unchecked *Unchecked        `json:"unchecked,omitempty"`
	// Definition, if set, serves the component in place of the registry's.
	Definition *component.Definition `json:"-"`
}

// A Service is a controller service of the flow.
type Service struct {
	Component
	// Shared is the name of the ControllerService that it comes from, if any.
	Shared string `json:"shared,omitempty"`
	// OnDemand marks one that no property refers to. It starts if looked up.
	OnDemand bool `json:"onDemand,omitempty"`
}

// Kind tells what a node is.
type Kind string

// The kinds of node. All but a processor pass FlowFiles from their incoming
// connections to each outgoing one, and leave them queued if there is none.
const (
	Processor  Kind = "processor"
	Funnel     Kind = "funnel"
	InputPort  Kind = "inputPort"
	OutputPort Kind = "outputPort"
)

// A Node is something that connections start and end at.
type Node struct {
	Component
	Kind Kind `json:"kind"`
	// Group is the ID of the group that holds it, or "".
	Group    string    `json:"group,omitempty"`
	Position *Position `json:"position,omitempty"`
	// Disabled nodes do not run, and need not be valid. Their input waits.
	Disabled bool     `json:"disabled,omitempty"`
	Schedule Schedule `json:"schedule,omitzero"`
	Retry    Retry    `json:"retry,omitzero"`
	// Terminated lists the unconnected relationships, whose FlowFiles are dropped.
	Terminated []string `json:"terminated,omitempty"`
}

// A Position is a place on NiFi's canvas, within a group.
type Position struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// A Schedule says when a processor runs. Defaults are already applied.
type Schedule struct {
	// Period is the rest between runs. Cron, if set, replaces it; see [ParseCron].
	Period      time.Duration `json:"period,omitempty"`
	Cron        string        `json:"cron,omitempty"`
	Concurrency int           `json:"concurrency,omitempty"`
	PrimaryOnly bool          `json:"primaryOnly,omitempty"`
	Penalty     time.Duration `json:"penalty,omitempty"`
	Yield       time.Duration `json:"yield,omitempty"`
}

// Retry puts an input back, up to Count times, when it or anything made from it
// goes to one of Relationships. The wait doubles each time, up to MaxBackoff.
type Retry struct {
	Relationships []string `json:"relationships,omitempty"`
	Count         int      `json:"count,omitempty"`
	// Yield rests the whole processor instead of penalizing the FlowFile.
	Yield      bool          `json:"yield,omitempty"`
	MaxBackoff time.Duration `json:"maxBackoff,omitempty"`
}

// A Connection is a queue between two nodes.
type Connection struct {
	// ID is unique and stable, as a component's is.
	ID string `json:"id"`
	// Name is never empty: it describes a connection that the user left unnamed.
	Name string `json:"name"`
	// From and To are node IDs.
	From string `json:"from"`
	To   string `json:"to"`
	// Relationships is empty unless From is a processor.
	Relationships []string `json:"relationships,omitempty"`
	// From is not triggered while the queue holds MaxCount FlowFiles or MaxBytes
	// of content. Zero is no limit.
	MaxCount int64 `json:"maxCount,omitempty"`
	MaxBytes int64 `json:"maxBytes,omitempty"`
	// Expiration drops FlowFiles older than this. Zero is never.
	Expiration         time.Duration `json:"expiration,omitempty"`
	Prioritizers       []Prioritizer `json:"prioritizers,omitempty"`
	LoadBalance        LoadBalance   `json:"loadBalance,omitempty"`
	PartitionAttribute string        `json:"partitionAttribute,omitempty"`
}

// A Prioritizer orders a queue. Ties go to the next one, then to arrival.
type Prioritizer string

// NiFi's prioritizers.
const (
	FirstInFirstOut   Prioritizer = "FirstInFirstOutPrioritizer"
	OldestFirst       Prioritizer = "OldestFlowFileFirstPrioritizer"
	NewestFirst       Prioritizer = "NewestFlowFileFirstPrioritizer"
	PriorityAttribute Prioritizer = "PriorityAttributePrioritizer"
)

// LoadBalance says which worker a connection's FlowFiles go to. "" keeps them local.
type LoadBalance string

// The load balancing strategies.
const (
	RoundRobin           LoadBalance = "RoundRobin"
	PartitionByAttribute LoadBalance = "PartitionByAttribute"
	SingleNode           LoadBalance = "SingleNode"
)

// A Group is a process group.
type Group struct {
	ID string `json:"id"`
	// Name is the group's path.
	Name     string    `json:"name"`
	Parent   string    `json:"parent,omitempty"`
	Position *Position `json:"position,omitempty"`
	// Concurrency limits what its input ports let in, on each worker. "" is no limit.
	Concurrency GroupConcurrency `json:"concurrency,omitempty"`
	// BatchOutput, with a limit, keeps its output ports shut until all that was let in has reached them.
	BatchOutput bool `json:"batchOutput,omitempty"`
}

// GroupConcurrency says how much a group takes in each time that it is empty.
type GroupConcurrency string

// NiFi's limits of FlowFile concurrency.
const (
	SingleFlowFile GroupConcurrency = "SINGLE_FLOWFILE_PER_NODE"
	SingleBatch    GroupConcurrency = "SINGLE_BATCH_PER_NODE"
)

// A Port is one that a component listens on.
type Port struct {
	Number   int                `json:"number"`
	Protocol component.Protocol `json:"protocol"`
}

// AdminPort is where a worker serves health and metrics, so no flow may listen on it.
const AdminPort = 9477

// PeerPort is where a worker serves its peers and the operator, so no flow may listen on it.
const PeerPort = 9478
