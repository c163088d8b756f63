package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// A call to the API server takes at most apiTimeout, and a connection at most dialTimeout to open.
	apiTimeout, dialTimeout = 5 * time.Second, 2 * time.Second

	mergePatch = "application/merge-patch+json"
	jsonPatch  = "application/json-patch+json"
)

// pings find a connection whose other end has vanished, since a transfer or a
// watch may rightly take any time.
func pings() *http.HTTP2Config {
	return &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 10 * time.Second}
}

// An api is a client of the API server. A worker makes four kinds of request,
// which do not warrant the memory that client-go takes.
type api struct {
	client         *http.Client
	url, tokenFile string
}

func newAPI(config Config) (*api, error) {
	authority, err := os.ReadFile(filepath.Join(config.AccountDir, "ca.crt"))
	if err != nil {
		return nil, fmt.Errorf("a worker needs its service account token mounted: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	transport := &http.Transport{
		DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, TLSHandshakeTimeout: apiTimeout,
		TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, HTTP2: pings(),
	}
	return &api{&http.Client{Transport: transport}, config.APIServer, filepath.Join(config.AccountDir, "token")}, nil
}

func (a *api) open(ctx context.Context, method, path, mediaType string, body []byte) (io.ReadCloser, error) {
	// The kubelet replaces the token before it expires.
	token, err := os.ReadFile(a.tokenFile)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, a.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	request.Header.Set("User-Agent", "millrace-worker")
	if mediaType != "" {
		request.Header.Set("Content-Type", mediaType)
	}
	return do(a.client, request)
}

func (a *api) get(ctx context.Context, path string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	body, err := a.open(ctx, http.MethodGet, path, "", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	return json.NewDecoder(body).Decode(into)
}

func (a *api) patch(ctx context.Context, path, mediaType string, patch any) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	body, err := a.open(ctx, http.MethodPatch, path, mediaType, data)
	if err != nil {
		return err
	}
	return body.Close()
}

type object = map[string]any

type metadata struct {
	ResourceVersion string            `json:"resourceVersion"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

// A refusal is an answer other than 200 OK.
type refusal struct {
	code    int
	message string
}

func (r *refusal) Error() string { return fmt.Sprintf("%s: %s", http.StatusText(r.code), r.message) }

// codeOf returns the status of a refusal, or 0 for any other error.
func codeOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.code
	}
	return 0
}

func do(client *http.Client, request *http.Request) (io.ReadCloser, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1024)) // the code says enough without it
	return nil, &refusal{response.StatusCode, strings.TrimSpace(string(text))}
}
