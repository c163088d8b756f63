package aws

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/proxy"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/runtime/stall"
)

// A Provider is the interface behind every "AWS Credentials Provider Service" property.
type Provider interface {
	AWSCredentials() aws.CredentialsProvider
}

var assuming = component.When("Assume Role ARN")

// CredentialsService supplies AWS credentials.
var CredentialsService = &component.Definition{
	Type:     "org.apache.nifi.processors.aws.credentials.provider.service.AWSCredentialsProviderControllerService",
	Summary:  "Supplies AWS credentials from a key, a file, a profile or the pod's workload identity, and can assume a role with them.",
	Provides: component.Interfaces[Provider](),
	Properties: append(KeyProperties(), []component.Property{
		component.Flag("Use Default Credentials", "false", "Uses the environment's credentials, such as the pod's workload identity. That also happens when no others are given.", "default-credentials"),
		{Name: "Profile Name", Aliases: []string{"profile-name"}, Expressions: component.Environment,
			Description: "A profile of the shared AWS configuration files."},
		component.Flag("Use Anonymous Credentials", "false", "Sends requests unsigned.", "anonymous-credentials"),
		{Name: "Assume Role ARN", Description: "A role to assume with the other credentials."},
		{Name: "Assume Role Session Name", Required: true, Validate: component.NonEmpty, DependsOn: assuming,
			Description: "The name of the role's session."},
		{Name: "Assume Role Session Time", Aliases: []string{"Session Time"}, Default: "3600", Validate: component.PositiveInteger, DependsOn: assuming,
			Description: "How many seconds a session lasts."},
		{Name: "Assume Role External ID", Aliases: []string{"assume-role-external-id"}, DependsOn: assuming,
			Description: "The external ID that the role's trust policy asks for."},
		{Name: "Assume Role STS Region", Aliases: []string{"assume-role-sts-region"}, Default: "us-west-2", DependsOn: assuming,
			Description: "The region of the STS endpoint."},
		{Name: "Assume Role STS Endpoint Override", Aliases: []string{"assume-role-sts-endpoint"}, DependsOn: assuming,
			Description: "Another STS endpoint than the region's."},
		{Name: "Assume Role SSL Context Service", Aliases: []string{"assume-role-ssl-context-service"}, DependsOn: assuming,
			Service: component.Interface[ssl.Provider](), Description: "The certificates to trust for STS."},
		{Name: "Assume Role Proxy Configuration Service", Aliases: []string{"assume-role-proxy-configuration-service"}, DependsOn: assuming,
			Service: component.Interface[proxy.Service](), Description: "The proxy through which to reach STS."},
		{Name: "Assume Role Proxy Host", Aliases: []string{"assume-role-proxy-host"}, DependsOn: assuming,
			Unsupported: "set Assume Role Proxy Configuration Service instead", Description: "A proxy through which to reach STS."},
		{Name: "OAuth2 Access Token Provider", DependsOn: assuming,
			Unsupported: "give the pod a workload identity instead", Description: "A source of web identity tokens."},
		{Name: "Custom Signer Class Name", Aliases: []string{"custom-signer-class-name"},
			Unsupported: "requests are signed with Signature Version 4; remove it", Description: "A Java class that signs requests."},
	}...),
	Ignored: []string{
		"assume-role-proxy-port", "Assume Role Proxy Port", "assume-role-sts-signer-override", "Assume Role STS Signer Override",
		"custom-signer-module-location", "Custom Signer Module Location",
	},
	Migrate: func(_ string, p component.Properties) {
		p.DropBlank("Assume Role ARN", "Credentials File")
	},
	Check:      CheckKey,
	NewService: newService,
}

// KeyProperties are those that [KeyIdentity] reads. NiFi 1 has them on processors too.
func KeyProperties() []component.Property {
	return []component.Property{
		{Name: "Access Key ID", Aliases: []string{"Access Key"}, Sensitive: true, Expressions: component.Environment,
			Description: "The ID of an access key."},
		{Name: "Secret Access Key", Aliases: []string{"Secret Key"}, Sensitive: true, Expressions: component.Environment,
			Description: "That key's secret."},
		{Name: "Credentials File", Resource: component.File,
			Description: "A file with the lines accessKey=... and secretKey=..., which is read again as it changes."},
	}
}

// CheckKey reports half of an access key.
func CheckKey(c *component.Config) {
	for given, other := range map[string]string{"Access Key ID": "Secret Access Key", "Secret Access Key": "Access Key ID"} {
		if c.Text(given) != "" && !c.Has(other) {
			c.Missing(other, "is needed with %s; supply it from a Secret with propertyRefs", given)
		}
	}
}

// KeyIdentity returns the identity of [KeyProperties].
func KeyIdentity(c *component.Config) Identity {
	return Identity{AccessKey: c.Text("Access Key ID"), SecretKey: c.Text("Secret Access Key"), File: c.Text("Credentials File")}
}

type service struct{ credentials aws.CredentialsProvider }

func (s service) AWSCredentials() aws.CredentialsProvider { return s.credentials }

func newService(c *component.Config) (any, error) {
	var identity Identity
	if !c.Bool("Use Default Credentials") {
		identity = KeyIdentity(c)
		identity.Profile, identity.Anonymous = c.Text("Profile Name"), c.Bool("Use Anonymous Credentials")
	}
	identity.Role = Role{
		ARN: c.Text("Assume Role ARN"), SessionName: c.Text("Assume Role Session Name"), ExternalID: c.Text("Assume Role External ID"),
		Region: c.Text("Assume Role STS Region"), Endpoint: c.Text("Assume Role STS Endpoint Override"),
		Duration: time.Duration(c.Int("Assume Role Session Time")) * time.Second,
		Client:   stall.Client(30*time.Second, ssl.ClientSettings(c, "Assume Role SSL Context Service"), proxy.Named(c, "Assume Role Proxy Configuration Service")),
	}
	return service{identity.Credentials()}, nil
}
