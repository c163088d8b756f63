package manifest

import (
	"net/netip"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
	"millrace.dev/millrace/runtime/trust"
)

// An Exposure is something that a flow's inbound may ask for only if the
// installation allows it, because it goes beyond a pod and a ClusterIP Service.
type Exposure string

// The exposures. A NetworkPolicy is one because it can also open what another has closed.
const (
	NodePort      Exposure = "NodePort"
	LoadBalancer  Exposure = "LoadBalancer"
	Ingress       Exposure = "Ingress"
	Gateway       Exposure = "Gateway"
	NetworkPolicy Exposure = "NetworkPolicy"
)

// Allows reports whether flows may ask for an exposure.
func (e Environment) Allows(exposure Exposure) bool { return slices.Contains(e.Exposures, exposure) }

// inboundTLS provides the Inbound SSL Context Service. On a cluster its files are
// mounted from their own objects, so that a renewal makes no new revision.
func (r *Resolution) inboundTLS(tls *v1alpha1.InboundTLS) {
	at, broken := place{component: "inbound.tls"}, len(r.own.problems)
	file := func(from v1alpha1.ValueRef, mounted string) (string, []byte) {
		data, _ := r.own.entry(at, Ref{from.Kind, from.Name}, from.Key)
		if from.AsFile = true; r.options.Cluster || data == nil {
			return path.Join(revision.InboundDir, mounted), data
		}
		return r.own.value(at, from).Text, data
	}
	own := func(key string) v1alpha1.ValueRef {
		return v1alpha1.ValueRef{Kind: v1alpha1.KindSecret, Name: tls.SecretName, Key: key}
	}
	chainFile, chain := file(own(corev1.TLSCertKey), corev1.TLSCertKey)
	keyFile, key := file(own(corev1.TLSPrivateKeyKey), corev1.TLSPrivateKeyKey)
	// A Secret may be empty until its certificate is issued, so these count as missing.
	if _, err := trust.PEMIdentity(chain, key); err != nil && len(r.own.problems) == broken {
		r.own.report(at, component.MissingValue, "needs a certificate and its key in Secret %q, whose own cannot be used: %v", tls.SecretName, err)
	}
	properties := map[string]string{
		"Private Key Source": "FILES", "Certificate Chain Location": chainFile, "Private Key Location": keyFile,
		"Certificate Authorities Source": "SYSTEM",
	}
	if from := tls.ClientCA; from != nil {
		authoritiesFile, authorities := file(*from, revision.ClientCAFile)
		if _, err := trust.Certificates(authorities, ""); err != nil && authorities != nil {
			r.own.report(at, component.MissingValue, "needs certificates in the key %q of %v, which cannot be used: %v", from.Key, Ref{from.Kind, from.Name}, err)
		}
		properties["Certificate Authorities Source"], properties["Certificate Authorities"] = "PROPERTIES", authoritiesFile
	}
	// It wins over a ControllerService of that name, being the flow's own choice.
	r.Spec.Shared = slices.DeleteFunc(r.Spec.Shared, func(s flow.SharedService) bool {
		return s.Name == flow.InboundSSL || s.DisplayName == flow.InboundSSLDisplayName
	})
	delete(r.shared, flow.InboundSSL)
	r.Spec.Shared = append(r.Spec.Shared, flow.SharedService{
		Name: flow.InboundSSL, DisplayName: flow.InboundSSLDisplayName,
		ServiceSpec: flow.ServiceSpec{Type: "PEMEncodedSSLContextProvider", Layer: flow.Layer{Properties: properties}},
	})
}

// checkInbound judges inbound against the plan's listeners and the installation.
func (r *Resolution) checkInbound(c *Compiled) {
	in, compiled := r.inbound, c.Plan != nil && !c.Problems.HasErrors()
	refuse := func(field, format string, args ...any) {
		c.Problems = append(c.Problems, place{component: "inbound." + field}.problem(component.Invalid, format, args...))
	}
	needs := func(field string, exposure Exposure) {
		if r.options.Cluster && !r.options.Preview && !r.own.getter.Environment().Allows(exposure) {
			refuse(field, "is not allowed by this installation; remove it, or have %s added to inbound.allow in the chart's values", exposure)
		}
	}
	// Only a flow that compiles is sure to have all its ports and services.
	leadsTo := func(field string, port int32) {
		var ports []int
		for _, p := range c.Plan.Ports {
			if p.Protocol == component.TCP {
				ports = append(ports, p.Number)
			}
		}
		if len(ports) == 0 {
			refuse(field, "leads nowhere, because the flow listens on no TCP port; remove it, or add a listener")
		} else if !slices.Contains(ports, int(port)) && (port != 0 || len(ports) > 1) {
			refuse(field+".port", "has to be one of the ports that the flow listens on: %v", ports)
		}
	}

	kind := in.Service.Type
	if kind != "" && kind != corev1.ServiceTypeClusterIP {
		needs("service.type", Exposure(kind))
	}
	if in.Ingress != nil {
		if needs("ingress", Ingress); compiled {
			leadsTo("ingress", in.Ingress.Port)
		}
	}
	if in.Gateway != nil {
		if needs("gateway", Gateway); compiled {
			leadsTo("gateway", in.Gateway.Port)
		}
	}
	if in.TLS != nil && compiled && !c.Plan.Uses(flow.InboundSSL) {
		refuse("tls", "protects nothing; set the listener's SSL Context Service to %q", flow.InboundSSLDisplayName)
	}
	for _, text := range in.AllowedRanges {
		if prefix, err := netip.ParsePrefix(text); err != nil {
			refuse("allowedRanges", "has %q, which is no range; write one as 203.0.113.0/24, and one address as 203.0.113.7/32", text)
		} else if prefix.Masked() != prefix {
			refuse("allowedRanges", "has %q, which is ambiguous; write %s for the range, or %s/%d for the address", text, prefix.Masked(), prefix.Addr(), prefix.Addr().BitLen())
		}
	}
	// A load balancer filters by itself.
	if proxied := in.Ingress != nil || in.Gateway != nil; len(in.AllowedRanges) > 0 && (proxied || kind != corev1.ServiceTypeLoadBalancer) {
		if needs("allowedRanges", NetworkPolicy); proxied {
			warning := place{component: "inbound.allowedRanges"}.problem(component.Invalid,
				"sees the address of the ingress controller or the gateway, not its client's; include its pods' range, and filter its clients there")
			warning.Severity = component.Warning
			c.Problems = append(c.Problems, warning)
		}
	}
}
