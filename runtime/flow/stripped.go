package flow

import (
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// credentials pairs the end of a property's folded name with that of the
// sensitive property that usually comes with it.
var credentials = [][2]string{
	{"username", "password"}, {"user", "password"}, {"accesskeyid", "secretaccesskey"},
	{"clientid", "clientsecret"}, {"keystorefilename", "keystorepassword"},
}

// warnOfStripped points out the optional sensitive values that the export evidently left out.
func (u *unit) warnOfStripped() {
	d, evidence := u.definition, map[string]string{}
	for _, p := range d.Properties {
		if o := u.origins[p.Name]; o.inSource && o.value.Text != "" && p.Service == nil && u.config.Active(p.Name) {
			if secret := u.secretFor(p.Name); secret != "" {
				evidence[secret] = fmt.Sprintf("%q is set", p.Name)
			}
		}
	}
	for _, key := range u.saved.Stripped {
		evidence[currentKey(d, key)] = "it had a value in NiFi"
	}
	for _, key := range sortedKeys(evidence) {
		_, written := u.origins[key]
		_, set := u.settings.Properties[key]
		reported := slices.ContainsFunc(u.problems, func(p component.Problem) bool { return p.Property == key })
		if p := d.Describe(key); p != nil && !p.Unused && !written && !set && !reported && u.counts(key) && (p == d.Dynamic || !p.Required) {
			u.report(component.Warning, component.MissingValue, key,
				"has no value, though %s: exports leave sensitive values out; supply it from a Secret with %s", evidence[key], u.path("propertyRefs"))
		}
	}
}

// secretFor returns the sensitive property that goes with a name: "Proxy
// Password" for "Proxy Username", or else plain "Password".
func (u *unit) secretFor(name string) (secret string) {
	for _, pair := range credentials {
		prefix, found := strings.CutSuffix(fold(name), pair[0])
		for _, p := range u.definition.Properties {
			switch {
			case !found || !p.Sensitive:
			case fold(p.Name) == prefix+pair[1]:
				return p.Name
			case fold(p.Name) == pair[1]:
				secret = p.Name
			}
		}
	}
	return secret
}
