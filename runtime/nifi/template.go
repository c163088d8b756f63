package nifi

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

// These types mirror an XML template where its layout differs from the model's.
type (
	template struct {
		XMLName xml.Name
		Name    string   `xml:"name"`
		Snippet *snippet `xml:"snippet"`
	}
	snippet struct {
		Processors   []templateProcessor `xml:"processors"`
		Services     []templateService   `xml:"controllerServices"`
		Connections  []Connection        `xml:"connections"`
		InputPorts   []Port              `xml:"inputPorts"`
		OutputPorts  []Port              `xml:"outputPorts"`
		Funnels      []Element           `xml:"funnels"`
		RemoteGroups []Element           `xml:"remoteProcessGroups"`
		Groups       []templateGroup     `xml:"processGroups"`
	}
	templateGroup struct {
		Element
		Contents            snippet `xml:"contents"`
		Variables           entries `xml:"variables>entry"`
		FlowFileConcurrency string  `xml:"flowfileConcurrency"`
		OutboundPolicy      string  `xml:"flowfileOutboundPolicy"`
	}
	templateType struct {
		Element
		Type   string `xml:"type"`
		Bundle Bundle `xml:"bundle"`
	}
	templateSettings struct {
		Properties  entries `xml:"properties>entry"`
		Descriptors []struct {
			Key   string     `xml:"key"`
			Value Descriptor `xml:"value"`
		} `xml:"descriptors>entry"`
		Annotation string `xml:"annotationData"`
	}
	templateService struct {
		templateType
		templateSettings
	}
	templateProcessor struct {
		templateType
		State  string `xml:"state"`
		Config struct {
			templateSettings
			Strategy      string      `xml:"schedulingStrategy"`
			Period        string      `xml:"schedulingPeriod"`
			Concurrency   json.Number `xml:"concurrentlySchedulableTaskCount"`
			ExecutionNode string      `xml:"executionNode"`
			Penalty       string      `xml:"penaltyDuration"`
			Yield         string      `xml:"yieldDuration"`
			RetryCount    json.Number `xml:"retryCount"`
			Backoff       string      `xml:"backoffMechanism"`
			MaxBackoff    string      `xml:"maxBackoffPeriod"`
		} `xml:"config"`
		Relationships []struct {
			Name          string `xml:"name"`
			AutoTerminate bool   `xml:"autoTerminate"`
			Retry         bool   `xml:"retry"`
		} `xml:"relationships"`
	}
	entries []struct {
		Key   string  `xml:"key"`
		Value *string `xml:"value"`
	}
)

func readTemplate(text []byte) (*Flow, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = declaredCharset
	var t template
	if err := decoder.Decode(&t); err != nil {
		line, column := decoder.InputPos()
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New(syntax.Msg)
		}
		return nil, fmt.Errorf("line %d, column %d: the file is not a valid XML template: %w", line, column, err)
	}
	if t.XMLName.Local == "flowController" {
		return nil, errors.New("flow.xml is not read; use the flow.json.gz that NiFi 1.16 and later keep beside it, or a template")
	}
	if t.Snippet == nil {
		return nil, errNotAFlow
	}
	root := t.Snippet.group()
	root.Name = t.Name
	return &Flow{Root: &root}, nil
}

func declaredCharset(name string, text io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToUpper(name), "UTF-16") {
		return text, nil // The byte-order mark has already had it decoded.
	}
	charset, err := java.Charset(name)
	if err != nil {
		return nil, err
	}
	return charset.NewDecoder().Reader(text), nil
}

func (s *snippet) group() Group {
	g := Group{
		Connections: s.Connections, InputPorts: s.InputPorts, OutputPorts: s.OutputPorts,
		Funnels: s.Funnels, RemoteGroups: s.RemoteGroups,
	}
	for i := range s.Processors {
		g.Processors = append(g.Processors, s.Processors[i].processor())
	}
	for _, service := range s.Services {
		g.Services = append(g.Services, service.with(service.templateSettings))
	}
	for _, t := range s.Groups {
		child := t.Contents.group()
		child.Element, child.Variables = t.Element, t.Variables.values()
		child.FlowFileConcurrency, child.OutboundPolicy = t.FlowFileConcurrency, t.OutboundPolicy
		g.Groups = append(g.Groups, child)
	}
	return g
}

func (t *templateProcessor) processor() Processor {
	c := &t.Config
	p := Processor{
		Component: t.with(c.templateSettings), State: t.State,
		Strategy: c.Strategy, Period: c.Period, Concurrency: c.Concurrency, ExecutionNode: c.ExecutionNode,
		Penalty: c.Penalty, Yield: c.Yield, RetryCount: c.RetryCount, Backoff: c.Backoff, MaxBackoff: c.MaxBackoff,
	}
	for _, r := range t.Relationships {
		if r.AutoTerminate {
			p.AutoTerminated = append(p.AutoTerminated, r.Name)
		}
		if r.Retry {
			p.Retried = append(p.Retried, r.Name)
		}
	}
	return p
}

func (t templateType) with(s templateSettings) Component {
	c := Component{
		Element: t.Element, Type: t.Type, Bundle: t.Bundle,
		Properties: s.Properties.values(), Descriptors: map[string]Descriptor{}, Annotation: s.Annotation,
	}
	for _, d := range s.Descriptors {
		c.Descriptors[d.Key] = d.Value
	}
	return c
}

func (e entries) values() Values {
	values := Values{}
	for _, entry := range e {
		if entry.Value != nil {
			values[entry.Key] = *entry.Value
		}
	}
	return values
}
