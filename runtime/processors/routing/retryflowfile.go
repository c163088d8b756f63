// Package routing holds the processors that decide where and when a FlowFile
// goes, without looking at its content.
package routing

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

// RetryFlowFile counts a FlowFile's trips round a loop.
var RetryFlowFile = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.RetryFlowFile",
	Summary: "Counts how often a FlowFile has come by, and gives up on it after a number of times.",
	Properties: []component.Property{
		{
			Name: "Retry Attribute", Aliases: []string{"retry-attribute"}, Required: true, Default: "flowfile.retries",
			Expressions: component.Environment, Validate: component.NonEmpty,
			Description: "The attribute that holds the count. Another, with .uuid added, says which processor is counting.",
		},
		{
			Name: "Maximum Retries", Aliases: []string{"maximum-retries"}, Required: true, Default: "3",
			Expressions: component.FlowFileAttributes, Validate: component.PositiveInteger,
			Description: "How many times a FlowFile goes to retry.",
		},
		{
			Name: "Penalize Retries", Aliases: []string{"penalize-retries"}, Required: true, Default: "true", Validate: component.Boolean,
			Description: "Whether a FlowFile waits out the penalty before each retry.",
		},
		{
			Name: "Fail on Nonnumerical Overwrite", Aliases: []string{"Fail on Non-numerical Overwrite"},
			Required: true, Default: "false", Validate: component.Boolean,
			Description: "Whether a count that is not a number leads to failure, instead of starting again from 1.",
		},
		{
			Name: "Reuse Mode", Aliases: []string{"reuse-mode"}, Required: true, Default: "fail",
			Choices: []component.Choice{
				component.Labelled("fail", "Fail on Reuse", "Send the FlowFile to failure."),
				component.Labelled("warn", "Warn on Reuse", "Log a warning, and start again from 1."),
				component.Labelled("reset", "Reset Reuse", "Start again from 1."),
			},
			Description: "What to do when another processor was counting in the same attribute.",
		},
	},
	Dynamic: &component.Property{
		Name: "An attribute's name", Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
		Description: "A value to set on a FlowFile that has used up its retries.",
	},
	Relationships: []component.Relationship{
		{Name: "retry", Description: "FlowFiles with retries left."},
		{Name: "retries_exceeded", Description: "FlowFiles with none left, without their count."},
		{Name: "failure", Optional: true, Description: "FlowFiles whose count cannot be used."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		r := &retrier{
			id: c.ID, log: c.Log, attribute: c.Text("Retry Attribute"), reuse: c.Text("Reuse Mode"),
			maximum:  component.PerFlowFile(c, "Maximum Retries", component.ParseInt),
			penalize: c.Bool("Penalize Retries"), strict: c.Bool("Fail on Nonnumerical Overwrite"),
			names: c.Dynamic(),
		}
		for _, name := range r.names {
			r.values = append(r.values, c.Expression(name))
		}
		return r, nil
	},
}

type retrier struct {
	id, attribute, reuse string
	log                  *slog.Logger
	maximum              func(*component.FlowFile) (int, error)
	penalize, strict     bool
	names                []string
	values               []*expression.Template
}

func (r *retrier) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	done, err := r.retriesSoFar(f)
	if err != nil {
		return err
	}
	maximum, err := r.maximum(f)
	if err != nil {
		return err
	}
	if done < maximum {
		f.Set(r.attribute, strconv.Itoa(done+1))
		f.Set(r.attribute+".uuid", r.id)
		f.Penalized = r.penalize
		s.Transfer(f, "retry")
		return nil
	}
	for i, template := range r.values {
		value, err := template.Eval(f)
		if err != nil {
			return component.Retry(fmt.Errorf("property %q: %w", r.names[i], err))
		}
		if !java.IsBlank(value) {
			f.Set(r.names[i], value)
		}
	}
	f.Delete(r.attribute)
	f.Delete(r.attribute + ".uuid")
	s.Transfer(f, "retries_exceeded")
	return nil
}

func (r *retrier) retriesSoFar(f *component.FlowFile) (int, error) {
	text, counted := f.Attribute(r.attribute)
	done, err := component.ParseInt(text)
	if counted && err != nil && r.strict {
		return 0, fmt.Errorf("the attribute %s is %.80q, which %w", r.attribute, text, err)
	}
	if counter, _ := f.Attribute(r.attribute + ".uuid"); java.IsBlank(counter) || counter == r.id {
		return done, nil
	}
	reused := fmt.Errorf("another processor was counting in %s; give each its own Retry Attribute", r.attribute)
	switch r.reuse {
	case "fail":
		return 0, reused
	case "warn":
		r.log.Warn("The count starts again", "uuid", f.ID, "cause", reused)
	}
	return 0, nil
}
