package manifest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
	"millrace.dev/millrace/runtime/trust"
)

// An Environment is what an installation gives to every namespace.
type Environment struct {
	// Namespace holds the objects that are named here, and Objects reads them.
	Namespace string
	Objects   Getter

	TrustSecrets  []string
	NoSystemRoots bool

	HadoopConfigMaps, HadoopSecrets []string

	// Exposures are those that flows may ask for.
	Exposures []Exposure
}

// NamesObjects reports whether anything is read from the environment's namespace.
func (e Environment) NamesObjects() bool {
	return len(e.TrustSecrets)+len(e.HadoopConfigMaps)+len(e.HadoopSecrets) > 0
}

// An input is a labelled or an environment-wide object.
type input struct {
	Ref
	// name tells it from one of the same name in another namespace.
	name    string
	entries map[string][]byte
}

// inputs returns the objects of a kind that the environment names, and then
// those of the namespace that have a label.
func (r *reader) inputs(kind string, named []string, label string) (inputs []input) {
	environment := r.getter.Environment()
	wide := newReader(r.ctx, environment.Objects)
	for _, name := range named {
		ref := Ref{kind, name}
		inputs = append(inputs, input{ref, Ref{kind, environment.Namespace + "/" + name}.String(), wide.entries(ref)})
	}
	names, err := r.getter.Labelled(r.ctx, kind, label)
	if err != nil {
		err = fmt.Errorf("list the %ss labelled %s: %w", kind, label, err)
	}
	r.err = errors.Join(r.err, wide.err, err)
	for _, name := range slices.Sorted(slices.Values(names)) {
		if ref := (Ref{kind, name}); r.entries(ref) != nil {
			inputs = append(inputs, input{ref, ref.String(), r.entries(ref)})
		}
	}
	return inputs
}

// Trust is the store of a namespace's Default SSL Context Service.
type Trust struct {
	*trust.Store
	// Problems words the store's faults, as errors.
	Problems component.Problems
}

// BuildTrust builds the store from a namespace's Secrets and the environment's.
// It returns an error only if the Getter failed.
func BuildTrust(ctx context.Context, getter Getter) (Trust, error) {
	r := newReader(ctx, getter)
	return r.trust(), r.err
}

func (r *reader) trust() Trust {
	sources := func(named []string, label string) (sources []trust.Source) {
		for _, in := range r.inputs(v1alpha1.KindSecret, named, label) {
			sources = append(sources, trust.Source{Name: in.name, Entries: in.entries})
		}
		return sources
	}
	environment := r.getter.Environment()
	t := Trust{Store: trust.Build(trust.Inputs{
		Trusted:     sources(environment.TrustSecrets, v1alpha1.TrustLabel),
		Clients:     sources(nil, v1alpha1.ClientCertificateLabel),
		SystemRoots: !environment.NoSystemRoots,
		Last:        func() map[string][]byte { return r.entries(Ref{v1alpha1.KindSecret, flow.DefaultSSL}) },
	})}
	at := place{component: flow.DefaultSSLDisplayName}
	for _, fault := range t.Faults {
		switch {
		case errors.Is(fault, trust.ErrEmpty):
			t.Problems = append(t.Problems, at.problem(component.MissingValue, "%v; label a Secret that holds one %s=true", fault, v1alpha1.TrustLabel))
		case errors.Is(fault, trust.ErrMissing):
			t.Problems = append(t.Problems, at.problem(component.MissingValue, "%v", fault))
		default:
			t.Problems = append(t.Problems, at.problem(component.Invalid, "%v", fault))
		}
	}
	return t
}

// DefaultSSL returns the Default SSL Context Service whose store is in dir.
func DefaultSSL(dir string) *v1alpha1.ControllerService {
	service := &v1alpha1.ControllerService{Spec: v1alpha1.ControllerServiceSpec{
		DisplayName: flow.DefaultSSLDisplayName, Type: "StandardRestrictedSSLContextService",
	}}
	service.Name, service.Labels = flow.DefaultSSL, map[string]string{v1alpha1.ProvidedLabel: "true"}
	service.Spec.Properties = map[string]string{
		"Truststore Filename": filepath.Join(dir, trust.PEMFile), "Truststore Type": "PEM",
		"Keystore Filename": filepath.Join(dir, trust.KeystoreFile), "Keystore Type": "PEM",
	}
	return service
}

// Provided reports whether a service is the operator's Default SSL Context Service.
func Provided(service *v1alpha1.ControllerService) bool {
	return service.Name == flow.DefaultSSL && service.Labels[v1alpha1.ProvidedLabel] == "true"
}

// OwnDefaultSSL reports whether a service is a user's that takes the place of that one.
func OwnDefaultSSL(service v1alpha1.ControllerService) bool {
	return !Provided(&service) && flow.SharedService{Name: service.Name, DisplayName: service.Spec.DisplayName}.IsDefaultSSL()
}

// withEnvironment returns the flow's spec with all that the environment offers,
// and notes in c what the compiler takes of it.
func (r *Resolution) withEnvironment(c *Compiled) flow.Spec {
	spec := r.Spec
	if !slices.ContainsFunc(spec.Shared, flow.SharedService.IsDefaultSSL) {
		dir := r.options.FilesDir
		if r.options.Cluster {
			dir = revision.TrustDir
		}
		service := DefaultSSL(dir)
		spec.Shared = append(slices.Clip(spec.Shared), flow.SharedService{
			Name: service.Name, DisplayName: service.Spec.DisplayName,
			ServiceSpec: flow.ServiceSpec{Type: service.Spec.Type, Layer: flow.Layer{Properties: service.Spec.Properties}},
		})
	}
	var files []flow.HadoopFile
	asked := false
	spec.Platform = flow.Platform{Complete: !r.options.Preview, Hadoop: func() []flow.HadoopFile {
		if !asked {
			asked, files = true, r.hadoop(c)
		}
		return files
	}}
	spec.Platform.MutualTLS = r.inbound.TLS != nil && r.inbound.TLS.ClientCA != nil
	return spec
}

// supplyTrust gives a flow that uses the Default SSL Context Service its store.
// On a cluster that is a Secret of its own, which changes under running workers.
func (r *Resolution) supplyTrust(c *Compiled, service flow.Service) {
	t := r.own.trust()
	if !r.options.Cluster {
		maps.Copy(c.Files, t.Files)
	}
	// A cluster goes on with the last good store, and the service's status has the error.
	carriesOn := r.options.Cluster && !r.options.Preview && t.Files != nil
	for _, p := range t.Problems {
		if carriesOn || service.OnDemand || r.options.Preview && p.Code == component.MissingValue {
			p.Severity = component.Warning
		}
		c.Problems = append(c.Problems, p)
	}
}

// hadoop adds the environment's Hadoop files to the flow's. They keep their
// names, by which they refer to each other, unless a name is taken.
func (r *Resolution) hadoop(c *Compiled) (files []flow.HadoopFile) {
	environment := r.own.getter.Environment()
	inputs := slices.Concat(
		r.own.inputs(v1alpha1.KindConfigMap, environment.HadoopConfigMaps, flow.HadoopLabel),
		r.own.inputs(v1alpha1.KindSecret, environment.HadoopSecrets, flow.HadoopLabel))
	// The namespace's win over the environment's, and a Secret over a ConfigMap.
	for _, labelled := range []bool{false, true} {
		for _, in := range inputs {
			if (in.name == in.String()) != labelled {
				continue
			}
			if in.entries == nil {
				c.Problems = append(c.Problems, place{component: "#{CDPEnvironment}"}.problem(component.MissingValue,
					"needs %s, which the chart's values name and which was not found; create it", in.name))
			}
			for _, key := range sortedKeys(in.entries) {
				name := key
				for n := 2; nameTaken(c.Files, name) || n == 2 && !validKey(key); n++ {
					name = fileName(v1alpha1.ValueRef{Kind: "hadoop", Name: fmt.Sprint(n), Key: key})
				}
				c.Files[name] = in.entries[key]
				files = append(files, flow.HadoopFile{Name: key, Path: filepath.Join(r.options.FilesDir, name)})
			}
		}
	}
	// As in Hadoop, the other files build on core-site.xml.
	rank := func(f flow.HadoopFile) string { return strings.TrimPrefix(f.Name, "core-site.xml") }
	slices.SortStableFunc(files, func(a, b flow.HadoopFile) int { return strings.Compare(rank(a), rank(b)) })
	return files
}

func nameTaken(files map[string][]byte, name string) bool {
	_, taken := files[name]
	return taken || slices.Contains([]string{trust.PEMFile, trust.PKCS12File, trust.KeystoreFile, trust.IndexFile}, name)
}
