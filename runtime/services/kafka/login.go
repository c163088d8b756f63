package kafka

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/sasl"
	gssapi "github.com/twmb/franz-go/pkg/sasl/kerberos"
	bearer "github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/kerberos"
	"millrace.dev/millrace/runtime/services/oauth"
)

const (
	tokenService = "oauth2-access-token-provider-service"
	// extensionPrefix starts the client properties that go along with an access token.
	extensionPrefix = "sasl_extension_"
)

func loginProperties() []component.Property {
	withPassword := component.When("sasl.mechanism", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
	withKerberos := component.When("sasl.mechanism", "GSSAPI")
	return []component.Property{
		{Name: "sasl.mechanism", Aliases: []string{"SASL Mechanism"}, Required: true, Default: "GSSAPI",
			DependsOn: component.When("security.protocol", "SASL_PLAINTEXT", "SASL_SSL"), Description: "How to log in. GSSAPI is Kerberos.",
			Choices: append(component.OneOf("GSSAPI", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"),
				component.Choice{Value: "AWS_MSK_IAM", Unsupported: "use SCRAM or a client certificate"})},
		{Name: "sasl.username", Aliases: []string{"SASL Username", "Username"}, Expressions: component.Environment, DependsOn: withPassword,
			Description: "The name to log in as."},
		{Name: "sasl.password", Aliases: []string{"SASL Password", "Password"}, Sensitive: true, Expressions: component.Environment, DependsOn: withPassword,
			Description: "The user's password."},
		{Name: "sasl.token.auth", Aliases: []string{"Token Authentication", "Token Auth"}, Default: "false", Validate: component.Boolean,
			DependsOn:   component.When("sasl.mechanism", "SCRAM-SHA-256", "SCRAM-SHA-512"),
			Description: "Whether the name and the password are those of a delegation token."},
		{Name: "kerberos-user-service", Aliases: []string{"Kerberos User Service"}, Service: component.Interface[kerberos.User](), DependsOn: withKerberos,
			Description: "The Kerberos user to log in as."},
		{Name: "kerberos-credentials-service", Aliases: []string{"Kerberos Credentials Service"}, Service: component.Interface[kerberos.User](), DependsOn: withKerberos,
			Description: "The same, as older flows give it."},
		{Name: "sasl.kerberos.principal", Aliases: []string{"Kerberos Principal"}, Expressions: component.Environment, DependsOn: withKerberos,
			Description: "The principal to log in as, if no service gives one."},
		{Name: "sasl.kerberos.keytab", Aliases: []string{"Kerberos Keytab"}, Expressions: component.Environment, Resource: component.File, DependsOn: withKerberos,
			Description: "The file that holds that principal's keys."},
		{Name: "sasl.kerberos.service.name", Aliases: []string{"Kerberos Service Name"}, Expressions: component.Environment, DependsOn: withKerberos,
			Description: "The first part of the brokers' principals. Without it, kafka."},
		{Name: tokenService, Aliases: []string{"OAuth2 Access Token Provider Service"}, Required: true, Service: component.Interface[oauth.Provider](),
			DependsOn: component.When("sasl.mechanism", "OAUTHBEARER"), Description: "The service that gives access tokens."},
		{Name: "sasl.jaas.config", Sensitive: true, Expressions: component.Environment, DependsOn: component.When("sasl.mechanism"),
			Description: "A JAAS entry, whose username, password, tokenauth, principal, keyTab and serviceName stand in for unset properties."},
	}
}

func checkLogin(c *component.Config) {
	if !c.Active("sasl.mechanism") || c.Has("sasl.jaas.config") {
		return
	}
	for _, name := range []string{"sasl.username", "sasl.password"} {
		if c.Active(name) && !c.Has(name) {
			c.Missing(name, "is needed for %s; supply it from a Secret with propertyRefs", c.Text("sasl.mechanism"))
		}
	}
	named := c.Has("kerberos-user-service") || c.Has("kerberos-credentials-service") || c.Has("sasl.kerberos.principal") && c.Has("sasl.kerberos.keytab")
	if c.Active("kerberos-user-service") && !named {
		c.Missing("kerberos-user-service", "is needed for GSSAPI, since a worker has no JAAS file; name a Kerberos service")
	}
}

var jaasOption = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+))`)
})

func jaasOptions(entry string) map[string]string {
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`)
	options := map[string]string{}
	for _, match := range jaasOption().FindAllStringSubmatch(entry, -1) {
		options[match[1]] = unescape.Replace(match[2] + match[3] + match[4])
	}
	return options
}

func mechanism(c *component.Config) sasl.Mechanism {
	jaas := jaasOptions(c.Text("sasl.jaas.config"))
	name, password := cmp.Or(c.Text("sasl.username"), jaas["username"]), cmp.Or(c.Text("sasl.password"), jaas["password"])
	salted := scram.Auth{User: name, Pass: password, IsToken: c.Bool("sasl.token.auth") || jaas["tokenauth"] == "true"}
	switch c.Text("sasl.mechanism") {
	case "PLAIN":
		return plain.Auth{User: name, Pass: password}.AsMechanism()
	case "SCRAM-SHA-256":
		return salted.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		return salted.AsSha512Mechanism()
	case "OAUTHBEARER":
		return withToken(c)
	}
	user := cmp.Or[kerberos.User](
		component.Service[kerberos.User](c, "kerberos-user-service"),
		component.Service[kerberos.User](c, "kerberos-credentials-service"),
		kerberos.Credentials{
			Principal: cmp.Or(c.Text("sasl.kerberos.principal"), jaas["principal"]),
			Keytab:    cmp.Or(c.Text("sasl.kerberos.keytab"), jaas["keyTab"]),
		})
	service := cmp.Or(c.Text("sasl.kerberos.service.name"), jaas["serviceName"], "kafka")
	// Each connection has a login of its own, which the mechanism destroys.
	return gssapi.Kerberos(func(context.Context) (gssapi.Auth, error) {
		client, err := user.Login()
		return gssapi.Auth{Client: client, Service: service}, err
	})
}

func withToken(c *component.Config) sasl.Mechanism {
	provider, extensions := component.Service[oauth.Provider](c, tokenService), map[string]string{}
	for _, key := range c.Dynamic() {
		if name, ok := strings.CutPrefix(key, extensionPrefix); ok {
			extensions[name] = c.Text(key)
		}
	}
	return bearer.Oauth(func(ctx context.Context) (bearer.Auth, error) {
		token, err := provider.Token(ctx)
		return bearer.Auth{Token: token, Extensions: extensions}, err
	})
}
