package elastic_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/elastic"
)

type texts = map[string]string

func cluster(hosts string) componenttest.Option {
	return componenttest.Service("es", elastic.ClientService, texts{"HTTP Hosts": hosts, "Enable Compression": fmt.Sprint(strings.Contains(hosts, ","))})
}

func TestOnlyThrottledDocumentsAreSentAgain(t *testing.T) {
	var mu sync.Mutex
	seen := map[string]int{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		var items []string
		for i, line := range strings.Split(strings.TrimSpace(string(body)), "\n") {
			if seen[line]++; i%2 == 0 {
				continue
			}
			if strings.Contains(line, "never") || strings.Contains(line, "second") && seen[line] == 1 {
				items = append(items, `{"index":{"status":429,"error":{"type":"rejected_execution_exception"}}}`)
			} else {
				items = append(items, `{"index":{"status":201}}`)
			}
		}
		fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(items, ","))
	}))
	defer server.Close()
	out := componenttest.New(t, elastic.PutJSON, texts{"Client Service": "es", "Index": "i"}, cluster(server.URL)).Run(
		componenttest.File{Content: `{"a":"first"}`}, componenttest.File{Content: `{"a":"second"}`}, componenttest.File{Content: `{"a":"never"}`})
	if len(out["successful"]) != 2 || len(out["errors"]) != 0 || fmt.Sprint(out.Contents("retry")) != `[{"a":"never"}]` {
		t.Errorf("got %v", out)
	}
	if seen[`{"a":"first"}`] != 1 || seen[`{"a":"second"}`] != 2 {
		t.Errorf("sent %v", seen)
	}
}

func TestAReplyWithNoVerdictIsNoSuccess(t *testing.T) {
	for status, want := range map[int]string{429: "retry", 503: "retry", 401: "failure", 413: "failure", 200: "failure"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "{}", status) }))
		h := componenttest.New(t, elastic.PutHTTP, texts{"elasticsearch-http-url": server.URL, "put-es-index": "i"})
		if out := h.Run(componenttest.File{Content: "{}"}); len(out[want]) != 1 {
			t.Errorf("status %d gave %v", status, out)
		}
		server.Close()
	}
}
