package workload

import (
	"fmt"
	"path"
	"strings"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
)

// Check returns what keeps a valid plan from running on def's workers.
func Check(def *v1alpha1.FlowDefinition, plan *flow.Plan) component.Problems {
	var problems component.Problems
	if replicas(def) > 1 {
		problems = needCoordination(plan)
	}
	for _, v := range def.Spec.Volumes {
		for _, own := range []string{revision.ConfigDir, revision.SecretDir, revision.TrustDir, revision.DataDir} {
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

// needCoordination lists the settings that need workers to know of each other.
func needCoordination(plan *flow.Plan) (problems component.Problems) {
	refuse := func(name, class, message string) {
		problems = append(problems, component.Problem{
			Severity: component.Error, Code: component.UnsupportedSetting, Component: name, Type: class, Message: message,
		})
	}
	for _, node := range plan.Nodes {
		if node.Schedule.PrimaryOnly && !node.Disabled {
			refuse(node.Name, node.Type, "runs on the primary only, and Millrace cannot elect one among several workers; "+
				"set replicas to 1, or scheduling.primaryOnly to false if it may run on each")
		}
	}
	for _, connection := range plan.Connections {
		if connection.LoadBalance != "" {
			refuse(connection.Name, "", "is load balanced, and Millrace cannot move FlowFiles between workers; "+
				"set replicas to 1, or loadBalance to None")
		}
	}
	return problems
}
