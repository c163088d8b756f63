package flow

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

const (
	// InboundSSL is the name of the service that a FlowDefinition's inbound.tls provides.
	InboundSSL = "millrace-inbound-ssl"
	// InboundSSLDisplayName is what Cloudera's flows call it.
	InboundSSLDisplayName = "Inbound SSL Context Service"
)

func isInboundSSL(name string) bool { return fold(path.Base(name)) == fold(InboundSSLDisplayName) }

// inboundSSL returns the service of inbound.tls, or nil.
func (c *compiler) inboundSSL() *unit {
	if found := c.sharedKeys[InboundSSL]; len(found) > 0 {
		return found[0]
	}
	return nil
}

// deferToInboundSSL makes the flow's own service of that name stand for the
// provided one. In a flow for Cloudera it is a placeholder, which the platform fills in.
func (c *compiler) deferToInboundSSL(u *unit) {
	if provided := c.inboundSSL(); provided != nil && u.kind == service && u.shared == nil && isInboundSSL(u.name) {
		u.standsFor = provided
	}
}

// checkInbound makes sure that a listener gives the protection that inbound.tls promises.
func (c *compiler) checkInbound(u *unit) {
	provided, properties := c.inboundSSL(), u.definition.Properties
	if provided == nil || !slices.ContainsFunc(properties, func(p component.Property) bool { return p.Listens != "" }) {
		return
	}
	if !slices.Contains(u.uses, provided) {
		u.report(component.Warning, component.Invalid, "", "listens without the protection of inbound.tls; set its SSL Context Service to %q", InboundSSLDisplayName)
		return
	}
	for _, p := range properties {
		if !strings.HasPrefix(p.Name, "Client Auth") {
			continue
		}
		// NiFi's listeners have two vocabularies. AUTO follows the service.
		mode := strings.ToUpper(cmp.Or(u.settings.Properties[p.Name].Text, p.Default))
		switch is := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(mode, prefix) })
		}; {
		case c.spec.Platform.MutualTLS && is("NO", "WANT"):
			u.invalid(p.Name, "lets in clients with no certificate, although inbound.tls.clientCA asks for mutual TLS; make it require one, or remove clientCA")
		case !c.spec.Platform.MutualTLS && is("REQUIRED", "NEED", "WANT"):
			u.invalid(p.Name, "asks clients for a certificate, and there is no authority to check it with; set inbound.tls.clientCA, or turn this off")
		}
	}
}
