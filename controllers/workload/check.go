package workload

import (
	"fmt"
	"path"
	"strings"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/revision"
)

// Check returns what keeps def's workers from running any plan.
func Check(def *v1alpha1.FlowDefinition) component.Problems {
	var problems component.Problems
	for _, v := range def.Spec.Volumes {
		for _, own := range []string{revision.ConfigDir, revision.SecretDir, revision.TrustDir, revision.DataDir, cluster.CertificateDir} {
			if mount := path.Clean(v.MountPath); strings.HasPrefix(mount+"/", own+"/") || mount == "/" {
				problems = append(problems, component.Problem{
					Severity: component.Error, Code: component.Invalid,
					Message: fmt.Sprintf("volume %q overlaps %s, which the worker uses itself; choose another mountPath", v.Name, own),
				})
				break
			}
		}
	}
	return problems
}
