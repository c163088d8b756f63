package flow

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// constantPrefix returns as much of a property's value as is known before the
// flow runs, and whether that is all of it.
func (u *unit) constantPrefix(key string) (prefix string, whole bool) {
	text := u.config.Text(key)
	if u.config.Known(key) {
		return text, true
	}
	for {
		before, after, found := strings.Cut(text, "${")
		if prefix += before; !found {
			return prefix, true
		}
		name, rest, _ := strings.Cut(after, "}")
		value, isVariable := u.settings.Variables[name]
		if inner := strings.TrimPrefix(name, "#{"); inner != name && strings.HasPrefix(rest, "}") {
			var p component.Value
			p, isVariable = u.settings.Parameters[strings.Trim(inner, "'")]
			value, rest = p.Text, rest[1:]
		}
		if !isVariable {
			return prefix, false
		}
		prefix, text = prefix+value, rest
	}
}

// marked returns the unit's properties that have a mark, count, and have a value.
func (u *unit) marked(has func(*component.Property) bool) (properties []*component.Property) {
	for i := range u.definition.Properties {
		p := &u.definition.Properties[i]
		if has(p) && u.config.Active(p.Name) && u.config.Has(p.Name) && !u.settings.Properties[p.Name].Unknown {
			properties = append(properties, p)
		}
	}
	return properties
}

// checkVolumes makes sure that what a unit writes outlives its pod.
func (c *compiler) checkVolumes(u *unit) {
	if c.spec.Volumes == nil {
		return
	}
	for _, p := range u.marked(func(p *component.Property) bool { return p.WritesPath }) {
		prefix, whole := u.constantPrefix(p.Name)
		dir := prefix
		if !whole {
			dir, _ = path.Split(prefix)
		}
		dir = path.Clean(dir)
		inside := func(mount string) bool {
			return strings.HasPrefix(dir+"/", strings.TrimSuffix(path.Clean(mount), "/")+"/")
		}
		couldBeInside := func(mount string) bool { return !whole && strings.HasPrefix(path.Clean(mount), prefix) }
		shown := component.Value{Text: dir, Sensitive: u.config.Sensitive(p.Name)}
		switch lasting := c.spec.Volumes.Lasting; {
		case whole && (prefix == "" || dir == "/dev/null") || slices.ContainsFunc(lasting, inside):
		case slices.ContainsFunc(lasting, couldBeInside):
			u.report(component.Warning, component.MissingValue, p.Name,
				"depends on an expression; writing fails unless that gives a path under one of the volumes %s", quoted(lasting))
		case !path.IsAbs(dir) || dir == "/":
			u.missing(p.Name, "is on no lasting volume, so its data would vanish with the pod; make it a path under /data, and add %s", volumeExample("/data"))
		default:
			u.missing(p.Name, "%q is on no lasting volume, so its data would vanish with the pod; add %s", shown, volumeExample(shown.String()))
		}
	}
}

func volumeExample(mountPath string) string {
	return fmt.Sprintf("volumes: [{name: output, mountPath: %q, claim: {size: 1Gi}}]", mountPath)
}

// listeners records who has each port.
type listeners map[Port]*unit

// claim gives a unit its ports, or reports why it cannot have one.
func (taken listeners) claim(u *unit) {
	if u.definition == nil {
		return
	}
	for _, p := range u.marked(func(p *component.Property) bool { return p.Listens != "" }) {
		text, whole := u.constantPrefix(p.Name)
		number, err := component.ParseInt(text)
		port, shown := Port{number, p.Listens}, component.Value{Text: text, Sensitive: u.config.Sensitive(p.Name)}
		switch other := taken[port]; {
		case !whole:
			u.warn(p.Name, "depends on the environment, so the flow's Service cannot include it; use a number or a #{parameter}")
		case err != nil || component.Port(text) != nil || number == 0:
		case port == Port{AdminPort, component.TCP}:
			u.unsupported(p.Name, "%s is the port of the worker's health and metrics; choose another", shown)
		case port == Port{PeerPort, component.TCP}:
			u.unsupported(p.Name, "%s is the port on which workers reach each other; choose another", shown)
		case other != nil:
			u.invalid(p.Name, "%s is also the port of %q; choose another", shown, other.name)
		default:
			taken[port] = u
		}
	}
}

// ports returns those of the units that run.
func (taken listeners) ports() (ports []Port) {
	for port, u := range taken {
		if !u.node.Disabled && (u.kind != service || u.needed) {
			ports = append(ports, port)
		}
	}
	slices.SortFunc(ports, func(a, b Port) int { return cmp.Or(a.Number-b.Number, cmp.Compare(a.Protocol, b.Protocol)) })
	return ports
}
