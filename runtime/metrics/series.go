// Package metrics names the numbers in a flow's status, and serves them to
// Prometheus. KPIs read the same series, so an alert means one thing whether the
// operator or Prometheus evaluates it.
package metrics

import "millrace.dev/millrace/runtime/admin"

// A Series is one number of the flow, of each component or of each connection.
type Series struct {
	Name, Help string
	// Counter marks a number that only grows, until its worker restarts.
	Counter bool

	// One of these is set.
	flow       func(admin.Status) float64
	component  func(admin.Component) float64
	connection func(admin.Connection) float64
}

// Value returns the series' number for the component or connection with this id, or for the flow.
func (s *Series) Value(status admin.Status, id string) float64 {
	switch {
	case s.component != nil:
		return s.component(status.Components[id])
	case s.connection != nil:
		return s.connection(status.Connections[id])
	}
	return s.flow(status)
}

// A Traffic is the two series that count what passes some point.
type Traffic struct{ FlowFiles, Bytes *Series }

// The series that KPIs are made of.
var (
	FlowIn        = flowTraffic("in", "that sources have brought into the flow", func(s admin.Status) admin.Volume { return s.Received })
	FlowOut       = flowTraffic("out", "that have left the flow at a processor", func(s admin.Status) admin.Volume { return s.Ended })
	ComponentIn   = componentTraffic("in", "that the component has taken and finished with", func(c admin.Component) admin.Volume { return c.In })
	ComponentOut  = componentTraffic("out", "that the component has sent to any relationship", func(c admin.Component) admin.Volume { return c.Out })
	ConnectionIn  = connectionTraffic("in", "that have entered the queue", func(c admin.Connection) admin.Volume { return c.In })
	ConnectionOut = connectionTraffic("out", "that have been processed from the queue", func(c admin.Connection) admin.Volume { return c.Out })

	Errors = &Series{Name: "millrace_component_errors_total", Help: "Errors of the component, logged or not.", Counter: true,
		component: func(c admin.Component) float64 { return float64(c.Errors) }}
	Processing = &Series{Name: "millrace_component_processing_seconds_total", Help: "Time that the component's tasks have spent working.", Counter: true,
		component: func(c admin.Component) float64 { return c.Busy.Seconds() }}
	QueuedFlowFiles = &Series{Name: "millrace_connection_queued_flowfiles", Help: "FlowFiles in the queue, with those that its processor has in hand.",
		connection: func(c admin.Connection) float64 { return float64(c.Queued.FlowFiles) }}
	QueuedBytes = &Series{Name: "millrace_connection_queued_bytes", Help: "Content in the queue.",
		connection: func(c admin.Connection) float64 { return float64(c.Queued.Bytes) }}
	Oldest = &Series{Name: "millrace_connection_oldest_age_seconds", Help: "The longest that a FlowFile in the queue has waited.",
		connection: func(c admin.Connection) float64 { return c.Oldest.Seconds() }}
	Fill = &Series{Name: "millrace_connection_fill_ratio", Help: "The share of the nearer back pressure limit that is used.",
		connection: func(c admin.Connection) float64 { return c.Fill }}
	DiskUsed = &Series{Name: "millrace_disk_used_ratio", Help: "The share of the data volume that is not free.",
		flow: func(s admin.Status) float64 { return s.Disk.Used() }}
)

func allSeries() []*Series {
	all := []*Series{
		Errors, Processing, QueuedFlowFiles, QueuedBytes, Oldest, Fill, DiskUsed,
		{Name: "millrace_component_running", Help: "1 if the component has started, and 0 while it cannot or is disabled.",
			component: func(c admin.Component) float64 { return number(c.Phase == admin.Running) }},
		{Name: "millrace_connection_back_pressure", Help: "1 while the queue holds back the processor that feeds it.",
			connection: func(c admin.Connection) float64 { return number(c.BackPressure) }},
		{Name: "millrace_disk_free_bytes", Help: "Free space on the data volume.", flow: func(s admin.Status) float64 { return float64(s.Disk.Free) }},
		{Name: "millrace_disk_size_bytes", Help: "The size of the data volume.", flow: func(s admin.Status) float64 { return float64(s.Disk.Total) }},
	}
	for _, t := range []Traffic{FlowIn, FlowOut, ComponentIn, ComponentOut, ConnectionIn, ConnectionOut} {
		all = append(all, t.FlowFiles, t.Bytes)
	}
	return all
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func traffic(prefix, which string) Traffic {
	return Traffic{
		&Series{Name: "millrace_" + prefix + "_flowfiles_total", Help: "FlowFiles " + which + ".", Counter: true},
		&Series{Name: "millrace_" + prefix + "_bytes_total", Help: "Content of the FlowFiles " + which + ".", Counter: true},
	}
}

func readers[T any](volume func(T) admin.Volume) (flowFiles, bytes func(T) float64) {
	return func(t T) float64 { return float64(volume(t).FlowFiles) }, func(t T) float64 { return float64(volume(t).Bytes) }
}

func flowTraffic(way, which string, volume func(admin.Status) admin.Volume) Traffic {
	t := traffic("flow_"+way, which)
	t.FlowFiles.flow, t.Bytes.flow = readers(volume)
	return t
}

func componentTraffic(way, which string, volume func(admin.Component) admin.Volume) Traffic {
	t := traffic("component_"+way, which)
	t.FlowFiles.component, t.Bytes.component = readers(volume)
	return t
}

func connectionTraffic(way, which string, volume func(admin.Connection) admin.Volume) Traffic {
	t := traffic("connection_"+way, which)
	t.FlowFiles.connection, t.Bytes.connection = readers(volume)
	return t
}
