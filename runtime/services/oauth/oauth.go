// Package oauth gets OAuth 2.0 access tokens for other components. One token is
// shared by all of a service's users until it is about to expire.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/proxy"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/runtime/stall"
)

// A Provider is the interface behind every "OAuth2 Access Token Provider" property.
type Provider interface {
	// Token returns a current access token. Its errors are no fault of any
	// FlowFile, so they are marked by [component.Retry].
	Token(ctx context.Context) (string, error)
	// Reject says that a server has refused a token, so that it is not given again.
	Reject(token string)
}

const formPrefix = "FORM."

// Standard asks an authorization server for tokens.
var Standard = &component.Definition{
	Type:    "org.apache.nifi.oauth2.StandardOauth2AccessTokenProvider",
	Summary: "Gets OAuth 2.0 access tokens, and renews them before they expire. While it can get none, FlowFiles wait in their queue.",
	Properties: []component.Property{
		{Name: "Authorization Server URL", Aliases: []string{"authorization-server-url"}, Required: true, Expressions: component.Environment,
			Validate: component.AbsoluteURL, Description: "The token endpoint."},
		{Name: "Client Authentication Strategy", Aliases: []string{"client-authentication-strategy"}, Required: true, Default: "REQUEST_BODY",
			Choices: component.OneOf("REQUEST_BODY", "BASIC_AUTHENTICATION"), Description: "Where the client's ID and secret are sent."},
		{Name: "Grant Type", Aliases: []string{"grant-type"}, Required: true, Default: "password", Description: "What is exchanged for a token.",
			Choices: []component.Choice{
				{Value: "password", Aliases: []string{"User Password"}},
				{Value: "client_credentials", Aliases: []string{"Client Credentials"}},
				{Value: "refresh_token", Aliases: []string{"Refresh Token"}},
			}},
		{Name: "Username", Aliases: []string{"service-user-name"}, Required: true, DependsOn: component.When("Grant Type", "password"),
			Expressions: component.Environment, Validate: component.NonBlank, Description: "The user to act as."},
		{Name: "Password", Aliases: []string{"service-password"}, Required: true, DependsOn: component.When("Grant Type", "password"),
			Sensitive: true, Validate: component.NonBlank, Description: "That user's password."},
		{Name: "Refresh Token", Aliases: []string{"refresh-token"}, Required: true, DependsOn: component.When("Grant Type", "refresh_token"),
			Sensitive: true, Expressions: component.Environment, Validate: component.NonBlank, Description: "The refresh token to begin with."},
		{Name: "Client ID", Aliases: []string{"client-id"}, Expressions: component.Environment, Validate: component.NonBlank, Description: "The client's ID."},
		{Name: "Client Secret", Aliases: []string{"client-secret", "Client secret"}, Required: true, DependsOn: component.When("Client ID"),
			Sensitive: true, Validate: component.NonBlank, Description: "The client's secret."},
		{Name: "Scope", Aliases: []string{"scope"}, Description: "The scopes to ask for, with spaces between them."},
		{Name: "Resource", Aliases: []string{"resource"}, Description: "The resource that the token is for."},
		{Name: "Audience", Aliases: []string{"audience"}, Description: "The audience that the token is for."},
		{Name: "Refresh Window", Aliases: []string{"refresh-window"}, Required: true, Default: "0 s", Validate: component.TimePeriod,
			Description: "How long before its end a token is renewed. It is at least 10 seconds, or a tenth of a shorter life."},
		{Name: "Default Expiration Time", Required: true, Default: "1 hour", Validate: component.TimePeriod,
			Description: "The life of a token for which the server states none."},
		{Name: "SSL Context Service", Aliases: []string{"ssl-context-service"}, Service: component.Interface[ssl.Provider](),
			Description: "The trust and the identity for HTTPS."},
		{Name: "HTTP Protocols", Default: "H2_HTTP_1_1", DependsOn: component.When("SSL Context Service"), Description: "Tokens are fetched over HTTP/1.1.",
			Choices: []component.Choice{
				{Value: "HTTP_1_1", Aliases: []string{"http/1.1"}},
				{Value: "H2_HTTP_1_1", Aliases: []string{"h2 http/1.1"}},
				{Value: "H2", Unsupported: "choose H2_HTTP_1_1"},
			}},
		proxy.Property(),
	},
	Dynamic: &component.Property{Name: formPrefix + "NAME", Expressions: component.Environment, Description: "A further field of the token request."},
	Check: func(c *component.Config) {
		if c.Text("Grant Type") == "client_credentials" && !c.Has("Client ID") {
			c.Invalid("Client ID", "is needed for the client_credentials grant")
		}
		for _, name := range c.Dynamic() {
			if !strings.HasPrefix(name, formPrefix) {
				c.Invalid(name, "is not a property of this service; to send it as a field, name it %s%s", formPrefix, name)
			}
		}
	},
	Provides:   component.Interfaces[Provider](),
	NewService: newProvider,
}

const (
	silenceLimit = 10 * time.Second
	// minWindow keeps a token from expiring on its way to a server.
	minWindow = 10 * time.Second
)

type provider struct {
	url    string
	client *http.Client
	// grant holds the fields that get a first token, and common those of every request.
	grant, common       url.Values
	window, defaultLife time.Duration

	mu              sync.Mutex
	access, refresh string
	renewAt         time.Time
}

func newProvider(c *component.Config) (any, error) {
	fields := func(properties map[string]string) url.Values {
		values := url.Values{}
		for field, property := range properties {
			// Trimming forgives a Secret's last newline.
			if text := strings.TrimSpace(c.Text(property)); text != "" {
				values.Set(field, text)
			}
		}
		return values
	}
	p := &provider{
		url: c.Text("Authorization Server URL"), client: stall.Client(silenceLimit, ssl.ClientSettings(c, "SSL Context Service"), proxy.Chosen(c)),
		window: c.Duration("Refresh Window"), defaultLife: c.Duration("Default Expiration Time"),
		grant:  fields(map[string]string{"grant_type": "Grant Type", "username": "Username", "password": "Password", "refresh_token": "Refresh Token"}),
		common: fields(map[string]string{"scope": "Scope", "resource": "Resource", "audience": "Audience"}),
	}
	client := fields(map[string]string{"client_id": "Client ID", "client_secret": "Client Secret"})
	if c.Has("Client ID") && c.Text("Client Authentication Strategy") == "BASIC_AUTHENTICATION" {
		p.client.Transport = basic{p.client.Transport, client.Get("client_id"), client.Get("client_secret")}
	} else {
		maps.Copy(p.common, client)
	}
	for _, name := range c.Dynamic() {
		p.common.Set(strings.TrimPrefix(name, formPrefix), c.Text(name))
	}
	return p, nil
}

// basic sends the credentials as they are, as NiFi does. The library would percent-encode them.
type basic struct {
	next       http.RoundTripper
	id, secret string
}

func (b basic) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.SetBasicAuth(b.id, b.secret)
	return b.next.RoundTrip(r)
}

func (p *provider) Token(ctx context.Context) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().Before(p.renewAt) {
		return p.access, nil
	}
	if p.refresh != "" && p.request(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {p.refresh}}) == nil {
		return p.access, nil
	}
	if err := p.request(ctx, p.grant); err != nil {
		return "", component.Retry(fmt.Errorf("cannot get an OAuth2 access token: %w", err))
	}
	return p.access, nil
}

func (p *provider) Reject(token string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if token == p.access {
		p.renewAt = time.Time{}
	}
}

func (p *provider) request(ctx context.Context, grant url.Values) error {
	fields := maps.Clone(p.common)
	maps.Copy(fields, grant)
	// This is the library's one way to send fields of our own, and it lets grant_type be any.
	config := clientcredentials.Config{TokenURL: p.url, EndpointParams: fields, AuthStyle: oauth2.AuthStyleInParams}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, p.client))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The rest of the body may repeat a credential.
		return fmt.Errorf("the authorization server answered %s", strings.TrimSpace(refused.Response.Status+" "+refused.ErrorCode))
	} else if err != nil {
		return err
	}
	life := p.defaultLife
	if !token.Expiry.IsZero() {
		life = time.Until(token.Expiry)
	}
	p.access, p.refresh = token.AccessToken, cmp.Or(token.RefreshToken, p.refresh)
	p.renewAt = time.Now().Add(life - max(p.window, min(minWindow, life/10)))
	return nil
}
