//go:build integration

package elastic_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/elastic"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/test/servers"
)

func TestIntegrationOpenSearch(t *testing.T) {
	url, server := servers.OpenSearch(t)
	run := func(d *component.Definition, properties texts, files ...componenttest.File) componenttest.Outputs {
		t.Helper()
		properties["refresh"] = "true"
		h := componenttest.New(t, d, properties, cluster("http://127.0.0.1:"+servers.FreePort(t)+", "+url),
			componenttest.Service("in", json.TreeReader, nil), componenttest.Service("out", json.Writer, nil))
		defer func() { t.Log(h.Log()) }()
		return h.Run(files...)
	}
	expect := func(index string, want ...string) {
		t.Helper()
		response, err := http.Get(url + "/" + index + "/_search")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		var got []string
		for _, hit := range gjson.GetBytes(body, "hits.hits").Array() {
			got = append(got, hit.Get("_id").Str+" "+hit.Get("_source").Raw)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s holds %q, not %q", index, got, want)
		}
	}
	file := func(id, operation, content string) componenttest.File {
		return componenttest.File{Attributes: texts{"id": id, "op": operation}, Content: content}
	}

	out := run(elastic.PutJSON, texts{"Client Service": "es", "Index": "a", "Identifier Attribute": "id", "Index Operation": "${op}", "Output Error Responses": "true"},
		file("1", "index", "{\n\"n\": 1, \"gone\": null}"), file("1", "update", `{"price":12345678901234567.89}`), file("2", "index", `{"n":"text"}`),
		file("3\"}\n", "upsert", `{"n":3}`), file("4", "create", `{"n":4}`), file("4", "delete", ""),
		file("5", "index", "{}\n{\"delete\":{\"_id\":\"1\"}}"), file("", "update", "{}"))
	if len(out["successful"]) != 5 || len(out["failure"]) != 2 || len(out["error_responses"]) != 1 ||
		len(out["errors"]) != 1 || !strings.Contains(out["errors"][0].Attributes["elasticsearch.bulk.error"], "mapper_parsing") {
		t.Errorf("got %v", out)
	}
	if response, err := http.Get(url + "/a/_doc/1"); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		t.Errorf("document 1 is gone: %v", err)
	}

	out = run(elastic.PutJSON, texts{"Client Service": "es", "Index": "b", "Input Content Format": "NDJSON", "Identifier Field": "k", "Retain Identifier Field": "false"},
		componenttest.File{Content: `{"k":1,"n":12345678901234567.89}` + "\r\n\n" + `{"k":2,"n":"x"}`})
	if expect("b", `1 {"n":12345678901234567.89}`); !slices.Equal(out.Contents("errors"), []string{`{"k":2,"n":"x"}` + "\n"}) {
		t.Errorf("got %v", out)
	}

	records := componenttest.File{Content: `[{"k":"x","n":1},{"k":"y","n":"bad"},{"k":"z","n":3}]`}
	out = run(elastic.PutRecord, texts{"Client Service": "es", "Index": "c", "Record Reader": "in", "Result Record Writer": "out", "ID Record Path": "/k",
		"Batch Size": "2", "Timestamp Value": "1700000000000"}, records)
	expect("c", `x {"n":1,"@timestamp":1700000000000}`, `z {"n":3,"@timestamp":1700000000000}`)
	if !slices.Equal(out.Contents("errors"), []string{`[{"k":"y","n":"bad"}]`}) || len(out["original"]) != 1 || out["original"][0].Attributes["elasticsearch.put.success.count"] != "2" {
		t.Errorf("got %v", out)
	}

	out = run(elastic.PutHTTPRecord, texts{"elasticsearch-http-url": url, "put-es-record-index": "d", "put-es-record-record-reader": "in", "put-es-record-id-path": "/k"}, records)
	if expect("d", `x {"k":"x","n":1}`, `z {"k":"z","n":3}`); len(out["failure"]) != 1 || out["failure"][0].Attributes["failure.count"] != "1" {
		t.Errorf("got %v", out)
	}
	out = run(elastic.PutHTTP, texts{"elasticsearch-http-url": url, "put-es-index": "e", "put-es-id-attr": "id"}, file("1", "", `{"n":1,"m":null}`), file("2", "", `{"n":"x"}`))
	if expect("e", `1 {"n":1,"m":null}`); len(out["success"]) != 1 || len(out["failure"]) != 1 || out["failure"][0].Attributes["reason"] == "" {
		t.Errorf("got %v", out)
	}

	server.Kill()
	if out := run(elastic.PutRecord, texts{"Client Service": "es", "Index": "c", "Record Reader": "in"}, records); len(out["retry"]) != 1 {
		t.Errorf("with the server down, got %v", out)
	}
}
