package flow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// NiFi's defaults.
const (
	defaultPenalty    = 30 * time.Second
	defaultYield      = time.Second
	defaultRetries    = 10
	defaultMaxBackoff = 10 * time.Minute
)

// schedule settles when a processor runs.
func (c *compiler) schedule(u *unit) {
	d := u.definition
	if d == nil {
		return
	}
	spec, saved, s := u.spec.Scheduling, &u.saved, &u.node.Schedule
	s.Penalty = c.duration(u, "scheduling.penalty", spec.Penalty, saved.Penalty, defaultPenalty)
	s.Yield = c.duration(u, "scheduling.yield", spec.Yield, saved.Yield, defaultYield)

	switch {
	case spec.Period != "" && spec.Cron != "":
		u.invalid("scheduling", "has both period and cron; keep one")
	case spec.Cron != "" || spec.Period == "" && saved.Strategy == "CRON_DRIVEN":
		s.Cron = c.cron(u)
	case spec.Period == "" && saved.Strategy == "EVENT_DRIVEN":
		// NiFi ignores the period, and runs the processor as FlowFiles arrive.
	case spec.Period != "" || slices.Contains([]string{"", "TIMER_DRIVEN", "PRIMARY_NODE_ONLY"}, saved.Strategy):
		s.Period = c.duration(u, "scheduling.period", spec.Period, saved.Period, d.Period)
	default:
		u.invalid("scheduling", "%q is not one of NiFi's scheduling strategies; set %s", saved.Strategy, u.path("scheduling.period"))
	}

	if s.Period == unknownPeriod && u.unchecked != nil {
		s.Period, u.unchecked.DefaultPeriod = 0, true
	}

	if spec.Concurrency < 0 {
		u.invalid("scheduling.concurrency", "%d is negative; use 1 or more", spec.Concurrency)
	}
	savedTasks := int(savedCount(saved.Concurrency, 1))
	if s.Concurrency = max(cmp.Or(spec.Concurrency, savedTasks), 1); d.Serial {
		if s.Concurrency = 1; spec.Concurrency > 1 {
			u.warn("scheduling.concurrency", "has no effect, because %s runs one task at a time; remove it", d.Name())
		}
	}
	u.placeOnWorkers()
}

func (u *unit) placeOnWorkers() {
	d, asked := u.definition, u.spec.Scheduling.PrimaryOnly
	primary := u.saved.ExecutionNode == "PRIMARY" || u.saved.Strategy == "PRIMARY_NODE_ONLY"
	if asked != nil {
		primary = *asked
	}
	u.node.Schedule.PrimaryOnly = primary || d.PrimaryOnly
	switch {
	case d.PrimaryOnly && asked != nil && !*asked:
		u.warn("scheduling.primaryOnly", "has no effect, because %s always runs on one worker; remove it", d.Name())
	case d.PrimaryOnly || !primary || !u.hasInput():
	case asked != nil:
		u.invalid("scheduling.primaryOnly", "would strand the FlowFiles of the other workers; remove it, and give the incoming connection loadBalance: SingleNode")
	default:
		// Early versions of NiFi allowed this, so it does not block their files.
		u.node.Schedule.PrimaryOnly = false
		u.warn("scheduling.primaryOnly", "is ignored for a processor with incoming connections; to use one worker, give those loadBalance: SingleNode")
	}
}

// setting returns the text of a field that a manifest may override and in which
// parameters are allowed. It is "" if there is none, or if it is not known yet.
func (c *compiler) setting(u *unit, field, override, saved string) component.Value {
	o := c.substitute(u, cmp.Or(override, saved), false, override == "")
	u.reportParameters(field, o, false, true)
	if o.value.Unknown {
		return component.Value{}
	}
	return o.value
}

func (c *compiler) duration(u *unit, field, override, saved string, otherwise time.Duration) time.Duration {
	value := c.setting(u, field, override, saved)
	if value.Text == "" {
		return otherwise
	}
	d, err := component.ParseDuration(value.Text)
	if err != nil {
		u.invalid(field, "%q %v", value, err)
	}
	return d
}

func (c *compiler) cron(u *unit) string {
	const field = "scheduling.cron"
	override := u.spec.Scheduling.Cron
	value := c.setting(u, field, override, cmp.Or(u.saved.Period, "* * * * * ?"))
	if value.Sensitive {
		u.unsupported(field, "cannot be masked, so it may not come from a Secret; use a ConfigMap")
	}
	if value.Sensitive || value.Text == "" {
		return ""
	}
	text := value.Text
	if override == "" {
		text = u.saved.QuartzCron(text)
	}
	fields := strings.Fields(text)
	restricts := func(i int) bool { return fields[i] != "*" && fields[i] != "?" }
	switch _, err := ParseCron(text, time.UTC); {
	case err == nil:
	case len(fields) == 6 && restricts(3) && restricts(5):
		u.unsupported(field, "%q restricts both the day of the month and the day of the week; set %s to use one of them", value, u.path(field))
	case len(fields) == 5:
		u.invalid(field, "%q has five fields, and NiFi's CRON starts with a sixth, for the seconds; did you mean %q?", value, "0 "+text)
	default:
		u.invalid(field, "%v", err)
	}
	return strings.Join(fields, " ")
}

// retry settles how a processor retries relationships, which are already resolved.
func (c *compiler) retry(u *unit, spec RetrySpec, relationships []string) Retry {
	r := Retry{Relationships: relationships, Count: int(savedCount(u.saved.RetryCount, defaultRetries))}
	if spec.Count != nil {
		if r.Count = *spec.Count; r.Count < 0 {
			u.invalid("retry.count", "%d is negative; use 0 or more", r.Count)
		}
	}
	switch backoff := cmp.Or(spec.Backoff, u.saved.Backoff); fold(backoff) {
	case "", "penalize", "penalizeflowfile":
	case "yield", "yieldprocessor":
		r.Yield = true
	default:
		u.invalid("retry.backoff", "%q is neither Penalize nor Yield", backoff)
	}
	if len(relationships) == 0 || r.Count <= 0 {
		return Retry{}
	}
	r.MaxBackoff = c.duration(u, "retry.maxBackoff", spec.MaxBackoff, u.saved.MaxBackoff, defaultMaxBackoff)
	return r
}
