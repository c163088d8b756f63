package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/services/proxy"
	"millrace.dev/millrace/runtime/services/ssl"
)

// callerProperties are those that GetHTTP and PostHTTP share.
func callerProperties(urlScope component.ExpressionScope) []component.Property {
	return []component.Property{
		{Name: "URL", Required: true, Expressions: urlScope, Validate: component.Parses("a URL", parseURL), Description: "The http or https URL to call."},
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](), Description: "The trust and the identity for HTTPS."},
		{Name: "Username", Validate: username, Description: "The user name for Basic authentication."},
		{Name: "Password", Sensitive: true, Description: "The password for Basic authentication."},
		{Name: "Connection Timeout", Required: true, Default: "30 sec", Validate: component.TimePeriod, Description: "How long connecting may take."},
		{Name: "Data Timeout", Required: true, Default: "30 sec", Validate: component.TimePeriod, Description: "How long the server may stall."},
		{Name: "User Agent", Description: "The User-Agent header. Without it, none is sent."},
		proxy.Property(),
		{Name: "Proxy Host", Description: "The HTTP proxy to go through."},
		{Name: "Proxy Port", Required: true, DependsOn: component.When("Proxy Host"), Validate: component.Port, Description: "The proxy's port."},
	}
}

// A caller makes the requests that callerProperties describe.
type caller struct {
	*client
	requests  *requestBuilder
	secretURL bool
}

func newCaller(c *component.Config) caller {
	l := newPlainClient(c, "Data Timeout", cmp.Or(proxy.Chosen(c), proxy.At("http", c.Text("Proxy Host"), c.Text("Proxy Port"), "", "")))
	l.http.CheckRedirect = stayPut
	return caller{l, &requestBuilder{
		method: expression.Literal(http.MethodGet), url: c.Expression("URL"), userAgent: c.Expression("User Agent"),
		username: c.Text("Username"), password: c.Text("Password"),
	}, c.Sensitive("URL")}
}

func (c caller) call(ctx context.Context, r *http.Request) (*reply, error) {
	answer, err := c.do(ctx, r)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		// Its text repeats the URL, query and all.
		if err = wrapped.Err; c.secretURL {
			err = errors.New("the server cannot be reached")
		}
	}
	return answer, err
}
