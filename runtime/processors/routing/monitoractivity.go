package routing

import (
	"context"
	"strconv"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// MonitorActivity reports when FlowFiles stop coming, and when they come again.
var MonitorActivity = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.MonitorActivity",
	Summary: "Passes FlowFiles on, and makes one of its own when none has come for a time, and again when they return.",
	Properties: []component.Property{
		{
			Name: "Threshold Duration", Required: true, Default: "5 min", Expressions: component.Environment, Validate: component.TimePeriod,
			Description: "How long a silence counts as inactivity.",
		},
		{
			Name: "Continually Send Messages", Required: true, Default: "false", Validate: component.Boolean,
			Description: "Whether to report again after each further Threshold Duration of silence.",
		},
		{
			Name: "Inactivity Message", Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Default: "Lacking activity as of time: ${now():format('yyyy/MM/dd HH:mm:ss')}; " +
				"flow has been inactive for ${inactivityDurationMillis:toNumber():divide(60000)} minutes",
			Description: "The content of the FlowFile that reports a silence.",
		},
		{
			Name: "Activity Restored Message", Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Default: "Activity restored at time: ${now():format('yyyy/MM/dd HH:mm:ss')} " +
				"after being inactive for ${inactivityDurationMillis:toNumber():divide(60000)} minutes",
			Description: "The content of the FlowFile that reports its end.",
		},
		{
			Name: "Wait for Activity", Required: true, Default: "false", Validate: component.Boolean,
			Description: "Whether a silence counts only once a first FlowFile has come.",
		},
		{
			Name: "Reset State on Restart", Required: true, Default: "true", Validate: component.Boolean,
			Description: "Whether a silence is measured from the worker's start, rather than from the last FlowFile before it.",
		},
		{
			Name: "Copy Attributes", Required: true, Default: "false", Validate: component.Boolean,
			Description: "Whether the report of a silence's end has the attributes of the FlowFile that ended it.",
		},
		{
			Name: "Monitoring Scope", Required: true, Default: "node",
			Choices:     []component.Choice{{Value: "node"}, {Value: "cluster", Unsupported: "use node, after a SingleNode connection"}},
			Description: "Whose FlowFiles count: each worker watches its own.",
		},
	},
	Ignored: []string{"Reporting Node"},
	Relationships: []component.Relationship{
		{Name: "success", Description: "Every FlowFile, unchanged."},
		{Name: "inactive", Description: "Reports of a silence."},
		{Name: "activity.restored", Description: "Reports of its end."},
	},
	Attributes: map[string]string{
		"inactivityStartMillis":    "When the silence began, in Unix milliseconds.",
		"inactivityDurationMillis": "How long it has lasted.",
	},
	Serial: true, Watchful: true,
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		return &monitor{
			threshold: c.Duration("Threshold Duration"), repeat: c.Bool("Continually Send Messages"),
			silent: c.Expression("Inactivity Message"), restored: c.Expression("Activity Restored Message"),
			wait: c.Bool("Wait for Activity"), remember: !c.Bool("Reset State on Restart"), copy: c.Bool("Copy Attributes"),
		}, nil
	},
}

const lastActivityKey = "LocalFlowActivityInfo.lastSuccessfulTransfer"

type monitor struct {
	threshold                    time.Duration
	silent, restored             *expression.Template
	repeat, wait, remember, copy bool
	// last is when the silence began, and reported when it was last reported. Either may be zero.
	last, reported time.Time
}

func (m *monitor) Trigger(_ context.Context, s component.Session) error {
	now, before := time.Now(), *m
	s.AfterRollback(func() { *m = before })
	if m.last.IsZero() {
		m.begin(s, now)
	}
	if files := s.Get(1000); len(files) > 0 {
		if err := m.pass(s, files, now); err != nil {
			return err
		}
	}
	if m.last.IsZero() || !m.reported.IsZero() && !m.repeat {
		return nil
	}
	due := m.last.Add(m.threshold)
	if !m.reported.IsZero() {
		due = m.reported.Add(m.threshold)
	}
	if now.Before(due) {
		s.WakeAt(due)
		return nil
	}
	m.reported = now
	s.WakeAt(now.Add(max(m.threshold, time.Millisecond)))
	return m.report(s, component.NewFlowFile(), m.silent, "inactive", now)
}

func (m *monitor) begin(s component.Session, now time.Time) {
	if !m.wait {
		m.last = now
	}
	text, _ := s.State(component.Local).Get(lastActivityKey)
	if millis, err := strconv.ParseInt(text, 10, 64); err == nil && m.remember {
		m.last = time.UnixMilli(millis)
	}
}

func (m *monitor) pass(s component.Session, files []*component.FlowFile, now time.Time) (err error) {
	if !m.reported.IsZero() {
		f := component.NewFlowFile()
		if m.copy {
			f.Attributes = files[0].Attributes
		}
		err = m.report(s, f, m.restored, "activity.restored", now)
	}
	for _, f := range files {
		s.Transfer(f, "success")
	}
	if m.last, m.reported = now, (time.Time{}); m.remember {
		s.State(component.Local).Set(lastActivityKey, strconv.FormatInt(now.UnixMilli(), 10))
	}
	return err
}

func (m *monitor) report(s component.Session, f *component.FlowFile, message *expression.Template, relationship string, now time.Time) error {
	f.Set("inactivityStartMillis", strconv.FormatInt(m.last.UnixMilli(), 10))
	f.Set("inactivityDurationMillis", strconv.FormatInt(now.Sub(m.last).Milliseconds(), 10))
	text, err := message.Eval(f)
	f.Content = component.ContentOf([]byte(text))
	s.Transfer(f, relationship)
	return err
}
