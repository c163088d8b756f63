package importer

import (
	"maps"
	"slices"
	"strings"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/internal/manifest"
)

type kustomization struct {
	APIVersion         string      `json:"apiVersion"`
	Kind               string      `json:"kind"`
	Resources          []string    `json:"resources"`
	ConfigMapGenerator []generator `json:"configMapGenerator,omitempty"`
	Configurations     []string    `json:"configurations"`
}

type generator struct {
	Name  string   `json:"name"`
	Files []string `json:"files"`
}

// A nameReference tells Kustomize which fields name objects of one kind.
type nameReference struct {
	Kind       string      `json:"kind"`
	FieldSpecs []fieldSpec `json:"fieldSpecs"`
}

type fieldSpec struct {
	Kind string `json:"kind"`
	Path string `json:"path"`
}

// Base returns the files of a Kustomize base, by name.
func (r *Result) Base() (map[string][]byte, error) {
	const definitionFile, referencesFile = "flow.yaml", "name-references.yaml"
	files := map[string][]byte{}
	base := kustomization{
		APIVersion: "kustomize.config.k8s.io/v1beta1", Kind: "Kustomization",
		Resources: []string{definitionFile}, Configurations: []string{referencesFile},
	}
	if r.source != nil {
		ref := r.definition.Spec.Source.ConfigMapKeyRef
		files[ref.Key], base.ConfigMapGenerator = r.source, []generator{{ref.Name, []string{ref.Key}}}
	}
	for name, content := range map[string]any{
		"kustomization.yaml": base,
		definitionFile:       r.definition,
		referencesFile:       map[string]any{"nameReference": r.nameReferences()},
	} {
		var err error
		if files[name], err = manifest.Encode(content); err != nil {
			return nil, err
		}
	}
	files[definitionFile] = slices.Concat(r.header, files[definitionFile])
	files[referencesFile] = slices.Concat([]byte(referencesComment), files[referencesFile])
	return files, nil
}

const referencesComment = `# The fields that Kustomize rewrites when it renames an object, as its generators
# do. Its paths have no wildcard: add one for each new entry of parameterRefs or
# propertyRefs that names a generated object.
`

func (r *Result) nameReferences() []nameReference {
	secrets := []string{"parametersFrom/secretRef/name", "volumes/secret/secretName"}
	add := func(refs map[string]v1alpha1.ValueRef, parents ...string) {
		for _, key := range slices.Sorted(maps.Keys(refs)) {
			segments := slices.Concat(parents, []string{key, "name"})
			for i, segment := range segments {
				segments[i] = strings.ReplaceAll(segment, "/", `\/`)
			}
			secrets = append(secrets, strings.Join(segments, "/"))
		}
	}
	spec := &r.definition.Spec
	add(spec.ParameterRefs, "parameterRefs")
	for _, key := range slices.Sorted(maps.Keys(spec.Processors)) {
		add(spec.Processors[key].PropertyRefs, "processors", key, "propertyRefs")
	}
	for _, key := range slices.Sorted(maps.Keys(spec.Services)) {
		add(spec.Services[key].PropertyRefs, "services", key, "propertyRefs")
	}
	return []nameReference{
		referencesTo(v1alpha1.KindConfigMap, "source/configMapKeyRef/name", "parametersFrom/configMapRef/name", "volumes/configMap/name"),
		referencesTo(v1alpha1.KindSecret, secrets...),
		referencesTo("PersistentVolumeClaim", "volumes/persistentVolumeClaim/claimName"),
	}
}

func referencesTo(kind string, paths ...string) nameReference {
	reference := nameReference{Kind: kind}
	for _, path := range paths {
		reference.FieldSpecs = append(reference.FieldSpecs, fieldSpec{v1alpha1.KindFlowDefinition, "spec/" + path})
	}
	return reference
}
