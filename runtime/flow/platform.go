package flow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// An export from Cloudera counts on its platform for two things: a service that
// trusts the environment, and the environment's Hadoop configuration. This file
// leads each way of asking for them to what Millrace's environment supplies.

const (
	// DefaultSSL is the name of the ControllerService that Millrace provides.
	DefaultSSL = "millrace-default-ssl"
	// DefaultSSLDisplayName is what exports call it. They may leave out "NiFi".
	DefaultSSLDisplayName = "Default NiFi SSL Context Service"
	defaultSSLShortName   = "Default SSL Context Service"

	// HadoopLabel marks the ConfigMaps and Secrets that hold Hadoop's configuration.
	HadoopLabel = "millrace.dev/hadoop"

	hadoopParameter = "CDPEnvironment"
	// hadoopProperty is where an object store processor looks, with or without a value.
	hadoopProperty    = "cdp.configuration.resources"
	clouderaHadoopDir = "/home/nifi/additional/secret/env_config/"
)

// A Platform is what the environment supplies to any flow that asks.
type Platform struct {
	// Hadoop returns the configuration files, later ones winning. It may be nil,
	// and is called only for a flow that asks for them.
	Hadoop func() []HadoopFile
	// Complete says that no more will be supplied, so that a lack is an error.
	Complete bool
	// MutualTLS says that the service [InboundSSL] has authorities for clients.
	MutualTLS bool
}

// A HadoopFile is a file such as core-site.xml, and where the worker finds it.
type HadoopFile struct{ Name, Path string }

// hadoopPaths returns the paths of the files whose name matches a pattern.
func (p Platform) hadoopPaths(pattern string) (paths []string) {
	if p.Hadoop != nil {
		for _, file := range p.Hadoop() {
			if matches, _ := path.Match(pattern, file.Name); matches {
				paths = append(paths, file.Path)
			}
		}
	}
	return paths
}

// hadoopValue is what #{CDPEnvironment} stands for. With no files it is the
// saved value if that names files of the user's own. Otherwise it is Cloudera's
// core-site.xml, and the property that uses that reports the lack.
func (p Platform) hadoopValue(saved *string) string {
	if paths := p.hadoopPaths("*.xml"); len(paths) > 0 {
		return strings.Join(paths, ",")
	}
	own := func(item string) bool { return !strings.HasPrefix(item, clouderaHadoopDir) }
	if saved != nil && slices.ContainsFunc(component.SplitList(*saved), own) {
		return *saved
	}
	return clouderaHadoopDir + "core-site.xml"
}

// supplyHadoop replaces the platform's paths of Hadoop files with the environment's.
func (c *compiler) supplyHadoop(u *unit, properties component.Properties) {
	platform := c.spec.Platform
	if _, set := properties[hadoopProperty]; !set && strings.HasSuffix(u.definition.Type, "CDPObjectStore") {
		if paths := platform.hadoopPaths("*.xml"); len(paths) > 0 {
			properties.Set(currentKey(u.definition, hadoopProperty), strings.Join(paths, ","))
		}
	}
	for _, key := range sortedKeys(properties) {
		value := properties[key]
		if value.Unknown || !isHadoopPath(strings.TrimSpace(value.Text)) && !strings.Contains(value.Text, clouderaHadoopDir) {
			continue
		}
		items := component.SplitList(value.Text)
		if slices.ContainsFunc(items, func(item string) bool { return !path.IsAbs(item) || strings.ContainsAny(item, "\n$") }) {
			continue
		}
		// Cloudera lists files that few flows need, so only having none is a lack.
		var paths []string
		for _, item := range items {
			var supplied []string
			if isHadoopPath(item) {
				supplied = platform.hadoopPaths(path.Base(item))
			}
			if supplied == nil && !strings.HasPrefix(item, clouderaHadoopDir) {
				supplied = []string{item}
			}
			paths = append(paths, supplied...)
		}
		if len(paths) > 0 {
			value.Text = strings.Join(paths, ",")
			properties[key] = value
			continue
		}
		severity := component.Warning
		if platform.Complete {
			severity = component.Error
		}
		u.report(severity, component.MissingValue, key,
			"needs the environment's %s; put it in a ConfigMap or Secret labelled %s=true, or in one that the chart's values name under hadoop",
			component.Value{Text: path.Base(items[0]), Sensitive: value.Sensitive}, HadoopLabel)
	}
}

// isHadoopPath knows where DataFlow keeps the files, and where Data Hub does.
func isHadoopPath(text string) bool {
	return strings.HasPrefix(text, clouderaHadoopDir) || strings.HasPrefix(text, "/etc/hadoop/conf")
}

// IsDefaultSSL reports whether the service stands for the Default SSL Context Service.
func (s SharedService) IsDefaultSSL() bool {
	return slices.ContainsFunc([]string{DefaultSSL, DefaultSSLDisplayName, defaultSSLShortName}, func(name string) bool {
		return fold(name) == fold(s.Name) || fold(name) == fold(s.DisplayName)
	})
}

// indexDefaultSSL makes the default service answer to both of its names.
func (c *compiler) indexDefaultSSL(shared []*unit) {
	i := slices.IndexFunc(shared, func(u *unit) bool { return u.shared.IsDefaultSSL() })
	for _, name := range []string{DefaultSSLDisplayName, defaultSSLShortName} {
		if i >= 0 && len(c.sharedKeys[name]) == 0 {
			c.sharedKeys.add(shared[i], name)
		}
	}
}

// deferToDefaultSSL makes a service whose stores are all Cloudera's stand for
// the default one. What else it says, such as their passwords, is then moot.
func (c *compiler) deferToDefaultSSL(u *unit) {
	if u.kind != service || u.shared != nil {
		return
	}
	var clouderas, others []string
	for _, key := range []string{"Keystore Filename", "Truststore Filename"} {
		switch value, set := u.settings.Properties[key]; {
		case isClouderaStore(value.Text, u.origins[key].uses):
			clouderas = append(clouderas, key)
		case set:
			others = append(others, key)
		}
	}
	switch found := c.sharedKeys[DefaultSSLDisplayName]; {
	case len(clouderas) == 0:
	case len(others) > 0:
		u.missing(clouderas[0], "is a file of Cloudera's platform, and %q is not; supply it with %s and asFile, or list it under %s",
			others[0], u.path("propertyRefs"), u.path("unset"))
	case len(found) > 0:
		u.standsFor = found[0]
	default:
		// This is an export, which keeps just enough to be bound when it is deployed.
		u.problems, u.broken = nil, false
		maps.DeleteFunc(u.origins, func(key string, _ origin) bool { return !slices.Contains(clouderas, key) })
		maps.DeleteFunc(u.settings.Properties, func(key string, _ component.Value) bool { return !slices.Contains(clouderas, key) })
	}
}

// isClouderaStore knows the paths of DataFlow and of Data Hub, and the
// parameters that Cloudera's flow designer fills in by itself.
func isClouderaStore(file string, uses []parameter) bool {
	return strings.HasPrefix(file, "/home/nifi/additional/secret/ssl_") || strings.HasPrefix(path.Base(file), "cm-auto-") ||
		len(uses) == 1 && strings.HasPrefix(uses[0].name, "Default SSL Context ") && (uses[0].lack != "" || uses[0].valueless)
}

// actual returns the service that a reference to target leads to.
func (c *compiler) actual(target *unit) *unit {
	if c.configure(target); target.standsFor != nil {
		return target.standsFor
	}
	return target
}

// Uses reports whether the plan holds the ControllerService of a name.
func (p *Plan) Uses(name string) bool {
	return slices.ContainsFunc(p.Services, func(s Service) bool { return s.Shared == name })
}
