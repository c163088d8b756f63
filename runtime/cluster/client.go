package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
)

// A Client calls a flow's workers as the operator. The caller must close it.
type Client struct{ client *http.Client }

// NewClient takes the data of the flow's Secret, as [NewCredentials] made it.
func NewClient(credentials map[string][]byte) *Client {
	return &Client{newClient(func() (*tls.Config, error) { return tlsConfig(credentials, operatorRole) })}
}

// Close closes the client's connections.
func (c *Client) Close() { c.client.CloseIdleConnections() }

// Ask returns a worker's report, after giving it an order if there is one.
func (c *Client) Ask(ctx context.Context, pod, address string, order *Order) (report Report, err error) {
	method, path, data := http.MethodGet, "/v1/report", []byte(nil)
	if order != nil {
		method, path = http.MethodPost, "/v1/order"
		data, _ = json.Marshal(order) // it holds only plain values
	}
	body, err := call(ctx, c.client, pod, address, method, path, bytes.NewReader(data))
	if err != nil {
		return report, err
	}
	defer body.Close()
	// A worker runs its user's code, so it is not trusted with the operator's memory.
	err = json.NewDecoder(io.LimitReader(body, 4<<20)).Decode(&report)
	return report, err
}
