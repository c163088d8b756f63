package web

import (
	"net/http"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// StandardHTTPContextMap joins HandleHttpRequest to HandleHttpResponse.
var StandardHTTPContextMap = &component.Definition{
	Type:    "org.apache.nifi.http.StandardHttpContextMap",
	Summary: "Keeps the requests that HandleHttpRequest has received open, until HandleHttpResponse answers them on the same worker.",
	Properties: []component.Property{
		{Name: "Maximum Outstanding Requests", Required: true, Default: "5000", Validate: component.PositiveInteger,
			Description: "How many requests may wait at once. Further ones get status 503."},
		{Name: "Request Expiration", Required: true, Default: "1 min", Validate: component.TimePeriod,
			Description: "How long a request waits for its answer, before it gets status 503."},
	},
	Provides: component.Interfaces[ContextMap](),
	NewService: func(c *component.Config) (any, error) {
		return &contextMap{limit: c.Int("Maximum Outstanding Requests"), expiration: c.Duration("Request Expiration"), waiting: map[string]*exchange{}}, nil
	},
}

const contextID = "http.context.identifier"

func contextMapProperty() component.Property {
	return component.Property{Name: "HTTP Context Map", Required: true, Service: component.Interface[ContextMap](),
		Description: "The service that keeps requests open until they are answered."}
}

// A ContextMap holds the requests that wait for an answer.
type ContextMap interface {
	// open returns nil if too many are waiting already.
	open() *exchange
	close(*exchange)
	// find returns nil if the request is over.
	find(id string) *exchange
}

// An exchange is a waiting request. Its handler takes at most one answer.
type exchange struct {
	id         string
	expiration time.Duration
	answers    chan *response
	over       chan struct{}
}

// A response is written by its request's handler, which then reports on written.
type response struct {
	status  int
	header  http.Header
	content component.Content
	written chan error
}

type contextMap struct {
	limit      int
	expiration time.Duration

	mu      sync.Mutex
	waiting map[string]*exchange
}

func (m *contextMap) open() *exchange {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.waiting) >= m.limit {
		return nil
	}
	e := &exchange{component.NewID().String(), m.expiration, make(chan *response), make(chan struct{})}
	m.waiting[e.id] = e
	return e
}

func (m *contextMap) close(e *exchange) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.waiting, e.id)
	close(e.over)
}

func (m *contextMap) find(id string) *exchange {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.waiting[id]
}
