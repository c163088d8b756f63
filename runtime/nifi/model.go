// Package nifi reads the files in which Apache NiFi saves a flow: flow
// definitions, Registry snapshots, the flow.json of a whole instance, and XML
// templates.
//
// [Read] turns any of them into one model, a tree of process groups. The model
// keeps the file's own identifiers, names and text, and judges nothing: what a
// flow means, and whether it is valid, is for package flow to say. Its JSON
// names are those of a flow definition.
package nifi

import "encoding/json"

// A Flow is the content of one file.
type Flow struct {
	Root *Group
	// Contexts holds the parameter contexts by name.
	Contexts map[string]*ParameterContext
	// External names the services that the flow uses and the file leaves out,
	// by identifier.
	External map[string]string
	// Encrypted reports that the file holds ciphertext, of which the model has none.
	Encrypted bool
}

// An Element is anything on NiFi's canvas.
type Element struct {
	// ID is the same in every export of a flow. It may repeat within one.
	ID string `json:"identifier" xml:"id"`
	// InstanceID is the element's identifier on the NiFi that saved it.
	InstanceID string    `json:"instanceIdentifier" xml:"-"`
	Name       string    `json:"name" xml:"name"`
	Position   *Position `json:"position" xml:"position"`
}

// A Position is a place on the canvas, within a group.
type Position struct {
	X float64 `json:"x" xml:"x"`
	Y float64 `json:"y" xml:"y"`
}

// A Group is a process group.
type Group struct {
	Element
	Processors   []Processor  `json:"processors"`
	Services     []Component  `json:"controllerServices"`
	Connections  []Connection `json:"connections"`
	InputPorts   []Port       `json:"inputPorts"`
	OutputPorts  []Port       `json:"outputPorts"`
	Funnels      []Element    `json:"funnels"`
	RemoteGroups []Element    `json:"remoteProcessGroups"`
	Groups       []Group      `json:"processGroups"`

	// External is where some versions of NiFi put a part of [Flow.External].
	External map[string]Element `json:"externalControllerServiceReferences"`

	ParameterContext string `json:"parameterContextName"`
	// Variables are those of NiFi 1.x. The groups inside see them too.
	Variables Values `json:"variables"`

	FlowFileConcurrency string `json:"flowFileConcurrency"`
	OutboundPolicy      string `json:"flowFileOutboundPolicy"`
	ExecutionEngine     string `json:"executionEngine"`
	// Versioned is not nil for a group that is under version control by itself.
	Versioned *struct{} `json:"versionedFlowCoordinates"`
}

// ContentsOmitted reports whether the file only points at the group's contents,
// which are in a registry.
func (g *Group) ContentsOmitted() bool {
	return g.Versioned != nil && len(g.Processors)+len(g.InputPorts)+len(g.OutputPorts)+len(g.Groups) == 0
}

// Values maps keys to text. A key that the file gives as null is absent.
type Values map[string]string

// A Component is a controller service, or what a processor shares with one.
type Component struct {
	Element
	Type   string `json:"type"`
	Bundle Bundle `json:"bundle"`
	// Properties are as written: parameter references are still in them.
	Properties  Values                `json:"properties"`
	Descriptors map[string]Descriptor `json:"propertyDescriptors"`
	Annotation  string                `json:"annotationData"`
	// Stripped lists, sorted, the sensitive properties that had a value in NiFi
	// and have no usable one in the file.
	Stripped []string `json:"-"`
}

// A Bundle is the NAR that a component came from.
type Bundle struct {
	Artifact string `json:"artifact" xml:"artifact"`
	Version  string `json:"version" xml:"version"`
}

// PythonBundle is the artifact of every Python processor.
const PythonBundle = "python-extensions"

// A Descriptor is what the NiFi that saved a file knew about a property.
type Descriptor struct {
	DisplayName string `json:"displayName" xml:"displayName"`
	Sensitive   bool   `json:"sensitive" xml:"sensitive"`
	// Dynamic is nil in files that do not say.
	Dynamic *bool `json:"dynamic" xml:"dynamic"`
}

// Declared reports whether the file shows key to be one of the type's own
// properties, rather than one that the user named.
func (c *Component) Declared(key string) bool {
	d := c.Descriptors[key]
	if d.Dynamic != nil {
		return !*d.Dynamic
	}
	return d.DisplayName != "" && d.DisplayName != key
}

// A Processor is a processor with its scheduling. What the file leaves out is "".
type Processor struct {
	Component
	State string `json:"scheduledState"`

	Strategy string `json:"schedulingStrategy"`
	// Period is a time period or, under the strategy CRON_DRIVEN, a CRON
	// expression. See [Processor.QuartzCron].
	Period        string      `json:"schedulingPeriod"`
	Concurrency   json.Number `json:"concurrentlySchedulableTaskCount,omitempty"`
	ExecutionNode string      `json:"executionNode"`
	Penalty       string      `json:"penaltyDuration"`
	Yield         string      `json:"yieldDuration"`

	AutoTerminated []string    `json:"autoTerminatedRelationships"`
	Retried        []string    `json:"retriedRelationships"`
	RetryCount     json.Number `json:"retryCount,omitempty"`
	Backoff        string      `json:"backoffMechanism"`
	MaxBackoff     string      `json:"maxBackoffPeriod"`
}

// Disabled is the State of a processor or port that was switched off. Any other
// state only tells whether it happened to be running.
const Disabled = "DISABLED"

// A Port leads into or out of a group.
type Port struct {
	Element
	State string `json:"scheduledState" xml:"state"`
}

// A Connection is a queue. What the file leaves out is "".
type Connection struct {
	Element
	From          Endpoint `json:"source" xml:"source"`
	To            Endpoint `json:"destination" xml:"destination"`
	Relationships []string `json:"selectedRelationships" xml:"selectedRelationships"`

	MaxCount           json.Number `json:"backPressureObjectThreshold,omitempty" xml:"backPressureObjectThreshold"`
	MaxSize            string      `json:"backPressureDataSizeThreshold" xml:"backPressureDataSizeThreshold"`
	Expiration         string      `json:"flowFileExpiration" xml:"flowFileExpiration"`
	Prioritizers       []string    `json:"prioritizers" xml:"prioritizers"`
	LoadBalance        string      `json:"loadBalanceStrategy" xml:"loadBalanceStrategy"`
	PartitionAttribute string      `json:"partitioningAttribute" xml:"loadBalancePartitionAttribute"`
}

// An Endpoint is one end of a connection: an element of the connection's own
// group, or a port of a group or remote group directly inside that.
type Endpoint struct {
	ID         string `json:"id" xml:"id"`
	InstanceID string `json:"instanceIdentifier" xml:"-"`
	GroupID    string `json:"groupId" xml:"groupId"`
	Name       string `json:"name" xml:"name"`
}

// A ParameterContext is a named set of parameters.
type ParameterContext struct {
	Name       string      `json:"name"`
	Parameters []Parameter `json:"parameters"`
	// Inherited names the contexts that supply what this one lacks, earlier ones first.
	Inherited []string `json:"inheritedParameterContexts"`
}

// A Parameter is one entry of a context.
type Parameter struct {
	Name string `json:"name"`
	// Value is nil for a parameter that has none, or whose value was stripped.
	Value     *string `json:"value"`
	Sensitive bool    `json:"sensitive"`
	// Provided marks one that NiFi fetched from a parameter provider.
	Provided bool `json:"provided"`
}
