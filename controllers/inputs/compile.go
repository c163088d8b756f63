package inputs

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
)

// Compiled is a FlowDefinition, compiled for a cluster.
type Compiled struct {
	Problems component.Problems
	// ControllerServices names those that the flow uses.
	ControllerServices []string
	// Plan and Content are usable only if Problems has no errors.
	Plan    *flow.Plan
	Content *revision.Revision
}

// Compile judges a flow as far as can be done without starting it. The reconciler
// and the webhook share it. An error means that something could not be read.
func Compile(ctx context.Context, getter manifest.Getter, def *v1alpha1.FlowDefinition, registry *component.Registry) (*Compiled, error) {
	resolution, err := manifest.Resolve(ctx, getter, def, manifest.Options{FilesDir: revision.SecretDir, Cluster: true})
	if err != nil {
		return nil, err
	}
	result := resolution.Compile(registry)
	if err := resolution.Err(); err != nil {
		return nil, err
	}
	c := &Compiled{Problems: result.Problems, Plan: result.Plan}
	for _, ref := range result.Refs {
		if ref.Kind == v1alpha1.KindControllerService {
			c.ControllerServices = append(c.ControllerServices, ref.Name)
		}
	}
	c.Problems = append(c.Problems, workload.Check(def, c.Plan)...)
	for _, volume := range def.Spec.Volumes {
		if err := c.checkVolume(ctx, getter, volume); err != nil {
			return nil, err
		}
	}
	if c.Problems.HasErrors() {
		return c, nil
	}
	if c.Content, err = revision.Encode(c.Plan, result.Files); err != nil {
		c.refuse(component.UnsupportedSetting, err.Error())
	}
	return c, nil
}

// checkVolume holds a flow back until what it mounts exists. Otherwise a running
// worker would be replaced by one that cannot start.
func (c *Compiled) checkVolume(ctx context.Context, getter manifest.Getter, v v1alpha1.Volume) (err error) {
	required := func(optional *bool) bool { return optional == nil || !*optional }
	var ref manifest.Ref
	switch {
	case v.ConfigMap != nil && required(v.ConfigMap.Optional):
		ref = manifest.Ref{Kind: v1alpha1.KindConfigMap, Name: v.ConfigMap.Name}
		_, err = getter.ConfigMap(ctx, ref.Name)
	case v.Secret != nil && required(v.Secret.Optional):
		ref = manifest.Ref{Kind: v1alpha1.KindSecret, Name: v.Secret.SecretName}
		_, err = getter.Secret(ctx, ref.Name)
	}
	if apierrors.IsNotFound(err) {
		c.refuse(component.MissingValue, fmt.Sprintf("volume %q needs %v, which was not found; create it, or mark it optional", v.Name, ref))
		return nil
	}
	return err
}

func (c *Compiled) refuse(code component.Code, message string) {
	c.Problems = append(c.Problems, component.Problem{Severity: component.Error, Code: code, Message: message})
}
