package flow

import (
	"cmp"
	"slices"

	"millrace.dev/millrace/runtime/component"
)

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
