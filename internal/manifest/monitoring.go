package manifest

import (
	"time"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/internal/kpi"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// monitor checks the KPIs against the plan, and gives it the bounds of its provenance.
// KPIs stay out of the plan, so that changing one replaces no worker.
func monitor(spec *v1alpha1.FlowDefinitionSpec, plan *flow.Plan) component.Problems {
	_, problems := kpi.Compile(spec.KPIs, plan)
	refuse := func(field, message string) {
		problems = append(problems, component.Problem{
			Severity: component.Error, Code: component.Invalid, Component: "provenance", Property: field, Message: message,
		})
	}
	plan.Provenance.Disabled = spec.Provenance.Disabled
	if size := spec.Provenance.MaxSize; size != nil {
		if plan.Provenance.MaxSize = size.Value(); size.Value() < 1<<20 {
			refuse("maxSize", "must be at least 1Mi; to record nothing, set disabled")
		}
	}
	if text := spec.Provenance.MaxAge; text != "" {
		age, err := component.ParseDuration(text)
		if plan.Provenance.MaxAge = age; err != nil || age < time.Minute {
			refuse("maxAge", `must be a time of at least a minute, such as "24 hours"`)
		}
	}
	return problems
}
