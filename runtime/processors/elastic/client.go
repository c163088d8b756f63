// Package elastic writes documents to Elasticsearch and OpenSearch.
//
// Every processor turns its input into actions, which a batch sends through the
// bulk API, and each action gets an outcome of its own. One that the server is
// too busy for is sent again a few times; after that, or if the server is out
// of reach, its FlowFile goes to retry.
package elastic

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/services/oauth"
	"millrace.dev/millrace/runtime/services/proxy"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/runtime/stall"
)

// A Client reaches one cluster.
type Client interface {
	// Bulk posts a body to the bulk API and returns the reply. An error that
	// another try may cure is marked by [component.Retry].
	Bulk(ctx context.Context, body []byte, query url.Values, header http.Header) ([]byte, error)
	// DropsEmpty reports whether null and empty members are to be left out of documents.
	DropsEmpty() bool
}

const (
	environment = component.Environment
	perFile     = component.FlowFileAttributes
	scheme      = "Authorization Scheme"
	never       = "never-suppress"
	always      = "always-suppress"
)

var suppression = []component.Choice{{Value: never, Aliases: []string{"Never Suppress"}}, {Value: always, Aliases: []string{"Always Suppress"}}}

// ClientService holds the connections to a cluster.
var ClientService = &component.Definition{
	Type:     "org.apache.nifi.elasticsearch.ElasticSearchClientServiceImpl",
	Summary:  "Connects processors to an Elasticsearch or OpenSearch cluster, taking its hosts in turn and passing over those that fail.",
	Provides: component.Interfaces[Client](),
	Properties: []component.Property{
		{Name: "HTTP Hosts", Aliases: []string{"el-cs-http-hosts"}, Required: true, Expressions: environment, Validate: component.NonEmpty,
			Description: "The URLs of the nodes, with commas between them."},
		{Name: "Path Prefix", Aliases: []string{"el-cs-path-prefix"}, Description: "A path to put before every request's."},
		{Name: "SSL Context Service", Aliases: []string{"el-cs-ssl-context-service"}, Service: component.Interface[ssl.Provider](),
			Description: "The authorities to trust, and the client's certificate."},
		proxy.Property(),
		{Name: scheme, Aliases: []string{"authorization-scheme"}, Required: true, Default: "BASIC", Description: "How to log in.",
			Choices: []component.Choice{
				{Value: "NONE"}, {Value: "PKI"}, {Value: "BASIC"}, {Value: "API_KEY", Aliases: []string{"API Key"}}, {Value: "JWT"},
			}},
		{Name: "Username", Aliases: []string{"el-cs-username"}, Expressions: environment, DependsOn: component.When(scheme, "BASIC"), Description: "The user, if any."},
		{Name: "Password", Aliases: []string{"el-cs-password"}, Sensitive: true, Expressions: environment, DependsOn: component.When(scheme, "BASIC"), Description: "The user's password."},
		{Name: "API Key ID", Aliases: []string{"api-key-id"}, Required: true, DependsOn: component.When(scheme, "API_KEY"), Description: "The key's identifier."},
		{Name: "API Key", Aliases: []string{"api-key"}, Required: true, Sensitive: true, DependsOn: component.When(scheme, "API_KEY"), Description: "The key."},
		{Name: "OAuth2 Access Token Provider", Aliases: []string{"el-cs-oauth2-token-provider"}, Required: true, DependsOn: component.When(scheme, "JWT"),
			Service: component.Interface[oauth.Provider](), Description: "The service that gives the tokens."},
		{Name: "JWT Shared Secret", Aliases: []string{"jwt-shared-secret"}, Sensitive: true, DependsOn: component.When(scheme, "JWT"), Description: "The secret of the JWT realm's clients."},
		{Name: "Run As User", Aliases: []string{"el-cs-run-as-user"}, Expressions: environment, Description: "The user on whose behalf to act."},
		{Name: "Connect Timeout", Aliases: []string{"el-cs-connect-timeout", "Connect timeout"}, Required: true, Default: "5000", Validate: component.PositiveInteger,
			Description: "The milliseconds to wait for a connection."},
		{Name: "Read Timeout", Aliases: []string{"el-cs-socket-timeout", "Read timeout"}, Required: true, Default: "60000", Validate: component.PositiveInteger,
			Description: "The milliseconds for which a node may be silent."},
		{Name: "Suppress Null and Empty Values", Aliases: []string{"el-cs-suppress-nulls", "Suppress Null/Empty Values"}, Required: true, Default: always, Choices: suppression,
			Description: "Whether to leave null and empty members out of documents."},
		component.Flag("Enable Compression", "false", "Whether to gzip requests.", "el-cs-enable-compression"),
		{Name: "Strict Deprecation", Aliases: []string{"el-cs-strict-deprecation"}, Default: "false",
			Description: "Whether a warning is an error.", Unsupported: "turn it off, and read the cluster's deprecation log"},
		{Name: "Sniff Cluster Nodes", Aliases: []string{"el-cs-sniff-cluster-nodes"}, Default: "false",
			Description: "Whether to discover further nodes.", Unsupported: "list the nodes, or their Service, in HTTP Hosts"},
	},
	Dynamic: &component.Property{Name: "a header", Expressions: environment, Description: "A header for every request."},
	Ignored: []string{
		"Character Set", "Charset", "el-cs-charset", "el-cs-retry-timeout", "Send Meta Header", "el-cs-send-meta-header", "Node Selector", "el-cs-node-selector",
		"Sniff on Failure", "el-cs-sniff-failure", "Sniffer Interval", "el-cs-sniffer-interval", "Sniffer Request Timeout", "el-cs-sniffer-request-timeout",
		"Sniffer Failure Delay", "el-cs-sniffer-failure-delay",
	},
	NewService: func(c *component.Config) (any, error) {
		milliseconds := func(name string) time.Duration { return time.Duration(c.Int(name)) * time.Millisecond }
		k := newClient(c, "HTTP Hosts", c.Text("Path Prefix"), milliseconds("Connect Timeout"), milliseconds("Read Timeout"), nil)
		k.dropsEmpty, k.compress = c.Text("Suppress Null and Empty Values") == always, c.Bool("Enable Compression")
		if c.Has("API Key") {
			k.authorize("ApiKey", c.Text("API Key ID"), c.Text("API Key"))
		}
		k.tokens = component.Service[oauth.Provider](c, "OAuth2 Access Token Provider")
		if c.Has("JWT Shared Secret") {
			k.header.Set("Es-Client-Authentication", "sharedsecret "+c.Text("JWT Shared Secret"))
		}
		if c.Has("Run As User") {
			k.header.Set("Es-Security-Runas-User", c.Text("Run As User"))
		}
		for _, name := range c.Dynamic() {
			k.header.Set(name, c.Text(name))
		}
		return k, nil
	},
}

type client struct {
	http                 *http.Client
	endpoints            []*url.URL
	next                 atomic.Uint32
	header               http.Header
	tokens               oauth.Provider
	dropsEmpty, compress bool
}

func newClient(c *component.Config, hosts, prefix string, connect, silence time.Duration, via *url.URL) *client {
	k := &client{http: stall.Client(silence, ssl.ClientSettings(c, "SSL Context Service"), cmp.Or(proxy.Chosen(c), via)), header: http.Header{"Content-Type": {"application/x-ndjson"}}}
	if transport, ok := k.http.Transport.(*http.Transport); ok {
		transport.DialContext = stall.Dialer{Connect: connect, Silence: silence}.DialContext
	}
	for _, host := range component.SplitList(c.Text(hosts)) {
		if base, err := url.Parse(host); err == nil && (base.Scheme == "http" || base.Scheme == "https") {
			k.endpoints = append(k.endpoints, base.JoinPath("/", prefix, "_bulk"))
		} else {
			c.Invalid(hosts, "needs URLs such as https://search:9200")
		}
	}
	if c.Text("Username") != "" {
		k.authorize("Basic", c.Text("Username"), c.Text("Password"))
	}
	return k
}

func (k *client) authorize(scheme, name, secret string) {
	k.header.Set("Authorization", scheme+" "+base64.StdEncoding.EncodeToString([]byte(name+":"+secret)))
}

func (k *client) DropsEmpty() bool { return k.dropsEmpty }

func (k *client) Stop(context.Context) error {
	k.http.CloseIdleConnections()
	return nil
}

func (k *client) Bulk(ctx context.Context, body []byte, query url.Values, more http.Header) (reply []byte, err error) {
	header := k.header.Clone()
	maps.Copy(header, more)
	if k.tokens != nil {
		token, err := k.tokens.Token(ctx)
		if err != nil {
			return nil, err
		}
		header.Set("Authorization", "Bearer "+token)
	}
	if k.compress {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := w.Write(body); cmp.Or(err, w.Close()) != nil {
			return nil, errors.New("cannot compress the request")
		}
		body = packed.Bytes()
		header.Set("Content-Encoding", "gzip")
	}
	err = errors.New("no host is given")
	first := int(k.next.Add(1))
	for i := range k.endpoints {
		endpoint := *k.endpoints[(first+i)%len(k.endpoints)]
		endpoint.RawQuery = query.Encode()
		if reply, err = k.post(ctx, &endpoint, header, body); !component.IsRetry(err) {
			break
		}
	}
	return reply, err
}

func (k *client) post(ctx context.Context, endpoint *url.URL, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := k.http.Do(request)
	if err != nil {
		return nil, component.Retry(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, component.MaxInMemory))
	if err != nil || response.StatusCode == http.StatusOK {
		return reply, component.Retry(err)
	}
	err = fmt.Errorf("%s answered %s: %.500s", endpoint.Host, response.Status, java.Trim(string(reply)))
	if response.StatusCode == http.StatusUnauthorized && k.tokens != nil {
		k.tokens.Reject(strings.TrimPrefix(header.Get("Authorization"), "Bearer "))
		return nil, component.Retry(err)
	}
	if response.StatusCode == http.StatusRequestTimeout || response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= 500 {
		return nil, component.Retry(err)
	}
	return nil, err
}
