package flowdefinition

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/internal/manifest"
)

// The rules for Ingresses, routes and NetworkPolicies are in the chart, which grants them only on request.

const (
	// inboundAnnotation, on a revision's ConfigMap, holds the last inbound that compiled
	// with it. So a new address range replaces no worker, and yet a revision that was
	// rolled back to is never exposed as its successor was meant to be.
	inboundAnnotation = "millrace.dev/inbound"
	// routeAnnotation, on the Service, holds the kind of the flow's route. Routes
	// are not watched, since their kinds may come and go.
	routeAnnotation = "millrace.dev/route"
)

// ExposingKinds returns the kinds that are watched only because an environment allows them.
func ExposingKinds(environment manifest.Environment) (kinds []client.Object) {
	if environment.Allows(manifest.Ingress) {
		kinds = append(kinds, &networkingv1.Ingress{})
	}
	if environment.Allows(manifest.NetworkPolicy) {
		kinds = append(kinds, &networkingv1.NetworkPolicy{})
	}
	return kinds
}

// noteInbound stores the spec's inbound with the revision that the spec compiled to.
func (p *pass) noteInbound(ctx context.Context, rev *stored) error {
	var text []byte
	if in := p.def.Spec.Inbound; in != nil {
		text, _ = json.Marshal(in) // it holds only plain values
	}
	if rev.inbound == string(text) {
		return nil
	}
	rev.inbound = string(text)
	return p.annotate(ctx, rev, inboundAnnotation, rev.inbound)
}

// inbound returns the target's, less what the installation has stopped allowing. While
// a worker runs with other TLS or none, it is that worker's, who is not to be exposed further.
func (p *pass) inbound(ctx context.Context) (in v1alpha1.Inbound, err error) {
	rev := p.target
	for i := range p.pods {
		if name := revisionOf(&p.pods[i]); name != rev.Name && p.target.InboundTLS != nil {
			if old, err := p.load(ctx, name); err != nil {
				return in, err
			} else if old != nil && !reflect.DeepEqual(old.InboundTLS, p.target.InboundTLS) {
				rev = old
			}
		}
	}
	if rev.inbound != "" {
		if err := json.Unmarshal([]byte(rev.inbound), &in); err != nil {
			return in, fmt.Errorf("read the annotation %s of ConfigMap %s: %w", inboundAnnotation, rev.Name, err)
		}
	}
	if len(p.target.Ports) == 0 {
		in.Ingress, in.Gateway = nil, nil
	}
	if !p.Environment.Allows(manifest.Exposure(in.Service.Type)) {
		in.Service.Type = corev1.ServiceTypeClusterIP
	}
	if !p.Environment.Allows(manifest.Gateway) {
		in.Gateway = nil
	}
	return in, nil
}

// applyService puts the policy in place before the Service that it guards.
func (p *pass) applyService(ctx context.Context, in v1alpha1.Inbound) error {
	service := workload.InboundService(p.def, p.target.Revision, p.pods)
	workload.Expose(service, in)
	listens := len(service.Spec.Ports) > 0
	if p.Environment.Allows(manifest.NetworkPolicy) {
		policy := workload.NetworkPolicy(p.def, service, in.AllowedRanges)
		if err := applyIf(ctx, p, listens && len(in.AllowedRanges) > 0, policy); err != nil {
			return err
		}
	}

	kind, existing := workload.RouteKind(in), &corev1.Service{}
	if err := p.cache.Get(ctx, client.ObjectKeyFromObject(service), existing); client.IgnoreNotFound(err) != nil {
		return err
	}
	if last := existing.Annotations[routeAnnotation]; last != "" && last != kind && p.Environment.Allows(manifest.Gateway) {
		if err := p.removeRoute(ctx, last); err != nil {
			return err
		}
	}
	if kind != "" {
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, routeAnnotation, kind)
	}
	return applyIf(ctx, p, listens, service)
}

// applyRoutes makes the Ingress and the Gateway route.
func (p *pass) applyRoutes(ctx context.Context, in v1alpha1.Inbound) (err error) {
	switch {
	case !p.Environment.Allows(manifest.Ingress):
	case in.Ingress != nil:
		_, err = apply(ctx, p, workload.Ingress(p.def, p.target.Revision, in.Ingress))
	default:
		err = p.discard(ctx, p.cache, p.def.Name, &networkingv1.Ingress{})
	}
	if err != nil || in.Gateway == nil {
		return err
	}
	kind, err := p.routeVersion(workload.RouteKind(in))
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("inbound.gateway needs the kind %s, which this cluster does not have; install the Gateway API's definition of it", kind.Kind)
	} else if err == nil {
		_, err = apply(ctx, p, workload.Route(p.def, p.target.Revision, in.Gateway, kind))
	}
	return err
}

func (p *pass) routeVersion(kind string) (schema.GroupVersionKind, error) {
	name := schema.GroupKind{Group: workload.GatewayGroup, Kind: kind}
	mapping, err := p.client.RESTMapper().RESTMapping(name)
	if err != nil {
		return name.WithVersion(""), err
	}
	return mapping.GroupVersionKind, nil
}

func (p *pass) removeRoute(ctx context.Context, kind string) error {
	version, err := p.routeVersion(kind)
	if meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return err
	}
	route := &unstructured.Unstructured{}
	route.SetGroupVersionKind(version)
	return p.discard(ctx, p.live, p.def.Name, route)
}
