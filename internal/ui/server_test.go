package ui_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"millrace.dev/millrace/internal/ui"
	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/flow"
)

// still is a worker that has a plan and does nothing, or that fails with err.
type still struct {
	admin.Worker
	plan *flow.Plan
	err  error
}

func (s still) Outline(context.Context) (*flow.Plan, error)  { return s.plan, s.err }
func (s still) Status(context.Context) (admin.Status, error) { return admin.Status{}, s.err }

type crews map[string]admin.Crew

func (c crews) Flows(context.Context) (names []string, _ error) {
	for name := range c {
		names = append(names, name)
	}
	return names, nil
}

func (c crews) Crew(_ context.Context, name string) (admin.Crew, error) { return c[name], nil }

func serve(t *testing.T, source ui.Source) string {
	t.Helper()
	server, err := ui.Serve(source, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server.URL
}

func TestOnlyTheUsersOwnPageCanRead(t *testing.T) {
	down := still{err: errors.New("is down")}
	source := crews{"orders": {"a": still{plan: &flow.Plan{Name: "orders"}}, "b": down}, "dead": {"a": down}}
	base, token, _ := strings.Cut(serve(t, source), "#token=")
	_, otherToken, _ := strings.Cut(serve(t, source), "#token=")
	if !strings.HasPrefix(base, "http://127.0.0.1:") {
		t.Errorf("it listens at %s", base)
	}
	for _, c := range []struct {
		name, method, path, host, token string
		status                          int
		body                            string
	}{
		{"the page", "GET", "", "", "", 200, "<title>Millrace"},
		{"the token", "GET", "api/outline?flow=orders", "", token, 200, `"name":"orders"`},
		{"a tunnel", "GET", "api/flows", "localhost:9000", token, 200, "orders"},
		{"one worker down", "GET", "api/status?flow=orders", "", token, 200, `"workers":["a"]},"warning":"b: is down"`},
		{"all workers down", "GET", "api/status?flow=dead", "", token, 502, "a: is down"},
		{"a worker that is gone", "GET", "api/content?flow=orders&worker=c", "", token, 410, "not found"},
		{"no token", "GET", "api/flows", "", "", 401, "token"},
		{"another launch's token", "GET", "api/flows", "", otherToken, 401, "token"},
		{"a rebound name", "GET", "api/flows", "localhost.example", token, 421, "only at"},
		{"a preflight", "OPTIONS", "api/flows", "", "", 405, ""},
		{"a change", "POST", "api/queue?flow=orders", "", token, 405, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			request, _ := http.NewRequestWithContext(t.Context(), c.method, base+c.path, nil)
			request.Host = c.host
			request.Header.Set("Authorization", "Bearer "+c.token)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			if response.StatusCode != c.status || !strings.Contains(string(body), c.body) {
				t.Errorf("got %s: %s", response.Status, body)
			}
			if h := response.Header; h.Get("Access-Control-Allow-Origin") != "" || !strings.HasPrefix(h.Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("the headers are %v", h)
			}
		})
	}
}
