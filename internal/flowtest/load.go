package flowtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"millrace.dev/millrace/internal/manifest"
)

// testsFolder keeps test files out of the way of `kubectl apply -f`.
const testsFolder = "tests"

// flow loads the flow under test.
func (s *suite) flow(ctx context.Context) (manifest.Flow, error) {
	generated, err := s.generate(ctx)
	if err != nil {
		return manifest.Flow{}, s.errorf(s.Line, "%w", err)
	}
	var paths []string
	if len(generated) > 0 {
		paths = append(paths, manifest.Stdin)
	}
	for _, path := range s.flowPaths() {
		paths = append(paths, s.locate(path))
	}
	set := manifest.Load(paths, bytes.NewReader(generated))
	if err := set.Problems.Err(); err != nil {
		return manifest.Flow{}, s.errorf(s.Line, "the flow cannot be read:\n%w", err)
	}
	var names []string
	flows := slices.DeleteFunc(set.Flows(), func(f manifest.Flow) bool {
		names = append(names, f.Definition.Name)
		return s.Name != "" && s.Name != f.Definition.Name
	})
	switch {
	case len(names) == 0:
		return manifest.Flow{}, s.errorf(s.Line, "there is no FlowDefinition and no NiFi file in %s; say where the flow is with flow", strings.Join(paths, ", "))
	case len(flows) != 1:
		return manifest.Flow{}, s.errorf(s.Line, "set name to one of the flows: %s", strings.Join(names, ", "))
	}
	return flows[0], nil
}

func (s *suite) flowPaths() []string {
	if s.Flow != nil || s.Kustomize != "" {
		return s.Flow
	}
	if path, _ := filepath.Abs(s.path); filepath.Base(filepath.Dir(path)) == testsFolder {
		return []string{".."}
	}
	return []string{"."}
}

// generate returns the manifests that are in no file.
func (s *suite) generate(ctx context.Context) (manifests []byte, err error) {
	if s.Kustomize != "" {
		dir, err := filepath.Abs(s.locate(s.Kustomize))
		if err == nil {
			manifests, err = exec.CommandContext(ctx, "kubectl", "kustomize", dir).Output()
		}
		if exit, failed := errors.AsType[*exec.ExitError](err); failed {
			return nil, errors.New("kubectl kustomize: " + strings.TrimSpace(string(exit.Stderr)))
		} else if err != nil {
			return nil, err
		}
	}
	for name, paths := range s.ConfigMapFiles {
		data := map[string][]byte{}
		for key, path := range paths {
			if data[key], err = manifest.ReadFile(s.locate(path), nil); err != nil {
				return nil, err
			}
		}
		object, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]string{"name": name}, "binaryData": data})
		if err != nil {
			return nil, err
		}
		manifests = slices.Concat(manifests, []byte("\n---\n"), object)
	}
	return manifests, nil
}
