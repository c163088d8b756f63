package flow

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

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
