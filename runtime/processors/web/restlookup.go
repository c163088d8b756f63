package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
	"millrace.dev/millrace/runtime/services/lookup"
	"millrace.dev/millrace/runtime/services/oauth"
	"millrace.dev/millrace/runtime/services/proxy"
	"millrace.dev/millrace/runtime/services/ssl"
)

// RestLookupService looks a record up with an HTTP request.
var RestLookupService = &component.Definition{
	Type: "org.apache.nifi.lookup.RestLookupService",
	Summary: "Looks a record up with an HTTP request. The coordinates request.method, request.body and mime.type shape the request. " +
		"While the server is out of reach or overloaded, FlowFiles wait in their queue.",
	Properties: []component.Property{
		{
			Name: "URL", Aliases: []string{"rest-lookup-url"}, Required: true, Expressions: component.FlowFileAttributes, Validate: component.AbsoluteURL,
			Description: "Expressions see the coordinates and the attributes. A coordinate written as plain ${name} inside the URL is percent-encoded.",
		},
		record.ReaderProperty("rest-lookup-record-reader"),
		{
			Name: "Record Path", Aliases: []string{"rest-lookup-record-path"}, Expressions: component.Environment, Validate: recordpath.Valid,
			Description: "The part of the response's first record to give, rather than all of it.",
		},
		{
			Name: "Response Handling Strategy", Aliases: []string{"rest-lookup-response-handling-strategy"}, Default: "RETURNED",
			Choices: component.OneOf("RETURNED", "EVALUATED"), Description: "With EVALUATED, a status other than 2xx fails the lookup. With RETURNED, its body is read like any other.",
		},
		{
			Name: "SSL Context Service", Aliases: []string{"rest-lookup-ssl-context-service"}, Service: component.Interface[ssl.Provider](),
			Description: "The trust and the identity for HTTPS.",
		},
		{
			Name: "Authentication Strategy", Aliases: []string{"rest-lookup-authentication-strategy"}, Default: "NONE", Description: "How requests prove who sends them.",
			Choices: component.OneOf("NONE", "BASIC", "OAUTH2"),
		},
		{
			Name: "OAuth2 Access Token Provider", Aliases: []string{"rest-lookup-oauth2-access-token-provider"}, DependsOn: component.When("Authentication Strategy", "OAUTH2"),
			Required: true, Service: component.Interface[oauth.Provider](), Description: "The service that gives bearer tokens.",
		},
		proxy.Property(),
		{
			Name: "Basic Authentication Username", Aliases: []string{"rest-lookup-basic-auth-username"}, Expressions: component.Environment,
			DependsOn: component.When("Authentication Strategy", "BASIC"), Description: "The user name.",
		},
		{
			Name: "Basic Authentication Password", Aliases: []string{"rest-lookup-basic-auth-password"}, Expressions: component.Environment, Sensitive: true,
			DependsOn: component.When("Authentication Strategy", "BASIC"), Description: "The password.",
		},
		{
			Name: "Use Digest Authentication", Aliases: []string{"rest-lookup-digest-auth"}, Default: "false", Choices: component.OneOf("true", "false"),
			DependsOn: component.When("Authentication Strategy", "BASIC"), Description: "Whether to answer a Digest challenge, rather than send the password.",
		},
		{
			Name: "Connection Timeout", Aliases: []string{"rest-lookup-connection-timeout"}, Default: "5 secs", Validate: component.TimePeriod,
			Description: "The longest wait for a connection.",
		},
		{
			Name: "Read Timeout", Aliases: []string{"rest-lookup-read-timeout"}, Default: "15 secs", Validate: component.TimePeriod,
			Description: "The longest wait for any part of the response.",
		},
	},
	Dynamic: &component.Property{Name: "A request header", Expressions: component.FlowFileAttributes, Description: "Its value."},
	Migrate: func(_ string, p component.Properties) {
		if _, chosen := p["Authentication Strategy"]; !chosen && p["OAuth2 Access Token Provider"] != (component.Value{}) {
			p.Set("Authentication Strategy", "OAUTH2")
		} else if !chosen && p["Basic Authentication Username"] != (component.Value{}) {
			p.Set("Authentication Strategy", "BASIC")
		}
	},
	Provides:   lookup.ProvidesRecords(),
	NewService: newRestLookup,
}

// maxLookupResponse is far more than one record needs.
const maxLookupResponse = 64 << 20

type restLookup struct {
	*client
	url     *expression.Template
	headers map[string]*expression.Template
	reader  record.ReaderFactory
	path    *recordpath.Path
	strict  bool
	// username is set only for Basic authentication.
	username, password string
}

func newRestLookup(c *component.Config) (any, error) {
	l := &restLookup{
		client: newPlainClient(c, "Read Timeout", proxy.Chosen(c)),
		url:    c.Expression("URL"), headers: map[string]*expression.Template{},
		reader: component.Service[record.ReaderFactory](c, "Record Reader"), path: component.Parsed(c, "Record Path", recordpath.Compile),
		strict:   c.Text("Response Handling Strategy") == "EVALUATED",
		username: strings.TrimSpace(c.Text("Basic Authentication Username")), password: strings.TrimSpace(c.Text("Basic Authentication Password")),
	}
	if l.username != "" && c.Bool("Use Digest Authentication") {
		l.http.Transport, l.username = withDigest(l.pool, l.username, l.password), ""
	}
	l.tokens, l.rejectTokens = component.Service[oauth.Provider](c, "OAuth2 Access Token Provider"), true
	for _, name := range c.Dynamic() {
		l.headers[name] = c.Expression(name)
	}
	return l, nil
}

func (*restLookup) Keys() []string { return nil }

func (l *restLookup) Lookup(ctx context.Context, at lookup.Coordinates, f *component.FlowFile) (record.Value, error) {
	response := component.FlowFile{}
	if f != nil {
		response = *f
	}
	request, err := l.request(at, response)
	if err != nil {
		return record.Value{}, err
	}
	body, err := l.fetch(ctx, request)
	if err != nil || len(body) == 0 {
		return record.Value{}, err
	}
	response.Content = component.ContentOf(body)
	found, err := l.read(ctx, &response)
	if err != nil {
		return found, fmt.Errorf("the response of %s: %w", request.URL.Host, err)
	}
	return found, nil
}

func (l *restLookup) request(at lookup.Coordinates, f component.FlowFile) (*http.Request, error) {
	r := &http.Request{Method: http.MethodGet, Header: http.Header{}}
	for name, template := range l.headers {
		value, err := evaluate(template, &f, name)
		if err == nil {
			err = addHeader(r.Header, name, value)
		}
		if err != nil {
			return nil, err
		}
	}
	if l.username != "" {
		r.SetBasicAuth(l.username, l.password)
	}
	for _, coordinate := range at {
		text := coordinate.Value.Text()
		if strings.Index(l.url.Source(), "${"+coordinate.Key+"}") > 0 {
			if text = strings.ReplaceAll(url.QueryEscape(text), "+", "%20"); text == ".." {
				return nil, fmt.Errorf("the coordinate %q is .., which would leave the URL's path", coordinate.Key)
			}
		}
		// As in NiFi, an attribute wins over a coordinate.
		if _, set := f.Attribute(coordinate.Key); !set {
			f.Set(coordinate.Key, text)
		}
	}
	text, err := evaluate(l.url, &f, "URL")
	if err != nil {
		return nil, err
	}
	if r.URL, err = parseURL(text); err != nil {
		return nil, fmt.Errorf(`property "URL" gave no URL: %w`, err)
	}
	return r, setLookupBody(r, at)
}

func setLookupBody(r *http.Request, at lookup.Coordinates) error {
	if method := at.Get("request.method"); !method.IsNull() {
		r.Method = strings.ToUpper(strings.TrimSpace(method.Text()))
	}
	body, mediaType := at.Get("request.body").Text(), at.Get("mime.type").Text()
	switch {
	case !slices.Contains([]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete}, r.Method):
		return fmt.Errorf("request.method is %.40q, and has to be get, post, put or delete", r.Method)
	case java.IsBlank(body) && hasBody(r.Method):
		return fmt.Errorf("a %s needs the coordinate request.body", r.Method)
	case java.IsBlank(body) || r.Method == http.MethodGet:
		return nil
	case java.IsBlank(mediaType):
		return errors.New("request.body needs the coordinate mime.type")
	}
	r.Header.Set("Content-Type", mediaType)
	r.ContentLength, r.GetBody = int64(len(body)), func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
	return checkHeader("Content-Type", mediaType)
}

// fetch names only the host in its errors, since the rest of a URL may hold a key.
func (l *restLookup) fetch(ctx context.Context, r *http.Request) ([]byte, error) {
	answer, err := l.do(ctx, r)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, component.Retry(fmt.Errorf("%s: %w", r.URL.Host, err))
	}
	defer answer.close()
	body, err := io.ReadAll(io.LimitReader(answer, maxLookupResponse+1))
	switch status := answer.StatusCode; {
	case err != nil:
		return nil, component.Retry(fmt.Errorf("%s: %w", r.URL.Host, err))
	case status == http.StatusTooManyRequests || status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		return nil, component.Retry(fmt.Errorf("%s answered %s", r.URL.Host, answer.Status))
	case len(body) > maxLookupResponse:
		return nil, fmt.Errorf("the response of %s is larger than %d MB", r.URL.Host, maxLookupResponse>>20)
	case l.strict && status/100 != 2:
		return nil, fmt.Errorf("%s answered %s: %.200q", r.URL.Host, answer.Status, body)
	}
	return body, nil
}

// read returns the first record, or what the path selects in it as a record.
func (l *restLookup) read(ctx context.Context, response *component.FlowFile) (record.Value, error) {
	reader, err := l.reader.NewReader(ctx, response, record.ReadOptions{})
	if err != nil {
		return record.Value{}, err
	}
	defer reader.Close()
	first, err := reader.Read()
	if errors.Is(err, io.EOF) {
		return record.Value{}, nil
	} else if err != nil {
		return record.Value{}, err
	}
	fields := []recordpath.Field{recordpath.Root(first)}
	if l.path != nil {
		fields, err = l.path.Select(first, nil)
	}
	if err != nil || len(fields) == 0 || fields[0].Value.IsMissing() {
		return record.Value{}, err
	}
	found := fields[0].Value.Clone()
	if found.Kind() == record.Nested {
		return found, nil
	}
	members := found.Entries()
	if found.Kind() != record.Map {
		members = []record.Entry{{Key: fields[0].Name, Value: found}}
	}
	result := record.New(record.NewSchema())
	for _, member := range members {
		result.Set(member.Key, member.Value)
	}
	return record.NestedValue(result), nil
}
