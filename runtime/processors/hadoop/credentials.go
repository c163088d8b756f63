package hadoop

import (
	"cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/kerberos"
)

const (
	principal, password, keytab     = "Kerberos Principal", "Kerberos Password", "Kerberos Keytab"
	userService, credentialsService = "Kerberos User Service", "Kerberos Credentials Service"
)

// cdpNames are what Cloudera shows for the login to its IDBroker.
var cdpNames = map[string]string{principal: "CDP Username", password: "CDP Password"}

func (k flavor) credentials() []component.Property {
	user := component.Interface[kerberos.User]()
	properties := []component.Property{
		{Name: principal, Expressions: component.Environment, Description: "The principal to log in to HDFS as, if no service gives one."},
		{Name: password, Sensitive: true, Description: "That principal's password."},
		{Name: keytab, Expressions: component.Environment, Description: "The file that holds that principal's keys, in place of a password."},
		{Name: userService, Aliases: []string{"kerberos-user-service"}, Service: user, Description: "Who logs in to an HDFS cluster that asks for Kerberos."},
		{Name: credentialsService, Aliases: []string{"kerberos-credentials-service"}, Service: user, Description: "The same, as older flows give it."},
	}
	for i := range properties {
		if p := &properties[i]; k == cdp && cdpNames[p.Name] != "" {
			p.Aliases, p.Unused = []string{cdpNames[p.Name]}, true
			p.Description = "Unused: stores are reached with the pod's workload identity, or the keys in the configuration files."
		}
	}
	return properties
}

func (k flavor) checkCredentials(c *component.Config) {
	for _, name := range []string{principal, password} {
		if k == cdp && c.Has(name) {
			c.Warn(name, "(%s) goes unused: Millrace does not speak IDBroker; give the pod a workload identity, or for HDFS set %s", cdpNames[name], userService)
		}
	}
}

// kerberosUser returns nil if the settings name nobody.
func (k flavor) kerberosUser(c *component.Config) kerberos.User {
	user := cmp.Or(component.Service[kerberos.User](c, userService), component.Service[kerberos.User](c, credentialsService))
	if user == nil && k == hdfs && c.Text(principal) != "" {
		return kerberos.Credentials{Principal: c.Text(principal), Password: c.Text(password), Keytab: c.Text(keytab)}
	}
	return user
}
