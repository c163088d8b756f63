package metrics

import (
	"cmp"
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// Handler serves a worker's metrics. They hold names and numbers, and nothing of any FlowFile.
func Handler(w admin.Worker) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{w}, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// Anyone on the pod network may ask, so they get little of the worker's time and memory.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		MaxRequestsInFlight: 4, OfferedCompressions: []promhttp.Compression{promhttp.Identity, promhttp.Gzip},
	})
}

type collector struct{ worker admin.Worker }

// Describe describes nothing, which the registry takes to mean that the series may change.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	plan, planErr := c.worker.Outline(context.Background())
	status, err := c.worker.Status(context.Background())
	if err = cmp.Or(planErr, err); err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	components, connections := subjects(plan, status)
	for _, s := range allSeries() {
		labels, all := []string(nil), [][]string{{""}}
		switch {
		case s.component != nil:
			labels, all = []string{"id", "component", "type", "group"}, components
		case s.connection != nil:
			labels, all = []string{"id", "connection", "from", "to"}, connections
		}
		kind := prometheus.GaugeValue
		if s.Counter {
			kind = prometheus.CounterValue
		}
		description := prometheus.NewDesc(s.Name, s.Help, labels, prometheus.Labels{"flow": plan.Name})
		for _, values := range all {
			metric, err := prometheus.NewConstMetric(description, kind, s.Value(status, values[0]), values[:len(labels)]...)
			if err != nil {
				metric = prometheus.NewInvalidMetric(description, err)
			}
			out <- metric
		}
	}
}

// subjects returns the values of each one's labels, of which the first is its id.
func subjects(plan *flow.Plan, status admin.Status) (components, connections [][]string) {
	names := map[string]string{}
	for _, g := range plan.Groups {
		names[g.ID] = g.Name
	}
	for _, s := range plan.Services {
		components = append(components, []string{s.ID, s.Name, component.ShortType(s.Type), ""})
	}
	for _, n := range plan.Nodes {
		names[n.ID] = n.Name
		components = append(components, []string{n.ID, n.Name, cmp.Or(component.ShortType(n.Type), string(n.Kind)), names[n.Group]})
	}
	for _, c := range plan.Connections {
		connections = append(connections, []string{c.ID, c.Name, names[c.From], names[c.To]})
	}
	for id, c := range status.Connections {
		if c.Removed {
			connections = append(connections, []string{id, c.Name, "", ""})
		}
	}
	return components, connections
}
