package ssl

import (
	"errors"
	"fmt"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/trust"
)

// PEMEncodedSSLContextProvider reads PEM text or files.
var PEMEncodedSSLContextProvider = &component.Definition{
	Type:     "org.apache.nifi.ssl.PEMEncodedSSLContextProvider",
	Summary:  "Gives processors a TLS identity and trusted authorities from PEM, such as the files of a TLS Secret, and follows the files as they change.",
	Provides: component.Interfaces[Provider](),
	Properties: []component.Property{
		protocolProperty(),
		{Name: "Private Key Source", Required: true, Default: "PROPERTIES",
			Description: "Where the private key and its certificate chain come from.",
			Choices: []component.Choice{
				{Value: "UNDEFINED", Description: "There are none."},
				{Value: "PROPERTIES", Description: "The properties hold them."},
				{Value: "FILES", Description: "The properties name their files."},
			}},
		{Name: "Private Key", Required: true, Sensitive: true, Validate: component.NonBlank,
			DependsOn:   component.When("Private Key Source", "PROPERTIES"),
			Description: "The unencrypted RSA, ECDSA or Ed25519 key."},
		{Name: "Private Key Location", Required: true, Resource: component.File,
			DependsOn:   component.When("Private Key Source", "FILES"),
			Description: "The file that holds the unencrypted key."},
		{Name: "Certificate Chain", Required: true, Validate: component.NonBlank,
			DependsOn:   component.When("Private Key Source", "PROPERTIES"),
			Description: "The key's certificate, followed by its issuers."},
		{Name: "Certificate Chain Location", Required: true, Resource: component.File,
			DependsOn:   component.When("Private Key Source", "FILES"),
			Description: "The file that holds the key's certificate, followed by its issuers."},
		{Name: "Certificate Authorities Source", Required: true, Default: "PROPERTIES",
			Description: "Where the trusted authorities come from.",
			Choices: []component.Choice{
				{Value: "PROPERTIES", Description: "Certificate Authorities gives them."},
				{Value: "SYSTEM", Description: "The system's are trusted."},
			}},
		{Name: "Certificate Authorities", Required: true, Resource: component.File | component.Text, Validate: component.NonBlank,
			DependsOn:   component.When("Certificate Authorities Source", "PROPERTIES"),
			Description: "The certificates to trust, or the file that holds them."},
	},
	NewService: newPEM,
}

func newPEM(c *component.Config) (any, error) {
	// pair is the chain and then the key, if there are any.
	pair := slices.Concat(c.Resources("Certificate Chain Location"), c.Resources("Private Key Location"))
	if c.Has("Private Key") {
		pair = []component.Resource{
			{Kind: component.Text, Value: c.Text("Certificate Chain")},
			{Kind: component.Text, Value: c.Text("Private Key")},
		}
	}
	authorities := c.Resources("Certificate Authorities")
	return newProvider(c, func(read func(component.Resource) ([]byte, error)) (m material, err error) {
		if len(pair) == 2 {
			chain, chainErr := read(pair[0])
			key, keyErr := read(pair[1])
			if err := errors.Join(chainErr, keyErr); err != nil {
				return m, err
			}
			identity, err := trust.PEMIdentity(chain, key)
			if err != nil {
				return m, fmt.Errorf("the private key and certificate chain cannot be used: %w", err)
			}
			m.identity = &identity
		}
		return m, m.trust(read, "Certificate Authorities", authorities, "")
	})
}
