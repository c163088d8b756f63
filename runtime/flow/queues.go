package flow

import (
	"cmp"
	"fmt"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/suggest"
)

// NiFi's back pressure thresholds.
const (
	defaultMaxCount = 10000
	defaultMaxBytes = 1 << 30
)

// sizeQueue settles how a connection holds its FlowFiles.
func (c *compiler) sizeQueue(l *link) {
	spec, saved, q := &l.spec, &l.saved, &l.plan
	q.ID, q.Name, q.From, q.To = l.id, l.name, l.from.id, l.to.id
	q.MaxBytes = defaultMaxBytes
	report := func(severity component.Severity, code component.Code, field, format string, args ...any) {
		c.problems = append(c.problems, component.Problem{
			Severity: severity, Code: code, Component: l.name, Property: field, Message: fmt.Sprintf(format, args...),
		})
	}
	refuse := func(code component.Code, field, format string, args ...any) {
		report(component.Error, code, field, format, args...)
	}

	var err error
	if q.MaxCount = savedCount(saved.MaxCount, defaultMaxCount); spec.MaxCount != nil {
		q.MaxCount = *spec.MaxCount
	}
	if q.MaxCount < 0 {
		refuse(component.Invalid, "maxCount", "is negative; use a number of FlowFiles, or 0 for no limit")
	}
	if text := cmp.Or(spec.MaxSize, saved.MaxSize); text != "" {
		if size, err := component.ParseSize(text); err == nil {
			q.MaxBytes = size
		} else if spec.MaxSize == "" {
			// NiFi saves and runs with a threshold such as "1 0 GB".
			report(component.Warning, component.Invalid, "maxSize", "%q %v, so the default of 1 GB applies", text, err)
		} else {
			refuse(component.Invalid, "maxSize", "%q %v", text, err)
		}
	}
	if text := cmp.Or(spec.Expiration, saved.Expiration); text != "" {
		if q.Expiration, err = component.ParseDuration(text); err != nil {
			refuse(component.Invalid, "expiration", "%q %v", text, err)
		}
	}

	prioritizers, code := spec.Prioritizers, component.Invalid
	if prioritizers == nil {
		prioritizers, code = saved.Prioritizers, component.UnsupportedSetting
	}
	known := []string{string(FirstInFirstOut), string(OldestFirst), string(NewestFirst), string(PriorityAttribute)}
	for _, class := range prioritizers {
		if name := component.ShortType(class); slices.Contains(known, name) {
			q.Prioritizers = append(q.Prioritizers, Prioritizer(name))
		} else {
			refuse(code, "prioritizers", "%q is not one of %s%s", class, quoted(known), suggest.Hint(name, known))
		}
	}

	switch strategy := cmp.Or(spec.LoadBalance, saved.LoadBalance); fold(strategy) {
	case "", "none", "donotloadbalance":
	case "roundrobin":
		q.LoadBalance = RoundRobin
	case "singlenode":
		q.LoadBalance = SingleNode
	case "partitionbyattribute":
		q.LoadBalance = PartitionByAttribute
		if q.PartitionAttribute = cmp.Or(spec.PartitionAttribute, saved.PartitionAttribute); q.PartitionAttribute == "" {
			refuse(component.Invalid, "partitionAttribute", "is required with PartitionByAttribute; name the attribute")
		}
	default:
		refuse(component.Invalid, "loadBalance", "%q is not one of None, RoundRobin, PartitionByAttribute and SingleNode", strategy)
	}
}
