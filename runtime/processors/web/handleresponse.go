package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/processors/intent"
)

// HandleHTTPResponse answers the requests of HandleHttpRequest.
var HandleHTTPResponse = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.HandleHttpResponse",
	Summary: "Answers the request that a FlowFile came from, with the FlowFile's content. No answer leaves before the request is on disk.",
	Properties: []component.Property{
		{Name: "HTTP Status Code", Required: true, Expressions: component.FlowFileAttributes, Validate: component.Parses("a status", parseStatus),
			Description: "The status to answer with."},
		contextMapProperty(),
		{Name: "Attributes for HTTP Response", Aliases: []string{"Attributes to add to the HTTP Response (Regex)"}, Validate: component.RegularExpression,
			Description: "A regular expression for the names of the attributes to send as headers."},
	},
	Dynamic: &component.Property{Name: "Header name", Expressions: component.FlowFileAttributes, Description: "Sends a header, unless its value is blank."},
	Check: func(c *component.Config) {
		for _, name := range c.Dynamic() {
			if !httpguts.ValidHeaderFieldName(name) {
				c.Invalid(name, "is neither a property of HandleHttpResponse nor a valid header name")
			}
		}
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles that were sent as an answer."},
		{Name: "failure", Description: "FlowFiles whose request is over, or that give no valid status or header."},
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		p := &handleResponse{
			inlet: c.Inlet, contexts: component.Service[ContextMap](c, "HTTP Context Map"),
			status:     component.PerFlowFile(c, "HTTP Status Code", parseStatus),
			attributes: component.Parsed(c, "Attributes for HTTP Response", component.ParseRegex),
		}
		for _, name := range c.Dynamic() {
			p.headers = append(p.headers, dynamic{name, c.Expression(name)})
		}
		return p, nil
	},
}

func parseStatus(text string) (int, error) {
	status, err := component.ParseInt(text)
	if err != nil || status < 200 || status > 999 {
		return 0, errors.New("a final status is a number from 200 to 999")
	}
	return status, nil
}

// responseBatch is how many answers share a sync.
const responseBatch = 256

var errOver = errors.New("the request is over: it expired, was answered already, lost its client, or came to another worker or before a restart")

type handleResponse struct {
	inlet      component.Inlet
	contexts   ContextMap
	status     func(*component.FlowFile) (int, error)
	headers    []dynamic
	attributes *java.Regex
}

func (p *handleResponse) Trigger(ctx context.Context, s component.Session) error {
	var files []*component.FlowFile
	var exchanges []*exchange
	var answers []*response
	for _, f := range s.Get(responseBatch) {
		id, _ := f.Attribute(contextID)
		e := p.contexts.find(id)
		answer, err := p.answer(f)
		switch {
		case intent.Clear(s, f):
			// Its client may have been told that all is well, so it has to go on.
			s.Transfer(f, "success")
		case id == "":
			s.Fail(f, errors.New("the FlowFile has no "+contextID+", so it did not come from HandleHttpRequest"))
		case e == nil:
			s.Fail(f, errOver)
		case err != nil:
			s.Fail(f, err)
		default:
			files, exchanges, answers = append(files, f), append(exchanges, e), append(answers, answer)
		}
	}
	if s.Connected("success") {
		if err := intent.Record(ctx, p.inlet, files); err != nil {
			return err
		}
	}
	for i, e := range exchanges {
		select {
		case e.answers <- answers[i]:
		case <-e.over:
			answers[i].written <- errOver
		}
	}
	for i, f := range files {
		intent.Clear(s, f)
		if err := <-answers[i].written; err != nil {
			s.Fail(f, fmt.Errorf("cannot send the answer: %w", err))
		} else {
			s.Transfer(f, "success")
		}
	}
	return nil
}

func (p *handleResponse) answer(f *component.FlowFile) (a *response, err error) {
	a = &response{header: http.Header{}, content: f.Content, written: make(chan error, 1)}
	if a.status, err = p.status(f); err != nil {
		return nil, err
	}
	for _, header := range p.headers {
		value, err := evaluate(header.value, f, header.name)
		if err == nil {
			err = a.setHeader(header.name, value)
		}
		if err != nil {
			return nil, err
		}
	}
	if p.attributes != nil {
		for name, value := range f.All() {
			if !matches(p.attributes, name) {
				continue
			}
			if err := a.setHeader(name, strings.TrimSpace(value)); err != nil {
				return nil, err
			}
		}
	}
	return a, nil
}

func (a *response) setHeader(name, value string) error {
	if value == "" || slices.Contains(framingHeaders, http.CanonicalHeaderKey(name)) {
		return nil
	}
	a.header.Set(name, value)
	return checkHeader(name, value)
}
