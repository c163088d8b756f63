package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/provenance"
)

// A Client is a [Worker] in another process. It is safe for concurrent use.
type Client struct{ transport *http.Transport }

// NewClient calls dial when it first needs a connection, and again after losing one.
func NewClient(dial func(context.Context) (net.Conn, error)) *Client {
	return &Client{&http.Transport{
		Protocols: protocols(), MaxConnsPerHost: 1,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
	}}
}

// Close closes the connection, unless a call is using it.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// notFound is a worker's own words for an [ErrNotFound].
type notFound string

func (e notFound) Error() string { return string(e) }
func (notFound) Unwrap() error   { return ErrNotFound }

func (c *Client) stream(ctx context.Context, method string, in any) (io.ReadCloser, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://worker/v1/"+method, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 4096)) // as much of the reason as came
	reason := strings.TrimSpace(string(text))
	if response.StatusCode == http.StatusGone {
		return nil, notFound(reason)
	}
	return nil, errors.New(reason)
}

func call[Out any](ctx context.Context, c *Client, method string, in any) (out Out, err error) {
	body, err := c.stream(ctx, method, in)
	if err != nil {
		return out, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&out)
	return out, err
}

// Outline implements [Worker].
func (c *Client) Outline(ctx context.Context) (*flow.Plan, error) {
	return call[*flow.Plan](ctx, c, "outline", nil)
}

// Status implements [Worker].
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, "status", nil)
}

// Queue implements [Worker].
func (c *Client) Queue(ctx context.Context, s Selection) ([]FlowFile, error) {
	return call[[]FlowFile](ctx, c, "queue", s)
}

// Content implements [Worker].
func (c *Client) Content(ctx context.Context, s Selection) (io.ReadCloser, error) {
	return c.stream(ctx, "content", s)
}

// Export implements [Worker].
func (c *Client) Export(ctx context.Context, s Selection) (io.ReadCloser, error) {
	return c.stream(ctx, "export", s)
}

// Retry implements [Worker].
func (c *Client) Retry(ctx context.Context, s Selection) (int64, error) {
	return call[int64](ctx, c, "retry", s)
}

// Purge implements [Worker].
func (c *Client) Purge(ctx context.Context, s Selection) (int64, error) {
	return call[int64](ctx, c, "purge", s)
}

// Events implements [Worker].
func (c *Client) Events(ctx context.Context, q provenance.Query) ([]provenance.Event, error) {
	return call[[]provenance.Event](ctx, c, "events", q)
}

// State implements [Worker].
func (c *Client) State(ctx context.Context, component string) (State, error) {
	return call[State](ctx, c, "state", component)
}

// ChangeState implements [Worker].
func (c *Client) ChangeState(ctx context.Context, change StateChange) error {
	_, err := call[struct{}](ctx, c, "change-state", change)
	return err
}
