package ssl

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// ClientSettings returns [Provider.ClientConfig] of the service that a property
// names, or nil if it names none.
func ClientSettings(c *component.Config, property string) func() *tls.Config {
	if provider := component.Service[Provider](c, property); provider != nil {
		return provider.ClientConfig
	}
	return nil
}

// Dialer asks for the settings at each connection, to follow renewed
// certificates. With nil settings, it trusts the system's authorities.
func Dialer(settings func() *tls.Config, timeout time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: timeout}}
		if settings != nil {
			dialer.Config = settings()
		}
		return dialer.DialContext(ctx, network, address)
	}
}
