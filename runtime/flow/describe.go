package flow

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"go.yaml.in/yaml/v3"

	"millrace.dev/millrace/runtime/component"
)

// These types are the layout of [Plan.Describe], which follows a manifest's.
type (
	describedPlan struct {
		TimeZone    string                         `yaml:"timeZone,omitempty"`
		Ports       []string                       `yaml:"ports,omitempty,flow"`
		Services    map[string]describedUnit       `yaml:"services,omitempty"`
		Processors  map[string]describedUnit       `yaml:"processors,omitempty"`
		Connections map[string]describedConnection `yaml:"connections,omitempty"`
	}
	describedUnit struct {
		Type          string            `yaml:"type"`
		Python        describedPython   `yaml:"python,omitempty"`
		Shared        string            `yaml:"shared,omitempty"`
		OnDemand      bool              `yaml:"onDemand,omitempty"`
		Disabled      bool              `yaml:"disabled,omitempty"`
		Properties    map[string]string `yaml:"properties,omitempty"`
		Parameters    map[string]string `yaml:"parameters,omitempty"`
		Variables     map[string]string `yaml:"variables,omitempty"`
		Annotation    string            `yaml:"annotation,omitempty"`
		Scheduling    describedSchedule `yaml:"scheduling,omitempty"`
		Retry         describedRetry    `yaml:"retry,omitempty"`
		AutoTerminate []string          `yaml:"autoTerminate,omitempty,flow"`
	}
	describedPython struct {
		Files   map[string]string `yaml:"files,omitempty"`
		Path    string            `yaml:"path,omitempty"`
		Install bool              `yaml:"installDependencies,omitempty"`
		Timeout time.Duration     `yaml:"timeout,omitempty"`
	}
	describedSchedule struct {
		Period      string `yaml:"period,omitempty"`
		Cron        string `yaml:"cron,omitempty"`
		Concurrency int    `yaml:"concurrency,omitempty"`
		PrimaryOnly bool   `yaml:"primaryOnly,omitempty"`
		Penalty     string `yaml:"penalty,omitempty"`
		Yield       string `yaml:"yield,omitempty"`
	}
	describedRetry struct {
		Relationships []string `yaml:"relationships,omitempty,flow"`
		Count         int      `yaml:"count,omitempty"`
		Backoff       string   `yaml:"backoff,omitempty"`
		MaxBackoff    string   `yaml:"maxBackoff,omitempty"`
	}
	describedConnection struct {
		From               string        `yaml:"from"`
		Relationships      []string      `yaml:"relationships,omitempty,flow"`
		To                 string        `yaml:"to"`
		MaxCount           *int64        `yaml:"maxCount,omitempty"`
		MaxSize            string        `yaml:"maxSize,omitempty"`
		Expiration         string        `yaml:"expiration,omitempty"`
		Prioritizers       []Prioritizer `yaml:"prioritizers,omitempty,flow"`
		LoadBalance        LoadBalance   `yaml:"loadBalance,omitempty"`
		PartitionAttribute string        `yaml:"partitionAttribute,omitempty"`
	}
)

// Describe writes what the flow does as YAML, for reading and diffing. Sensitive
// values are masked. Identifiers, positions and defaults are left out, so two
// flows that do the same print the same, however they were written.
func (p *Plan) Describe(w io.Writer) error {
	out := describedPlan{
		TimeZone: p.TimeZone, Services: map[string]describedUnit{}, Processors: map[string]describedUnit{},
		Connections: map[string]describedConnection{},
	}
	for _, port := range p.Ports {
		out.Ports = append(out.Ports, fmt.Sprintf("%d/%s", port.Number, port.Protocol))
	}
	services, nodes := map[string]string{}, map[string]string{}
	for _, s := range p.Services {
		services[s.ID] = s.Name
	}
	for _, s := range p.Services {
		u := s.describe(services)
		u.Shared, u.OnDemand = s.Shared, s.OnDemand
		out.Services[s.Name] = u
	}
	for _, n := range p.Nodes {
		nodes[n.ID], out.Processors[n.Name] = n.Name, n.describe(services)
	}
	for _, c := range p.Connections {
		out.Connections[c.Name] = c.describe(nodes)
	}

	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(out); err != nil {
		return err
	}
	return encoder.Close()
}

func (c *Component) describe(services map[string]string) describedUnit {
	shown := func(values component.Properties, names map[string]string) map[string]string {
		texts := map[string]string{}
		for key, value := range values {
			if texts[key] = value.String(); names[texts[key]] != "" {
				texts[key] = names[texts[key]]
			}
		}
		return texts
	}
	var python describedPython
	if code := c.Python; code != nil {
		python = describedPython{Files: map[string]string{}, Path: code.Path, Install: code.Install, Timeout: code.Timeout}
		for name, data := range code.Files {
			python.Files[name] = string(data)
		}
	}
	return describedUnit{
		Type: c.Type, Python: python, Properties: shown(c.Properties, services), Parameters: shown(c.Parameters, nil),
		Variables: c.Variables, Annotation: c.Annotation,
	}
}

func (n *Node) describe(services map[string]string) describedUnit {
	u := n.Component.describe(services)
	u.Disabled, u.AutoTerminate = n.Disabled, n.Terminated
	u.Type = cmp.Or(n.Kind.passageType(), u.Type)
	if n.Kind != Processor || n.Disabled {
		return u
	}
	s, r := n.Schedule, n.Retry
	u.Scheduling = describedSchedule{
		Period: durationUnless(s.Period, 0), Cron: s.Cron, PrimaryOnly: s.PrimaryOnly,
		Penalty: durationUnless(s.Penalty, defaultPenalty), Yield: durationUnless(s.Yield, defaultYield),
	}
	if s.Concurrency > 1 {
		u.Scheduling.Concurrency = s.Concurrency
	}
	if r.Count > 0 {
		u.Retry = describedRetry{Relationships: r.Relationships, Count: r.Count, MaxBackoff: durationUnless(r.MaxBackoff, defaultMaxBackoff)}
		if r.Yield {
			u.Retry.Backoff = "Yield"
		}
	}
	return u
}

func (c *Connection) describe(nodes map[string]string) describedConnection {
	d := describedConnection{
		From: nodes[c.From], Relationships: c.Relationships, To: nodes[c.To], Expiration: durationUnless(c.Expiration, 0),
		Prioritizers: c.Prioritizers, LoadBalance: c.LoadBalance, PartitionAttribute: c.PartitionAttribute,
	}
	if c.MaxCount != defaultMaxCount {
		d.MaxCount = &c.MaxCount
	}
	if c.MaxBytes != defaultMaxBytes {
		d.MaxSize = component.FormatSize(c.MaxBytes)
	}
	return d
}

func durationUnless(d, usual time.Duration) string {
	if d == usual {
		return ""
	}
	return component.FormatDuration(d)
}
