// Package kerberos holds the services that log in to a Kerberos realm.
//
// The realm is described by the file that KRB5_CONFIG names, or else by
// /etc/krb5.conf. With neither, its KDCs are looked up in DNS. Both that file and
// a keytab are read at each login, so replacing one needs no restart.
package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"millrace.dev/millrace/runtime/component"
)

// A User is the interface behind every Kerberos service.
type User interface {
	// Login returns a new client that holds a ticket and renews it, until the caller destroys it.
	Login() (*client.Client, error)
}

// The services.
var (
	PasswordUserService = define("KerberosPasswordUserService", "password", component.Property{
		Name: "Kerberos Password", Required: true, Sensitive: true, Validate: component.NonEmpty,
		Description: "The principal's password.",
	})
	KeytabUserService        = define("KerberosKeytabUserService", "keytab", keytabProperty)
	KeytabCredentialsService = define("KeytabCredentialsService", "keytab", keytabProperty)
)

var keytabProperty = component.Property{
	Name: "Kerberos Keytab", Required: true, Expressions: component.Environment, Resource: component.File,
	Description: "The file that holds the principal's keys.",
}

func define(name, means string, secret component.Property) *component.Definition {
	return &component.Definition{
		Type:     "org.apache.nifi.kerberos." + name,
		Summary:  "Logs in to a Kerberos realm with a " + means + ", for Kafka and HDFS.",
		Provides: component.Interfaces[User](),
		Properties: []component.Property{{
			Name: "Kerberos Principal", Required: true, Expressions: component.Environment, Validate: component.NonBlank,
			Description: "The name to log in as, such as etl@EXAMPLE.COM. Without a realm, the default one is meant.",
		}, secret},
		NewService: func(c *component.Config) (any, error) {
			user := Credentials{Principal: c.Text("Kerberos Principal")}
			if secret.Sensitive {
				user.Password = c.Text(secret.Name)
			} else {
				user.Keytab = c.Text(secret.Name)
			}
			return user, nil
		},
	}
}

// Credentials are a [User] with either a password or the path of a keytab.
type Credentials struct{ Principal, Password, Keytab string }

// Login implements [User].
func (c Credentials) Login() (*client.Client, error) {
	user, err := c.client()
	if err == nil {
		err = user.Login()
	}
	if err != nil {
		return nil, fmt.Errorf("logging in to Kerberos as %s: %w", c.Principal, err)
	}
	return user, nil
}

func (c Credentials) client() (*client.Client, error) {
	realms, err := loadRealms()
	if err != nil {
		return nil, err
	}
	name, realm, _ := strings.Cut(strings.TrimSpace(c.Principal), "@")
	if realm = cmp.Or(realm, realms.LibDefaults.DefaultRealm); realm == "" {
		return nil, errors.New("no realm is known; write the principal as name@REALM, or set default_realm in krb5.conf")
	}
	realms.LibDefaults.DefaultRealm = cmp.Or(realms.LibDefaults.DefaultRealm, realm)
	// Active Directory does not negotiate FAST, and Java does not ask for it.
	plain := client.DisablePAFXFAST(true)
	if c.Keytab == "" {
		return client.NewWithPassword(name, realm, c.Password, realms, plain), nil
	}
	data, err := os.ReadFile(strings.TrimSpace(c.Keytab))
	if err != nil {
		return nil, err
	}
	keys := keytab.New()
	if keys.Unmarshal(data) != nil {
		// The library's own error may quote the keys.
		return nil, fmt.Errorf("%s is not a keytab", c.Keytab)
	}
	return client.NewWithKeytab(name, realm, keys, realms, plain), nil
}

func loadRealms() (*config.Config, error) {
	named := os.Getenv("KRB5_CONFIG")
	path := cmp.Or(named, "/etc/krb5.conf")
	text, err := os.ReadFile(path)
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		realms := config.New()
		realms.LibDefaults.DNSLookupKDC = true
		return realms, nil
	} else if err != nil {
		return nil, err
	}
	realms, err := config.NewFromString(string(text))
	if _, obsolete := errors.AsType[config.UnsupportedDirective](err); err != nil && !obsolete {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return realms, nil
}
