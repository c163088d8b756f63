package web

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/ssl"
)

// ListenHTTP receives data by HTTP POST.
var ListenHTTP = &component.Definition{
	Type: "org.apache.nifi.processors.standard.ListenHTTP",
	Summary: "Turns HTTP POST requests into FlowFiles. It replies once the data is on disk, or with 503 while the flow is full. " +
		"A multipart form gives a FlowFile for each part, and FlowFile packages are unpacked.",
	Input: component.InputForbidden,
	Properties: []component.Property{
		{Name: "Base Path", Required: true, Default: "contentListener", Expressions: component.Environment, Validate: basePath,
			Description: "The path to post to, with no slash at either end. If empty, any path will do. GET on its /healthcheck answers OK."},
		{Name: "Listening Port", Required: true, Expressions: component.Environment, Validate: component.Port, Listens: component.TCP,
			Description: "The port to listen on."},
		{Name: "Listening Port for Health Check Requests", Aliases: []string{"health-check-port"},
			Expressions: component.Environment, Validate: component.Port, Listens: component.TCP,
			Description: "A second port that serves only the health check, and asks for no client certificate."},
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](),
			Description: "Serves HTTPS with this service's identity."},
		protocolsProperty(),
		{Name: "Client Authentication", Aliases: []string{"client-authentication"}, Default: "AUTO", DependsOn: component.When("SSL Context Service"),
			Description: "Whether clients must show a certificate that the service trusts.",
			Choices: []component.Choice{
				{Value: "AUTO", Description: "REQUIRED if the service has a truststore, and otherwise NONE."},
				{Value: "WANT", Description: "A certificate is optional, and verified if shown."},
				{Value: "REQUIRED", Description: "Every client needs one."},
				{Value: "NONE", Description: "None is asked for."},
			}},
		{Name: "Authorized Subject DN Pattern", Aliases: []string{"Authorized DN Pattern"}, Required: true, Default: ".*", Validate: component.RegularExpression,
			Description: `A regular expression that the subject of a client's certificate, such as "CN=app, O=Example", must match.`},
		{Name: "Authorized Issuer DN Pattern", Aliases: []string{"authorized-issuer-dn-pattern"}, Default: ".*", Validate: component.RegularExpression,
			Description: "A regular expression that the issuer of a client's certificate must match."},
		{Name: "HTTP Headers for Attributes", Aliases: []string{"HTTP Headers to receive as Attributes (Regex)"}, Validate: component.RegularExpression,
			Description: "A regular expression for the names of the headers that become attributes."},
		{Name: "Request Header Maximum Size", Required: true, Default: "8 KB", Validate: component.DataSize,
			Description: "The most that a request's headers may take."},
		{Name: "Return Code", Default: "200", Validate: component.Between(200, 599),
			Description: "The status with which stored data is acknowledged."},
		{Name: "Multipart Request Max Size", Aliases: []string{"multipart-request-max-size"}, Required: true, Default: "1 MB", Validate: component.DataSize,
			Description: "The largest multipart form to accept. Other bodies may be of any size."},
		{Name: "Max Data to Receive per Second", Validate: component.DataSize,
			Description: "Slows all senders down to this rate between them."},
		{Name: "Record Reader", Aliases: []string{"record-reader"}, Service: component.Interface[record.ReaderFactory](),
			Description: "Reads each request that is neither a form nor a package as records. One that it cannot read is refused with status 400."},
		{Name: "Record Writer", Aliases: []string{"record-writer"}, Service: component.Interface[record.WriterFactory](), Required: true, DependsOn: component.When("Record Reader"),
			Description: "Writes those records."},
	},
	Ignored: []string{
		"Max Unconfirmed Flowfile Time", "Maximum Thread Pool Size", "max-thread-pool-size",
		"Multipart Read Buffer Size", "multipart-read-buffer-size",
	},
	Check:         checkListenHTTP,
	Relationships: []component.Relationship{{Name: "success", Description: "What was received."}},
	Attributes: map[string]string{
		"filename":                                 "The request's filename header, if it has one.",
		"restlistener.remote.source.host":          "The client's address.",
		"restlistener.request.uri":                 "The request's path.",
		"restlistener.remote.user.dn":              `The subject of the client's certificate, or "none".`,
		"restlistener.remote.issuer.dn":            `The issuer of the client's certificate, or "none".`,
		"record.count":                             "The number of records, with a Record Reader.",
		"mime.type":                                "The media type of the Record Writer's format.",
		"http.multipart.name":                      "The name of a form's part.",
		"http.multipart.filename":                  "The part's file name.",
		"http.multipart.content.type":              "The part's media type.",
		"http.multipart.size":                      "The part's size in bytes.",
		"http.multipart.fragments.sequence.number": "The part's position, from 1.",
		"http.multipart.fragments.total.number":    "The number of parts.",
		"http.headers.multipart.*":                 "The part's headers, named in lower case.",
	},
	NewListener: newListenHTTP,
}

func basePath(text string) error {
	if strings.Trim(text, "/") != text {
		return errors.New("starts or ends with a slash; remove it")
	}
	return nil
}

const healthPort = "Listening Port for Health Check Requests"

func checkListenHTTP(c *component.Config) {
	if c.Known(healthPort) && c.Int(healthPort) != 0 && c.Int(healthPort) == c.Int("Listening Port") {
		c.Invalid(healthPort, "is the same as Listening Port; choose another, or leave it out")
	}
	optional := !c.Has("SSL Context Service") || c.Text("Client Authentication") == "WANT" || c.Text("Client Authentication") == "NONE"
	for _, pattern := range []string{"Authorized Subject DN Pattern", "Authorized Issuer DN Pattern"} {
		if optional && c.Text(pattern) != ".*" {
			c.Warn(pattern, "does not stop clients that show no certificate; set an SSL Context Service, with Client Authentication REQUIRED")
		}
	}
}

type listenHTTP struct {
	*receiver
	*server
}

func newListenHTTP(c *component.Config) (component.Listener, error) {
	v := newReceiver(c)
	var health []*endpoint
	if c.Has(healthPort) {
		health = append(health, &endpoint{port: c.Int(healthPort), handler: http.HandlerFunc(v.serveHealth)})
	}
	ports, err := newServer(c, v, c.Text("Client Authentication"), health...)
	if err != nil {
		return nil, err
	}
	ports.spelled, ports.endpoints[0].express = v.headers != nil, true
	return &listenHTTP{v, ports}, nil
}

func (l *listenHTTP) Listen(ctx context.Context, in component.Inlet) error {
	l.inlet = in
	return l.run(ctx)
}
