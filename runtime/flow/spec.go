package flow

import "millrace.dev/millrace/runtime/component"

// A Spec is everything that decides what a flow does, with every reference to
// another object already followed. The operator and the CLI both build one.
type Spec struct {
	// Name is the FlowDefinition's name, or the NiFi file's.
	Name string
	// Source is a NiFi file as the user saved it, or nil.
	Source []byte
	// Group selects one process group of Source by name, path or id. "" is all.
	Group string

	// Environment holds the entries of parametersFrom, later ones winning. They
	// match parameter names ignoring case and punctuation, and win over Source.
	Environment []component.Properties
	// Parameters match by exact name, and win over Environment. They hold
	// spec.parameters, then parameterRefs, then the CLI's --param. A key of the
	// form Context/Name applies to one parameter context.
	Parameters component.Properties
	// Optional lists the parameters that exist even if nothing gives them a
	// value, like those that a NiFi file defines without one.
	Optional []string

	// Processors, Services and Connections override the component of Source
	// that their key names, by name, Group/Name path or id, or else add one.
	Processors  map[string]ProcessorSpec
	Services    map[string]ServiceSpec
	Connections map[string]ConnectionSpec
	// Shared holds the namespace's ControllerServices. Only those that the flow
	// refers to are compiled.
	Shared []SharedService
	// Platform is what the environment supplies unasked.
	Platform Platform

	// MaxWorkers is the most workers that may run the flow. 0 is as 1.
	MaxWorkers int
	// TimeZone is the IANA zone of schedules and dates. "" is the host's.
	TimeZone string
	// Volumes is nil on a host, where every path lasts. On a cluster it lists
	// the mount paths of the lasting, writable volumes.
	Volumes *Volumes
}

// Volumes describes a worker's file system.
type Volumes struct {
	Lasting []string
}

// A Layer is one set of property overrides.
type Layer struct {
	// Properties may refer to #{parameters}.
	Properties map[string]string
	// Resolved holds values from Secrets and ConfigMaps. They are taken as they
	// are, and win over Properties.
	Resolved component.Properties
	// Unset lists the keys to return to their defaults.
	Unset []string
}

// A ProcessorSpec overrides or adds a processor. A zero field changes nothing.
type ProcessorSpec struct {
	// Type replaces the type, and with it the properties, of a processor in Source.
	// The types Funnel, InputPort and OutputPort make a node of that kind.
	Type string
	// Python is the code of the class that Type names.
	Python *component.Python
	// Custom leaves a type that the registry lacks for the worker to find.
	Custom bool
	// Layers apply in order over Source: the ProcessorConfig, then the inline properties.
	Layers []Layer
	// Annotation replaces NiFi's annotationData.
	Annotation *string
	// Variables adds to the NiFi 1.x variables in scope.
	Variables map[string]string
	// ParameterContext replaces its group's: Context/Name parameters then apply.
	ParameterContext string
	Disabled         *bool
	// AutoTerminate adds to the relationships that Source terminates.
	AutoTerminate []string
	Scheduling    SchedulingSpec
	Retry         *RetrySpec
}

// SchedulingSpec says when a processor runs. Times are NiFi's, as in "30 sec".
type SchedulingSpec struct {
	// Period and Cron exclude each other. Cron is Quartz's.
	Period, Cron string
	Concurrency  int
	// PrimaryOnly set to false says that a source is meant to run on every worker.
	PrimaryOnly    *bool
	Penalty, Yield string
}

// RetrySpec retries a FlowFile before it goes to one of Relationships.
type RetrySpec struct {
	Relationships []string
	Count         *int
	// Backoff is "Penalize" (the FlowFile) or "Yield" (the processor).
	Backoff    string
	MaxBackoff string
}

// A ServiceSpec overrides or adds a service that is private to the flow.
type ServiceSpec struct {
	Type string
	// Custom is as a processor's.
	Custom bool
	Layer  Layer
	// Variables adds to the NiFi 1.x variables in scope.
	Variables map[string]string
	// ParameterContext is as a processor's.
	ParameterContext string
}

// A SharedService is a ControllerService. Flows bind to it by either name.
type SharedService struct {
	Name, DisplayName string
	ServiceSpec
	// Problems holds what went wrong in following its references. They count
	// only against a flow that uses the service.
	Problems component.Problems
}

// A ConnectionSpec overrides or adds a connection. A zero field changes nothing.
type ConnectionSpec struct {
	From, To      string
	Relationships []string
	// Disabled removes a connection of Source.
	Disabled bool
	// MaxCount and MaxSize are the back pressure thresholds; zero is no limit.
	MaxCount   *int64
	MaxSize    string
	Expiration string
	// Prioritizers are NiFi's, by short or full class name.
	Prioritizers []string
	// LoadBalance is "None", "RoundRobin", "PartitionByAttribute" or "SingleNode".
	LoadBalance        string
	PartitionAttribute string
}
