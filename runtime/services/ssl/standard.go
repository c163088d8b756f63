package ssl

import (
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/trust"
)

var storeTypes = []component.Choice{
	{Value: "JKS"}, {Value: "PKCS12"}, {Value: "PEM"},
	{Value: "BCFKS", Unsupported: "convert the store to PKCS12 with keytool -importkeystore"},
}

// StandardSSLContextService reads a keystore and a truststore.
var StandardSSLContextService = &component.Definition{
	Type:        "org.apache.nifi.ssl.StandardSSLContextService",
	FormerTypes: []string{"org.apache.nifi.ssl.StandardRestrictedSSLContextService"},
	Summary:     "Gives processors a TLS identity from a keystore and trusted authorities from a truststore, and follows both files as they change.",
	Provides:    component.Interfaces[Provider](),
	Properties: []component.Property{
		{Name: "Keystore Filename", Expressions: component.Environment, Resource: component.File,
			Description: "The file that holds the private key and its certificate chain."},
		{Name: "Keystore Password", Sensitive: true, Description: "The keystore's password, which may be empty."},
		{Name: "Key Password", Aliases: []string{"key-password"}, Sensitive: true,
			Description: "The private key's password in a JKS or PEM keystore, if it is not the store's."},
		{Name: "Keystore Type", Choices: storeTypes, Description: "The keystore's format. Its content has the last word."},
		{Name: "Truststore Filename", Expressions: component.Environment, Resource: component.File,
			Description: "The file that holds the authorities to trust. Without it, the system's are trusted."},
		{Name: "Truststore Password", Sensitive: true, Description: "The truststore's password. Only PKCS12 needs it."},
		{Name: "Truststore Type", Choices: storeTypes, Description: "The truststore's format. Its content has the last word."},
		protocolProperty("SSL Protocol"),
	},
	Migrate: func(_ string, p component.Properties) {
		p.DropBlank("Keystore Filename", "Keystore Type", "Truststore Filename", "Truststore Type")
	},
	NewService: newStandard,
}

func newStandard(c *component.Config) (any, error) {
	keystores, truststores := c.Resources("Keystore Filename"), c.Resources("Truststore Filename")
	password, keyPassword, trustPassword := c.Text("Keystore Password"), c.Text("Key Password"), c.Text("Truststore Password")
	return newProvider(c, func(read func(component.Resource) ([]byte, error)) (m material, err error) {
		for _, keystore := range keystores {
			data, err := read(keystore)
			if err != nil {
				return m, in("Keystore Filename", keystore, err)
			}
			if string(data) == trust.NoIdentity {
				continue
			}
			identity, err := trust.Identity(data, password, keyPassword)
			if err != nil {
				return m, in("Keystore Filename", keystore, err)
			}
			m.identity = &identity
		}
		return m, m.trust(read, "Truststore Filename", truststores, trustPassword)
	})
}

// trust adds the authorities of the stores that a property names.
func (m *material) trust(read func(component.Resource) ([]byte, error), property string, stores []component.Resource, password string) error {
	for _, store := range stores {
		data, err := read(store)
		if err != nil {
			return in(property, store, err)
		}
		authorities, err := trust.Certificates(data, password)
		if err != nil {
			return in(property, store, err)
		}
		m.authorities = append(m.authorities, authorities...)
	}
	return nil
}
