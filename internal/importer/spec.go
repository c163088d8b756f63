package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/flow"
)

// specOf words an exported spec, whose components have at most one layer, in the API's terms.
func specOf(from flow.Spec) v1alpha1.FlowDefinitionSpec {
	spec := v1alpha1.FlowDefinitionSpec{
		Parameters: map[string]string{}, ParameterRefs: map[string]v1alpha1.ValueRef{}, OptionalParameters: from.Optional,
		Processors: map[string]v1alpha1.Processor{}, Services: map[string]v1alpha1.Service{}, Connections: map[string]v1alpha1.Connection{},
	}
	for name, value := range from.Parameters {
		spec.Parameters[name] = value.Text
	}
	for key, p := range from.Processors {
		spec.Processors[key] = processorOf(p)
	}
	for key, s := range from.Services {
		spec.Services[key] = v1alpha1.Service{
			Type:        s.Type,
			PropertySet: v1alpha1.PropertySet{Properties: s.Layer.Properties},
			Scope:       v1alpha1.Scope{ParameterContext: s.ParameterContext, Variables: s.Variables},
		}
	}
	for key, c := range from.Connections {
		spec.Connections[key] = v1alpha1.Connection{
			From: c.From, To: c.To, Relationships: c.Relationships,
			MaxCount: c.MaxCount, MaxSize: c.MaxSize, Expiration: c.Expiration,
			Prioritizers: c.Prioritizers, LoadBalance: c.LoadBalance, PartitionAttribute: c.PartitionAttribute,
		}
	}
	return spec
}

func processorOf(from flow.ProcessorSpec) v1alpha1.Processor {
	s := from.Scheduling
	p := v1alpha1.Processor{
		ProcessorSettings: v1alpha1.ProcessorSettings{
			Type: from.Type, Annotation: from.Annotation, AutoTerminate: from.AutoTerminate,
			Scheduling: v1alpha1.Scheduling{Period: s.Period, Cron: s.Cron, PrimaryOnly: s.PrimaryOnly, Penalty: s.Penalty, Yield: s.Yield},
		},
		Scope:    v1alpha1.Scope{ParameterContext: from.ParameterContext, Variables: from.Variables},
		Disabled: from.Disabled,
	}
	if len(from.Layers) > 0 {
		p.Properties = from.Layers[0].Properties
	}
	if s.Concurrency > 0 {
		p.Scheduling.Concurrency = new(int32(s.Concurrency))
	}
	if r := from.Retry; r != nil {
		p.Retry = &v1alpha1.Retry{Relationships: r.Relationships, Count: new(int32(*r.Count)), Backoff: r.Backoff, MaxBackoff: r.MaxBackoff}
	}
	return p
}

func (r *Result) secretName() string { return r.definition.Name + "-secrets" }

// referToSecret points each sensitive value at a key of its own in the flow's Secret.
func (r *Result) referToSecret(secrets []flow.Secret) {
	spec := &r.definition.Spec
	for _, s := range secrets {
		ref := v1alpha1.ValueRef{Kind: v1alpha1.KindSecret, Name: r.secretName(), Key: r.newKey(cmp.Or(s.Parameter, s.Key+" "+s.Property))}
		with := func(set v1alpha1.PropertySet) v1alpha1.PropertySet {
			if set.PropertyRefs == nil {
				set.PropertyRefs = map[string]v1alpha1.ValueRef{}
			}
			set.PropertyRefs[s.Property] = ref
			return set
		}
		switch {
		case s.Parameter != "":
			spec.ParameterRefs[s.Parameter] = ref
		case s.Service:
			service := spec.Services[s.Key]
			service.PropertySet = with(service.PropertySet)
			spec.Services[s.Key] = service
		default:
			processor := spec.Processors[s.Key]
			processor.PropertySet = with(processor.PropertySet)
			spec.Processors[s.Key] = processor
		}
	}
}

// newKey adds a key for the Secret that reads like name, and needs no quoting in a shell.
func (r *Result) newKey(name string) string {
	base := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(name), "-")
	base = cmp.Or(strings.Trim(base[max(len(base)-200, 0):], "-"), "value")
	key := base
	for n := 2; slices.Contains(r.secretKeys, key); n++ {
		key = fmt.Sprintf("%s-%d", base, n)
	}
	r.secretKeys = append(r.secretKeys, key)
	return key
}
