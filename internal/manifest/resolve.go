package manifest

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// Options says where a flow is to run.
type Options struct {
	// FilesDir is where the worker will find the files of asFile references.
	FilesDir string
	// Cluster says that it runs in a pod, where only the flow's volumes last and
	// the default time zone is UTC.
	Cluster bool
	// Preview says that the flow is only checked, away from where it will run.
	// The installation there may supply what seems to be missing from the environment.
	Preview bool
	// Parameters win over all of the FlowDefinition's.
	Parameters map[string]string
}

// A Resolution is a FlowDefinition with its references followed.
type Resolution struct {
	// Spec has an unknown value for each one that is missing.
	Spec flow.Spec
	// Problems holds what went wrong in following the flow's own references.
	Problems component.Problems

	definition *v1alpha1.FlowDefinitionSpec
	options    Options
	own        *resolver
	// shared is kept apart, by name, because only compiling tells which
	// ControllerServices the flow uses.
	shared        map[string]*resolver
	sourceMissing bool
	// unconfigured holds the keys of the processors whose ProcessorConfig is missing.
	unconfigured map[string]bool
	inbound      v1alpha1.Inbound
}

// Resolve follows the references of a FlowDefinition. It returns an error only
// if the Getter failed, in which case nothing is known about the flow.
func Resolve(ctx context.Context, getter Getter, definition *v1alpha1.FlowDefinition, options Options) (*Resolution, error) {
	objects, spec := newReader(ctx, getter), &definition.Spec
	r := &Resolution{
		Spec: flow.Spec{
			Name:        definition.Name,
			TimeZone:    spec.TimeZone,
			MaxWorkers:  int(spec.MaxWorkers()),
			Optional:    spec.OptionalParameters,
			Processors:  map[string]flow.ProcessorSpec{},
			Services:    map[string]flow.ServiceSpec{},
			Connections: map[string]flow.ConnectionSpec{},
		},
		definition:   spec,
		options:      options,
		own:          objects.resolver(options.FilesDir),
		shared:       map[string]*resolver{},
		unconfigured: map[string]bool{},
	}
	if options.Cluster {
		r.Spec.TimeZone, r.Spec.Volumes = cmp.Or(spec.TimeZone, "UTC"), volumes(spec.Volumes)
	}
	if spec.Source != nil {
		r.source(spec.Source)
	}
	r.environment(spec.ParametersFrom)
	r.parameters(spec, options.Parameters)
	for _, key := range sortedKeys(spec.Processors) {
		r.Spec.Processors[key] = r.processor(key, spec.Processors[key])
	}
	for _, key := range sortedKeys(spec.Services) {
		service := spec.Services[key]
		layer := r.own.layer(place{component: key, class: service.Type}, service.PropertySet)
		r.Spec.Services[key] = flow.ServiceSpec{
			Type: service.Type, Custom: service.Custom, Layer: layer, Variables: service.Variables, ParameterContext: service.ParameterContext,
		}
	}
	for key, c := range spec.Connections {
		r.Spec.Connections[key] = flow.ConnectionSpec{
			From: c.From, To: c.To, Relationships: c.Relationships, Disabled: c.Disabled,
			MaxCount: c.MaxCount, MaxSize: c.MaxSize, Expiration: c.Expiration,
			Prioritizers: c.Prioritizers, LoadBalance: c.LoadBalance, PartitionAttribute: c.PartitionAttribute,
		}
	}

	services, err := getter.ControllerServices(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the ControllerServices: %w", err)
	}
	for i := range services {
		// The stored one only shows what a flow gets, so no flow waits for it.
		if !Provided(&services[i]) {
			r.share(&services[i], objects.resolver(options.FilesDir))
		}
	}
	if spec.Inbound != nil {
		r.inbound = *spec.Inbound
	}
	if r.inbound.TLS != nil {
		r.inboundTLS(r.inbound.TLS)
	}
	slices.SortFunc(r.Spec.Shared, func(a, b flow.SharedService) int { return strings.Compare(a.Name, b.Name) })

	if objects.err != nil {
		return nil, objects.err
	}
	r.Problems = r.own.problems
	return r, nil
}

func (r *Resolution) source(source *v1alpha1.Source) {
	from := source.ConfigMapKeyRef
	data, ok := r.own.entry(place{component: "source"}, Ref{v1alpha1.KindConfigMap, from.Name}, from.Key)
	if ok && data == nil {
		data = []byte{} // An empty file is a malformed one, where nil is none.
	}
	r.Spec.Source, r.Spec.Group, r.sourceMissing = data, source.ProcessGroup, !ok
}

func (r *Resolution) environment(sources []v1alpha1.ParameterSource) {
	for _, source := range sources {
		kind, from := v1alpha1.KindConfigMap, source.ConfigMapRef
		if source.SecretRef != nil {
			kind, from = v1alpha1.KindSecret, source.SecretRef
		}
		if from == nil {
			continue
		}
		ref := Ref{kind, from.Name}
		r.own.refs[ref] = true
		entries := r.own.entries(ref)
		if entries == nil && !from.Optional {
			r.own.report(place{component: "parametersFrom"}, component.MissingValue,
				"needs %v, which was not found; create it, or mark it optional", ref)
		}
		values := component.Properties{}
		for key, data := range entries {
			// A keystore or a gzipped flow may share the object, and is no parameter.
			if utf8.Valid(data) {
				values[key] = component.Value{Text: string(data), Sensitive: kind == v1alpha1.KindSecret}
			}
		}
		r.Spec.Environment = append(r.Spec.Environment, values)
	}
}

func (r *Resolution) parameters(spec *v1alpha1.FlowDefinitionSpec, overrides map[string]string) {
	values := component.Properties{}
	for name, text := range spec.Parameters {
		values.Set(name, text)
	}
	for _, name := range sortedKeys(spec.ParameterRefs) {
		if _, overridden := overrides[name]; !overridden {
			values[name] = r.own.value(place{component: "#{" + name + "}"}, spec.ParameterRefs[name])
		}
	}
	for name, text := range overrides {
		replaced := spec.ParameterRefs[name]
		values[name] = component.Value{Text: text, Sensitive: replaced.Kind == v1alpha1.KindSecret && !replaced.AsFile}
	}
	r.Spec.Parameters = values
}

func (r *Resolution) processor(key string, inline v1alpha1.Processor) flow.ProcessorSpec {
	spec := flow.ProcessorSpec{Disabled: inline.Disabled, Variables: inline.Variables, ParameterContext: inline.ParameterContext}
	if inline.ConfigRef != "" {
		at, ref := place{component: key, class: inline.Type}, Ref{v1alpha1.KindProcessorConfig, inline.ConfigRef}
		r.own.refs[ref] = true
		switch config := r.own.processorConfig(inline.ConfigRef); {
		case config == nil:
			r.own.report(at, component.MissingValue, "needs %v, which was not found; create it, or correct configRef", ref)
			r.unconfigured[key] = true
		case inline.Type != "" && component.ShortType(inline.Type) != component.ShortType(config.Spec.Type):
			r.own.report(at, component.Invalid, "%v is for the type %s; remove type or configRef", ref, config.Spec.Type)
			r.unconfigured[key] = true
		default:
			r.own.overlay(&spec, key, config.Spec.ProcessorSettings)
		}
	}
	r.own.overlay(&spec, key, inline.ProcessorSettings)
	return spec
}

// overlay applies the fields that settings has over those of spec.
func (r *resolver) overlay(spec *flow.ProcessorSpec, key string, settings v1alpha1.ProcessorSettings) {
	spec.Type = cmp.Or(settings.Type, spec.Type)
	spec.Custom = spec.Custom || settings.Custom
	if settings.Python != nil {
		spec.Python = r.python(place{component: key, class: spec.Type}, settings.Python)
	}
	spec.Layers = append(spec.Layers, r.layer(place{component: key, class: spec.Type}, settings.PropertySet))
	spec.Annotation = cmp.Or(settings.Annotation, spec.Annotation)
	spec.AutoTerminate = append(spec.AutoTerminate, settings.AutoTerminate...)

	from, to := settings.Scheduling, &spec.Scheduling
	if from.Period != "" || from.Cron != "" {
		to.Period, to.Cron = from.Period, from.Cron
	}
	if from.Concurrency != nil {
		to.Concurrency = int(*from.Concurrency)
	}
	to.PrimaryOnly = cmp.Or(from.PrimaryOnly, to.PrimaryOnly)
	to.Penalty, to.Yield = cmp.Or(from.Penalty, to.Penalty), cmp.Or(from.Yield, to.Yield)

	if retry := settings.Retry; retry != nil {
		spec.Retry = cmp.Or(spec.Retry, &flow.RetrySpec{})
		if retry.Relationships != nil {
			spec.Retry.Relationships = retry.Relationships
		}
		if retry.Count != nil {
			spec.Retry.Count = new(int(*retry.Count))
		}
		spec.Retry.Backoff = cmp.Or(retry.Backoff, spec.Retry.Backoff)
		spec.Retry.MaxBackoff = cmp.Or(retry.MaxBackoff, spec.Retry.MaxBackoff)
	}
}

func (r *Resolution) share(service *v1alpha1.ControllerService, own *resolver) {
	spec := service.Spec
	layer := own.layer(place{component: cmp.Or(spec.DisplayName, service.Name), class: spec.Type}, spec.PropertySet)
	r.shared[service.Name] = own
	r.Spec.Shared = append(r.Spec.Shared, flow.SharedService{
		Name: service.Name, DisplayName: spec.DisplayName,
		ServiceSpec: flow.ServiceSpec{Type: spec.Type, Custom: spec.Custom, Layer: layer},
		Problems:    own.problems,
	})
}

func volumes(mounts []v1alpha1.Volume) *flow.Volumes {
	volumes := &flow.Volumes{}
	for _, v := range mounts {
		if !v.ReadOnly && (v.Claim != nil || v.PersistentVolumeClaim != nil && !v.PersistentVolumeClaim.ReadOnly) {
			volumes.Lasting = append(volumes.Lasting, path.Clean(v.MountPath))
		}
	}
	return volumes
}
