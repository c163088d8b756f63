package registry

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/ssl"
)

const (
	confluentPackage = "org.apache.nifi.confluent.schemaregistry."
	headerPrefix     = "request.header."
	// maxReply is far above any real schema.
	maxReply = 16 << 20
)

// ConfluentSchemaRegistry asks a server that has Confluent's REST API.
var ConfluentSchemaRegistry = &component.Definition{
	Type: confluentPackage + "ConfluentSchemaRegistry",
	Summary: "Fetches Avro schemas, by subject or by id, from a registry with Confluent's API. " +
		"While the registry is down, schemas already fetched stay in use and FlowFiles that need others wait.",
	Provides: component.Interfaces[record.Registry](),
	Properties: []component.Property{
		{Name: "Schema Registry URLs", Aliases: []string{"url"}, Required: true, Default: "http://localhost:8081",
			Expressions: component.Environment, Validate: component.ListOf(component.AbsoluteURL),
			Description: "The registry's addresses, separated by commas. Each is tried in turn."},
		{Name: "SSL Context Service", Aliases: []string{"ssl-context"}, Service: component.Interface[ssl.Provider](),
			Description: "The trust and identity for https."},
		{Name: "Communications Timeout", Aliases: []string{"timeout"}, Required: true, Default: "30 secs", Validate: component.TimePeriod,
			Description: "How long one request may take."},
		{Name: "Cache Size", Aliases: []string{"cache-size"}, Required: true, Default: "1000", Validate: component.NonNegativeInteger,
			Description: "How many schemas are remembered."},
		{Name: "Cache Expiration", Aliases: []string{"cache-expiration"}, Required: true, Default: "1 hour", Validate: component.TimePeriod,
			Description: "How long a schema is used before the registry is asked again."},
		{Name: "Authentication Type", Aliases: []string{"authentication-type"}, Default: "NONE", Choices: component.OneOf("NONE", "BASIC"),
			Description: "Whether requests carry a name and a password."},
		{Name: "Username", Aliases: []string{"username"}, Required: true, DependsOn: component.When("Authentication Type", "BASIC"),
			Description: "The name, or the API key."},
		{Name: "Password", Aliases: []string{"password"}, Required: true, Sensitive: true, DependsOn: component.When("Authentication Type", "BASIC"),
			Description: "The password, or the API secret."},
	},
	Dynamic: &component.Property{Name: headerPrefix + "NAME", Description: "The value of a header that every request carries."},
	Check: func(c *component.Config) {
		for _, name := range c.Dynamic() {
			if !strings.HasPrefix(name, headerPrefix) {
				c.Invalid(name, "is not a property of this service; a header's starts with %s", headerPrefix)
			}
		}
	},
	NewService: func(c *component.Config) (any, error) {
		r := &confluent{
			urls: component.SplitList(c.Text("Schema Registry URLs")), timeout: c.Duration("Communications Timeout"),
			tls: component.Service[ssl.Provider](c, "SSL Context Service"), header: http.Header{},
			size: c.Int("Cache Size"), lifetime: c.Duration("Cache Expiration"), cache: map[record.Identity]fetched{},
		}
		r.header.Set("Accept", "application/vnd.schemaregistry.v1+json, application/json")
		for _, name := range c.Dynamic() {
			r.header.Set(strings.TrimPrefix(name, headerPrefix), c.Text(name))
		}
		if c.Active("Username") {
			r.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(c.Text("Username")+":"+c.Text("Password"))))
		}
		return r, nil
	},
}

type confluent struct {
	urls              []string
	header            http.Header
	tls               ssl.Provider
	timeout, lifetime time.Duration
	size              int

	mutex sync.Mutex
	cache map[record.Identity]fetched
}

type fetched struct {
	schema *record.Schema
	at     time.Time
}

func (r *confluent) Schema(ctx context.Context, identity record.Identity) (*record.Schema, error) {
	r.mutex.Lock()
	known := r.cache[identity]
	r.mutex.Unlock()
	if known.schema != nil && time.Since(known.at) < r.lifetime {
		return known.schema, nil
	}
	schema, err := r.fetch(ctx, identity)
	if component.IsRetry(err) && known.schema != nil {
		schema = known.schema
	} else if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.cache[identity] = fetched{schema, time.Now()}
	for other := range r.cache {
		if len(r.cache) <= r.size {
			break
		}
		delete(r.cache, other)
	}
	return schema, nil
}

// A version is the registry's account of one schema under one subject.
type version struct {
	ID                          int64
	Version                     int
	Subject, Schema, SchemaType string
	References                  []struct{ Name string }
}

func (r *confluent) fetch(ctx context.Context, identity record.Identity) (*record.Schema, error) {
	path := "/schemas/ids/" + strconv.FormatInt(identity.ID, 10)
	if identity.Name != "" {
		number := "latest"
		if identity.Version != 0 {
			number = strconv.Itoa(identity.Version)
		}
		path = "/subjects/" + strings.Replace(url.PathEscape(identity.Name), "..", "%2E%2E", 1) + "/versions/" + number
	}
	found := version{ID: identity.ID}
	if err := r.get(ctx, path, &found); err != nil {
		return nil, err
	}
	// Only newer registries can name the subjects of an id, and reading needs none.
	var subjects []version
	if found.Subject == "" && r.get(ctx, path+"/versions", &subjects) == nil && len(subjects) > 0 {
		found.Subject, found.Version = subjects[0].Subject, subjects[0].Version
	}
	switch {
	case found.SchemaType != "" && found.SchemaType != "AVRO":
		return nil, fmt.Errorf("the schema at %s is of type %.20s, and only Avro schemas can be read", path, found.SchemaType)
	case len(found.References) > 0:
		return nil, fmt.Errorf("the schema at %s refers to %.80q in another subject; register it whole", path, found.References[0].Name)
	}
	schema, err := record.ParseAvro(found.Schema)
	if err != nil {
		return nil, fmt.Errorf("the schema at %s: %w", path, err)
	}
	return schema.Identified(record.Identity{Name: found.Subject, ID: found.ID, Version: found.Version}), nil
}

// get asks each server in turn. A schema is not found only if all of them say so.
func (r *confluent) get(ctx context.Context, path string, reply any) error {
	// Requests are rare, so each has its own connection, with the trust of the moment.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	if r.tls != nil {
		transport.TLSClientConfig = r.tls.ClientConfig()
	}
	client := &http.Client{Transport: transport, Timeout: r.timeout}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	var faults error
	for _, base := range r.urls {
		err := r.ask(ctx, client, strings.TrimSuffix(base, "/")+path, reply)
		if err == nil {
			return nil
		}
		if !errors.Is(err, record.ErrSchemaNotFound) {
			faults = errors.Join(faults, err)
		}
	}
	if faults != nil {
		return component.Retry(fmt.Errorf("the schema registry did not answer: %w", faults))
	}
	return fmt.Errorf("%w: the registry has nothing at %s", record.ErrSchemaNotFound, path)
}

func (r *confluent) ask(ctx context.Context, client *http.Client, address string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header = r.header.Clone()
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(reply)
	case http.StatusNotFound, http.StatusBadRequest, http.StatusUnprocessableEntity:
		return record.ErrSchemaNotFound
	default:
		return fmt.Errorf("GET %s: %s", request.URL.Redacted(), response.Status)
	}
}
