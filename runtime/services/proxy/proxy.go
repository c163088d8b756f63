// Package proxy describes the proxy that other components connect through.
package proxy

import (
	"net"
	"net/url"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// A Service is the interface behind every "Proxy Configuration Service" property.
type Service interface {
	// URL returns the proxy as [net/http.ProxyURL] takes it, or nil for a direct connection.
	URL() *url.URL
}

const property = "Proxy Configuration Service"

// Property declares a component's reference to a [Service].
func Property() component.Property {
	return component.Property{
		Name: property, Aliases: []string{"proxy-configuration-service"}, Service: component.Interface[Service](),
		Description: "The proxy to go through.",
	}
}

// Chosen returns the proxy of a component that has [Property], or nil.
func Chosen(c *component.Config) *url.URL { return Named(c, property) }

// Named is [Chosen] for a property of another name.
func Named(c *component.Config, name string) *url.URL {
	if service := component.Service[Service](c, name); service != nil {
		return service.URL()
	}
	return nil
}

// Standard is a proxy given by its host and port.
var Standard = &component.Definition{
	Type:    "org.apache.nifi.proxy.StandardProxyConfigurationService",
	Summary: "Describes an HTTP or SOCKS proxy for other components to connect through.",
	Properties: []component.Property{
		{Name: "Proxy Type", Aliases: []string{"proxy-type"}, Required: true, Default: "DIRECT", Choices: component.OneOf("DIRECT", "HTTP", "SOCKS"),
			Description: "The kind of proxy. DIRECT is none."},
		{Name: "SOCKS Version", Aliases: []string{"socks-version"}, Default: "SOCKS5", DependsOn: component.When("Proxy Type", "SOCKS"),
			Choices: []component.Choice{{Value: "SOCKS5"}, {Value: "SOCKS4", Unsupported: "use SOCKS5"}}, Description: "The version of SOCKS."},
		{Name: "Proxy Server Host", Aliases: []string{"proxy-server-host"}, Required: true, DependsOn: proxied, Expressions: component.Environment,
			Validate: component.NonBlank, Description: "The proxy's host."},
		{Name: "Proxy Server Port", Aliases: []string{"proxy-server-port"}, Required: true, DependsOn: proxied, Expressions: component.Environment,
			Validate: component.Port, Description: "The proxy's port."},
		{Name: "Proxy User Name", Aliases: []string{"proxy-user-name"}, Expressions: component.Environment, Description: "The user name for the proxy."},
		{Name: "Proxy User Password", Aliases: []string{"proxy-user-password"}, Expressions: component.Environment, Sensitive: true,
			Description: "The password for the proxy."},
	},
	Provides: component.Interfaces[Service](),
	NewService: func(c *component.Config) (any, error) {
		scheme, ok := map[string]string{"HTTP": "http", "SOCKS": "socks5"}[c.Text("Proxy Type")]
		if !ok {
			return fixed{}, nil
		}
		return fixed{At(scheme, c.Text("Proxy Server Host"), c.Text("Proxy Server Port"), c.Text("Proxy User Name"), c.Text("Proxy User Password"))}, nil
	},
}

var proxied = component.When("Proxy Type", "HTTP", "SOCKS")

type fixed struct{ url *url.URL }

func (f fixed) URL() *url.URL { return f.url }

// At returns the URL of a proxy, or nil if the host is blank.
func At(scheme, host, port, username, password string) *url.URL {
	if host = strings.TrimSpace(host); host == "" {
		return nil
	}
	u := &url.URL{Scheme: scheme, Host: net.JoinHostPort(host, strings.TrimSpace(port))}
	if username != "" {
		u.User = url.UserPassword(username, password)
	}
	return u
}
