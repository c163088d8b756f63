package flow

import (
	"cmp"
	"fmt"
	"slices"

	"millrace.dev/millrace/runtime/component"
)

// limits returns the settings of a group's ports. NiFi too ignores batch output
// where there is no limit.
func (s *scope) limits() (concurrency GroupConcurrency, batchOutput bool) {
	concurrency = GroupConcurrency(s.saved.FlowFileConcurrency)
	if concurrency != SingleFlowFile && concurrency != SingleBatch {
		return "", false
	}
	return concurrency, s.saved.OutboundPolicy == "BATCH_OUTPUT"
}

func (c *compiler) checkGroup(s *scope) {
	for _, setting := range []struct {
		name, value string
		supported   []string
	}{
		{"FlowFile Concurrency", s.saved.FlowFileConcurrency, []string{"UNBOUNDED", string(SingleFlowFile), string(SingleBatch)}},
		{"Outbound Policy", s.saved.OutboundPolicy, []string{"STREAM_WHEN_AVAILABLE", "BATCH_OUTPUT"}},
		{"Execution Engine", s.saved.ExecutionEngine, []string{"STANDARD", "INHERITED"}},
	} {
		if setting.value != "" && !slices.Contains(setting.supported, setting.value) {
			c.problems = append(c.problems, s.unsupported(setting.name,
				"%s is not supported; set it to %s in NiFi, and export the flow again", setting.value, setting.supported[0]))
		}
	}
}

// limitsLeftOut reports the groups whose limits a manifest has no field for.
func (c *compiler) limitsLeftOut() (problems component.Problems) {
	for _, s := range c.groups {
		if concurrency, _ := s.limits(); concurrency != "" {
			problems = append(problems, s.unsupported("FlowFile Concurrency",
				"%s is not supported without the NiFi file; import it without --native", concurrency))
		}
	}
	return problems
}

func (s *scope) unsupported(setting, format string, args ...any) component.Problem {
	return component.Problem{
		Severity: component.Error, Code: component.UnsupportedSetting,
		Component: cmp.Or(s.name, s.element.Name), Type: "ProcessGroup", Property: setting, Message: fmt.Sprintf(format, args...),
	}
}
