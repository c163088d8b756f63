package flowdefinition

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/runtime/component"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=list;watch;patch;delete

// fitClaims brings the workers' claims in line with the StatefulSet's templates,
// which shape only new ones. It never deletes a claim that has a volume.
func (p *pass) fitClaims(ctx context.Context) error {
	var claims corev1.PersistentVolumeClaimList
	if err := p.cache.List(ctx, &claims, p.inFlow()...); err != nil {
		return fmt.Errorf("list the claims: %w", err)
	}
	slices.SortFunc(claims.Items, func(a, b corev1.PersistentVolumeClaim) int { return strings.Compare(a.Name, b.Name) })
	for i := range claims.Items {
		if err := p.reportKept(ctx, &claims.Items[i]); err != nil {
			return err
		}
	}
	for _, template := range p.set.Spec.VolumeClaimTemplates {
		for i := range claims.Items {
			claim := &claims.Items[i]
			if strings.HasPrefix(claim.Name, template.Name+"-"+p.def.Name+"-") && claim.DeletionTimestamp.IsZero() {
				if err := p.fitClaim(ctx, claim, &template); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (p *pass) fitClaim(ctx context.Context, claim, template *corev1.PersistentVolumeClaim) error {
	if claim.Spec.VolumeName == "" {
		// One that asked for a wrong class or size would keep its worker pending for ever.
		// One that waits for a particular volume or snapshot is being restored, and stays.
		restoring := claim.Spec.DataSource != nil || claim.Spec.DataSourceRef != nil || claim.Spec.Selector != nil
		asked := claim.Annotations[workload.StorageAnnotation]
		if !restoring && asked != "" && asked != template.Annotations[workload.StorageAnnotation] {
			return p.remove(ctx, claim, client.Preconditions{UID: &claim.UID, ResourceVersion: &claim.ResourceVersion})
		}
		return nil
	}

	have, want := claim.Spec.Resources.Requests.Storage(), template.Spec.Resources.Requests.Storage()
	if claim.Status.Phase != corev1.ClaimBound || have.Cmp(*want) >= 0 {
		return nil
	}
	patch := client.MergeFrom(claim.DeepCopy())
	claim.Spec.Resources.Requests[corev1.ResourceStorage] = *want
	err := p.client.Patch(ctx, claim, patch)
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		p.problems = append(p.problems, component.Problem{
			Severity: component.Warning, Code: component.UnsupportedSetting,
			Message: fmt.Sprintf("claim %s stays at %s, because it cannot grow to %s: %v", claim.Name, have, want, err),
		})
	} else if err != nil {
		return fmt.Errorf("grow claim %s: %w", claim.Name, err)
	}
	return nil
}
