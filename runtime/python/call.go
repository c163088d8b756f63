package python

import (
	"context"
	"fmt"
	"maps"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// A call is what the questions that Python asks during one request may reach.
type call struct {
	ctx context.Context
	*settings
	// session is nil while a processor is validated, started or stopped.
	session component.Session
	file    *component.FlowFile
	// passing is a fault of the moment that an answer reported. If the code then
	// fails, its FlowFile is not to blame.
	passing error
}

// reply answers a question.
func (c *call) reply(p *process, q *question) error {
	if q.Ask == "read" && c.file != nil {
		size := c.file.Content.Size()
		offset := min(max(q.Offset, 0), size)
		if size = min(max(q.Size, 0), size-offset); !container.admit(p, size) {
			return p.died()
		}
		return p.send(answer{}, c.file.Content.Slice(offset, size))
	}
	value, err := c.answer(q)
	if err == nil {
		return p.send(answer{Answer: value})
	}
	if component.IsRetry(err) {
		c.passing = err
	}
	return p.send(answer{Error: err.Error()})
}

func (c *call) answer(q *question) (any, error) {
	switch q.Ask {
	case "evaluate":
		return c.evaluate(q)
	case "duration":
		return component.ParseDuration(q.Text)
	case "size":
		return component.ParseSize(q.Text)
	case "resources":
		return c.resources(q)
	case "getState", "setState":
		return c.state(q)
	case "lookup", "requiredKeys":
		return c.lookup(q)
	case "yield":
		if c.session != nil {
			c.session.Yield()
		}
		return nil, nil
	}
	return nil, fmt.Errorf("%s is not possible just now", q.Ask)
}

func (c *call) evaluate(q *question) (text string, err error) {
	template := c.templates[q.Text]
	if template == nil {
		if template, err = c.config.Compile(q.Text); err != nil {
			return "", err
		}
	}
	if q.Current {
		return template.Eval(c.file)
	}
	return template.Eval(expression.Map(q.Values))
}

// resources returns the kind and the value of each resource that a text names.
// The text may have come from an expression, so it is configured afresh.
func (c *call) resources(q *question) ([][2]string, error) {
	alone := &component.Definition{Properties: []component.Property{{Name: q.Property, Resource: component.File | component.Directory}}}
	for _, p := range c.properties {
		if p.Name == q.Property && p.Resource != 0 {
			alone.Properties[0].Resource = p.Resource
		}
	}
	config := alone.Configure(component.Settings{Properties: component.Properties{q.Property: {Text: q.Text}}}, nil)
	names := map[component.ResourceKind]string{component.File: "FILE", component.Directory: "DIRECTORY", component.URL: "URL", component.Text: "TEXT"}
	found := [][2]string{}
	for _, r := range config.Resources(q.Property) {
		found = append(found, [2]string{names[r.Kind], r.Value})
	}
	return found, config.Problems().Err()
}

func (c *call) state(q *question) (result any, err error) {
	scope := component.Cluster
	if q.Local {
		scope = component.Local
	}
	use := func(s component.Session) error {
		state := s.State(scope)
		values := maps.Collect(state.All())
		if q.Ask == "getState" {
			result = values
			return nil
		}
		expected := q.Expected == nil || maps.Equal(values, q.Expected)
		if result = expected; !expected {
			return nil
		}
		for key := range values {
			if _, kept := q.Values[key]; !kept {
				state.Delete(key)
			}
		}
		for key, value := range q.Values {
			if old, set := values[key]; !set || old != value {
				state.Set(key, value)
			}
		}
		return nil
	}
	if c.session != nil {
		err = use(c.session)
	} else {
		err = component.Retry(c.config.Inlet.Accept(c.ctx, use))
	}
	return result, err
}

// blame returns err, which the code raised, as a fault of the moment if one led to it.
func (c *call) blame(err error) error {
	if c.passing != nil {
		return component.Retry(err)
	}
	return err
}
