package flowdefinition

import (
	"context"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/inputs"
	"millrace.dev/millrace/controllers/workload"
)

// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch;create;patch;delete

// failureAnnotation, on a revision's ConfigMap, says why it was rolled back.
// Deleting the ConfigMap therefore tries the revision again.
const failureAnnotation = "millrace.dev/failure"

// stored is a revision that exists in the cluster.
type stored struct {
	workload.Revision
	// failure says why the workers could not start it, or is "".
	failure string
	// inbound is the value of [inboundAnnotation].
	inbound string
}

func storedIn(configMap *corev1.ConfigMap, rev workload.Revision) *stored {
	return &stored{rev, configMap.Annotations[failureAnnotation], configMap.Annotations[inboundAnnotation]}
}

// store makes sure that a compiled flow exists as a revision.
func (p *pass) store(ctx context.Context, compiled *inputs.Compiled) (*stored, error) {
	salt, err := ensure(ctx, p, workload.SaltSecret(p.def, []byte(rand.Text())))
	if err != nil {
		return nil, err
	}
	rev := workload.NewRevision(p.def, workload.NewSpec(p.def, compiled.Plan, p.Workers), compiled.Content, salt)
	if _, err := ensure(ctx, p, workload.RevisionSecret(p.def, rev, compiled.Content)); err != nil {
		return nil, err
	}
	configMap, err := ensure(ctx, p, workload.RevisionConfigMap(p.def, rev, compiled.Content))
	if err != nil {
		return nil, err
	}
	s := storedIn(configMap, rev)
	return s, p.noteInbound(ctx, s)
}

// load returns a revision by name, or nil if it is gone.
func (p *pass) load(ctx context.Context, name string) (*stored, error) {
	if name == "" {
		return nil, nil
	}
	configMap := &corev1.ConfigMap{}
	for _, half := range []client.Object{configMap, &corev1.Secret{}} {
		if found, err := p.find(ctx, name, half); !found {
			return nil, err
		}
	}
	rev, err := workload.ReadRevision(configMap)
	if err != nil {
		return nil, err
	}
	return storedIn(configMap, rev), nil
}

func (p *pass) markFailed(ctx context.Context, rev *stored, failure string) error {
	rev.failure = failure
	return p.annotate(ctx, rev, failureAnnotation, failure)
}

func (p *pass) annotate(ctx context.Context, rev *stored, key, value string) error {
	before := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.def.Namespace, Name: rev.Name}}
	marked := before.DeepCopy()
	marked.Annotations = map[string]string{key: value}
	if err := p.client.Patch(ctx, marked, client.MergeFrom(before)); err != nil {
		return fmt.Errorf("set %s on revision %s: %w", key, rev.Name, err)
	}
	return nil
}

// prune deletes the revisions that nothing runs, wants or may go back to. It
// comes after the status is written, which names the last of these.
func (p *pass) prune(ctx context.Context) error {
	keep := sets.New("", p.def.Status.Revision, p.def.Status.LastGoodRevision)
	if p.wanted != nil {
		keep.Insert(p.wanted.Name)
	}
	if p.set != nil {
		keep.Insert(revisionOf(&p.set.Spec.Template))
	}
	for i := range p.pods {
		keep.Insert(revisionOf(&p.pods[i]))
	}
	for _, kind := range []string{v1alpha1.KindConfigMap, v1alpha1.KindSecret} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind + "List"))
		if err := p.cache.List(ctx, &list, p.inFlow()...); err != nil {
			return fmt.Errorf("list the revisions: %w", err)
		}
		for i := range list.Items {
			if obj := &list.Items[i]; !keep.Has(revisionOf(obj)) && workload.BelongsTo(obj, p.def) {
				obj.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
				if err := p.remove(ctx, obj); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func revisionOf(obj metav1.Object) string { return obj.GetLabels()[workload.RevisionLabel] }
