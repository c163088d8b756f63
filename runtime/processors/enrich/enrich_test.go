package enrich

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/web"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/runtime/services/lookup"
)

type settings = map[string]string

var countries = componenttest.Service("table", lookup.KeyValue, settings{"de": "Germany", "1": "one", "blank": " "})

func withRecords(t *testing.T, d *component.Definition, base, more settings, options ...componenttest.Option) *componenttest.Harness {
	maps.Copy(base, more)
	return componenttest.New(t, d, base, append(options, componenttest.Service("in", json.TreeReader, nil), componenttest.Service("out", json.Writer, nil))...)
}

func lookUp(t *testing.T, service componenttest.Option, more settings) *componenttest.Harness {
	return withRecords(t, LookupRecord, settings{"record-reader": "in", "record-writer": "out", "lookup-service": "table"}, more, service)
}

func expect(t *testing.T, got componenttest.Outputs, relationship string, want ...string) {
	t.Helper()
	if !slices.Equal(got.Contents(relationship), want) {
		t.Errorf("%s: want %s, got %v", relationship, want, got)
	}
}

func TestLookupRecord(t *testing.T) {
	in := componenttest.File{Content: `[{"c":"xx"},{"c":"de"},{"c":null}]`}
	got := lookUp(t, countries, settings{"key": "/c", "result-record-path": "/name"}).Run(in)
	expect(t, got, "success", `[{"c":"xx","name":null},{"c":"de","name":"Germany"},{"c":null,"name":null}]`)

	got = lookUp(t, countries, settings{"key": "/c", "routing-strategy": parting}).Run(in)
	expect(t, got, "matched", `[{"c":"de"}]`)
	expect(t, got, "unmatched", `[{"c":"xx"},{"c":null}]`)

	got = lookUp(t, countries, settings{"a": "/n", "b": "/all[*]", "record-update-strategy": "replace-existing-values"}).
		Run(componenttest.File{Content: `[{"n":1,"all":["de","xx"]},{"n":2,"all":[]}]`})
	expect(t, got, "success", `[{"n":"one","all":["Germany","xx"]},{"n":2,"all":[]}]`)

	got = lookUp(t, countries, settings{"key": "/c", "Result RecordPath": "/name", "Root Record Path": "/stops", "routing-strategy": parting}).
		Run(componenttest.File{Content: `{"stops":[{"c":"xx"},{"c":"de"}]}`})
	expect(t, got, "unmatched", `[{"stops":[{"c":"xx","name":null},{"c":"de","name":"Germany"}]}]`)
}

func TestLookupRecordOverREST(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		user, _, _ := r.BasicAuth()
		switch id := r.URL.Query().Get("id"); id {
		case "busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "gone":
			http.NotFound(w, r)
		case "a&id=b":
			fmt.Fprintf(w, `{"data":{"seen":%q,"late":true}}`, id)
		default:
			fmt.Fprintf(w, `{"data":{"seen":"%s %s %s %s"}}`, r.Method, user, r.Header.Get("X-Team"), body)
		}
	}))
	defer server.Close()
	h := lookUp(t, componenttest.Service("table", web.RestLookupService, settings{
		"rest-lookup-url": server.URL + "/?id=${id}", "rest-lookup-record-reader": "in", "Record Path": "/data", "X-Team": "${team}",
		"rest-lookup-basic-auth-username": "ada", "Response Handling Strategy": "EVALUATED",
	}), settings{
		"id": "/id", "request.method": "toString('post', 'UTF-8')", "request.body": "/id", "mime.type": "toString('text/plain', 'UTF-8')",
		"Result RecordPath": "/", "result-contents": "record-fields",
	})
	got := h.Run(componenttest.File{Content: `[{"id":"1"},{"id":"a&id=b"}]`, Attributes: settings{"team": "red"}})
	expect(t, got, "success", `[{"id":"1","seen":"POST ada red 1","late":null},{"id":"a&id=b","seen":"a&id=b","late":true}]`)
	if requests.Load() != 2 {
		t.Errorf("%d requests for 2 records", requests.Load())
	}
	got = h.Run(componenttest.File{Content: `{"id":"gone"}`}, componenttest.File{Content: `{"id":"busy"}`})
	if expect(t, got, "failure", `{"id":"gone"}`); h.Pending() != 1 || !strings.Contains(h.Log(), "404") {
		t.Errorf("%d FlowFiles wait for the server", h.Pending())
	}
}

func TestLookupAttribute(t *testing.T) {
	for _, c := range []struct{ key, empty, route, want string }{
		{"de", "false", "matched", "Germany"}, {"xx", "false", "unmatched", "old"}, {"xx", "true", "matched", "null"}, {"blank", "true", "matched", ""},
	} {
		h := componenttest.New(t, LookupAttribute, settings{"lookup-service": "table", "include-empty-values": c.empty, "name": "${c}"}, countries)
		if got := h.Run(componenttest.File{Attributes: settings{"c": c.key, "name": "old"}}); len(got[c.route]) != 1 || got[c.route][0].Attributes["name"] != c.want {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func forked(t *testing.T, original, enrichment string) (_, _ componenttest.File) {
	got := componenttest.New(t, ForkEnrichment, nil).Run(componenttest.File{Content: original, Attributes: settings{"shared": "yes"}})
	got["enrichment"][0].Content = enrichment
	return got["original"][0], got["enrichment"][0]
}

func joinWith(t *testing.T, more settings) *componenttest.Harness {
	return withRecords(t, JoinEnrichment, settings{"Original Record Reader": "in", "Enrichment Record Reader": "in", "Record Writer": "out"}, more)
}

func TestJoinStrategies(t *testing.T) {
	original, enrichment := forked(t, `[{"id":1,"at":{"x":0}},{"id":2,"at":{"x":5}}]`, `[{"id":"2","n":"b"}]`)
	for want, more := range map[string]settings{
		`[{"original":{"id":1,"at":{"x":0}},"enrichment":{"id":"2","n":"b"}},{"original":{"id":2,"at":{"x":5}},"enrichment":null}]`: nil,
		`[{"id":1,"at":{"x":0},"id0":null,"n":null},{"id":2,"at":{"x":5},"id0":"2","n":"b"}]`:                                       {"Join Strategy": bySQL},
		`[{"id":1,"at":{"x":0,"id":"2","n":"b"}},{"id":2,"at":{"x":5,"id":null,"n":null}}]`:                                         {"Join Strategy": byInserting, "Insertion Record Path": "/at"},
	} {
		h := joinWith(t, more)
		h.Run(enrichment)
		h.Restart()
		got := h.Run(original)
		if expect(t, got, "joined", want); len(got["original"]) != 2 || got["joined"][0].Attributes["shared"] != "yes" || got["joined"][0].Attributes[roleAttribute] != "" {
			t.Errorf("got %v", got)
		}
	}
}

func TestJoinLosesNothing(t *testing.T) {
	lonely, _ := forked(t, "lonely", "")
	original, broken := forked(t, "{}", "{")
	h := joinWith(t, nil)
	expect(t, h.Run(lonely, componenttest.File{Content: "stray"}, original, broken), "failure", "stray", "{}", "{")
	expect(t, h.Flush(), "timeout", "lonely")
}
