package elastic

import (
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/proxy"
	"millrace.dev/millrace/runtime/services/ssl"
)

var (
	failure = component.Relationship{Name: "failure", Description: "What could not be read or sent, and will fare no better again."}
	retry   = component.Relationship{Name: "retry", Description: "The cluster was out of reach or too busy. Some of the documents may have been written."}

	relationships = []component.Relationship{
		{Name: "original", Aliases: []string{"success"}, Description: "The input, once the cluster has answered for each document."},
		{Name: "successful", Aliases: []string{"successful_records"}, Optional: true, Description: "The documents that were accepted."},
		{Name: "errors", Description: "The documents that were refused."},
		{Name: "error_responses", Optional: true, Description: "The refusals, as a JSON array."},
		failure, retry,
	}
	// formerRelationships are those of the processors that NiFi 2 dropped.
	formerRelationships = []component.Relationship{{Name: "success", Description: "What was accepted."}, failure, retry}

	parameters = &component.Property{Name: "a URL parameter, HEADER:name or BULK:name", Expressions: perFile,
		Description: "A parameter or a header of the request, or a member of each action, such as BULK:routing. For records, that member's value is a RecordPath."}
)

func text(name, description string, aliases ...string) component.Property {
	return component.Property{Name: name, Aliases: aliases, Expressions: perFile, Description: description}
}

// target returns the properties that say where documents go, followed by own.
func target(own ...component.Property) []component.Property {
	index := text("Index", "The index or data stream.", "el-rest-fetch-index", "put-es-index", "put-es-record-index")
	operation := text("Index Operation", "One of index, create, update, upsert and delete.", "put-es-record-index-op", "put-es-index-op")
	index.Required, index.Validate, operation.Default = true, component.NonEmpty, "index"
	return append([]component.Property{
		index, operation, text("Type", "The mapping type, for servers that still have them.", "el-rest-type", "put-es-type", "put-es-record-type"),
	}, own...)
}

// served returns the properties of a processor that uses a [Client], followed by own.
func served(own ...component.Property) []component.Property {
	return append(target(
		component.Property{Name: "Client Service", Aliases: []string{"el-rest-client-service"}, Required: true, Service: component.Interface[Client](), Description: "The cluster."},
		component.Flag("Log Error Responses", "false", "Whether to log every refusal, not just a FlowFile's first.", "put-es-record-log-error-responses"),
		component.Flag("Output Error Responses", "false", "Whether to send refusals to error_responses.", "put-es-output-error-responses"),
		component.Flag("Treat Not Found as Success", "true", "Whether deleting a document that is not there succeeds.",
			"put-es-not_found-is-error", "put-es-json-not_found-is-error", "put-es-record-not_found-is-error"),
	), own...)
}

// direct returns the properties of a processor that has its own connection, followed by own.
func direct(own ...component.Property) []component.Property {
	return append(target([]component.Property{
		{Name: "Elasticsearch URL", Aliases: []string{"elasticsearch-http-url"}, Required: true, Expressions: environment, Validate: component.AbsoluteURL, Description: "The cluster."},
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](), Description: "The authorities to trust, and the client's certificate."},
		{Name: "Username", Expressions: environment, Description: "The user, if any."},
		{Name: "Password", Sensitive: true, Expressions: environment, Description: "The user's password."},
		{Name: "Connection Timeout", Aliases: []string{"elasticsearch-http-connect-timeout"}, Default: "5 secs", Expressions: environment, Validate: component.TimePeriod,
			Description: "How long to wait for a connection."},
		{Name: "Response Timeout", Aliases: []string{"elasticsearch-http-response-timeout"}, Default: "15 secs", Expressions: environment, Validate: component.TimePeriod,
			Description: "How long the cluster may be silent."},
		proxy.Property(),
		{Name: "Proxy Host", Aliases: []string{"elasticsearch-http-proxy-host"}, Expressions: environment, Description: "An HTTP proxy."},
		{Name: "Proxy Port", Aliases: []string{"elasticsearch-http-proxy-port"}, Required: true, DependsOn: component.When("Proxy Host"), Expressions: environment, Validate: component.Port,
			Description: "The proxy's port."},
		{Name: "Proxy Username", Aliases: []string{"proxy-username"}, Expressions: environment, Description: "The proxy's user."},
		{Name: "Proxy Password", Aliases: []string{"proxy-password"}, Sensitive: true, Expressions: environment, Description: "That user's password."},
	}...), own...)
}

// values are properties as they are for one FlowFile.
type values map[string]string

func (v values) is(name string) bool { return strings.EqualFold(v[name], "true") }

// put is what the processors share.
type put struct {
	client     Client
	log        *slog.Logger
	properties map[string]func(*component.FlowFile) (string, error)
	dynamic    []string

	missingIsError, logAll, outputResponses bool
}

func newPut(c *component.Config, evaluated []string) put {
	p := put{log: c.Log, dynamic: c.Dynamic(), properties: map[string]func(*component.FlowFile) (string, error){}}
	for _, name := range slices.Concat([]string{"Index", "Type", "Index Operation"}, evaluated, p.dynamic) {
		p.properties[name] = component.PerFlowFile(c, name, func(text string) (string, error) { return strings.TrimSpace(text), nil })
	}
	return p
}

func newServed(c *component.Config, evaluated ...string) put {
	p := newPut(c, evaluated)
	p.client = component.Service[Client](c, "Client Service")
	p.missingIsError, p.logAll, p.outputResponses = !c.Bool("Treat Not Found as Success"), c.Bool("Log Error Responses"), c.Bool("Output Error Responses")
	return p
}

func newDirect(c *component.Config, evaluated ...string) put {
	via := proxy.At("http", c.Text("Proxy Host"), c.Text("Proxy Port"), c.Text("Proxy Username"), c.Text("Proxy Password"))
	p := newPut(c, evaluated)
	p.client = newClient(c, "Elasticsearch URL", "", c.Duration("Connection Timeout"), c.Duration("Response Timeout"), via)
	return p
}

func (p *put) evaluate(f *component.FlowFile) (v values, o options, err error) {
	v = values{}
	for name, evaluate := range p.properties {
		if v[name], err = evaluate(f); err != nil {
			return nil, o, err
		}
	}
	o, err = optionsOf(v, p.dynamic)
	return v, o, err
}

// report logs a FlowFile's refusals, and sends them on if that is wanted.
func (p *put) report(s component.Session, f *component.FlowFile, refused []outcome) {
	items := make([]string, len(refused))
	for i, o := range refused {
		if items[i] = o.item.Raw; i == 0 || p.logAll {
			p.log.Error("the cluster refused a document", "uuid", f.ID, "reason", o.reason(), "refused", len(refused))
		}
	}
	if p.outputResponses && len(refused) > 0 {
		responses := f.Child()
		responses.Content = component.ContentOf([]byte("[" + strings.Join(items, ",") + "]"))
		responses.Set("elasticsearch.put.error.count", strconv.Itoa(len(refused)))
		s.Transfer(responses, "error_responses")
	}
}
