package s3

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
)

type (
	settings = map[string]string
	file     = componenttest.File
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func named(name, content string) file {
	return file{Attributes: settings{"filename": name}, Content: content}
}

func counts(out componenttest.Outputs) [2]int {
	return [2]int{len(out["success"]), len(out["failure"])}
}

func TestFaultsOfTheMomentKeepTheFlowFileQueued(t *testing.T) {
	refuse := func(status int, code string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<Error><Code>"+code+"</Code></Error>", status)
		}
	}
	for name, handler := range map[string]http.HandlerFunc{
		"throttled": refuse(http.StatusServiceUnavailable, "SlowDown"),
		"expired":   refuse(http.StatusBadRequest, "ExpiredToken"),
		"silent":    func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"cut short": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = w.Write([]byte("half"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(handler)
			defer server.Close()
			h := componenttest.New(t, Fetch, settings{
				"Bucket": "lake", "Endpoint Override URL": server.URL, "Access Key": "a", "Secret Key": "s", "Communications Timeout": "100 ms",
			})
			equal(t, counts(h.Run(named("key", ""))), [2]int{})
			equal(t, h.Pending(), 1)
		})
	}
}

func TestOlderSettings(t *testing.T) {
	equal(t, componenttest.Problems(Put, settings{
		"Bucket": "b", "Region": "attribute-defined-region", "Storage Class": "StandardInfrequentAccess", "Signer Override": "Default Signature",
		"Owner": "${s3.owner}", "server-side-encryption": "None", "s3-temporary-directory-multipart": "${java.io.tmpdir}",
	}), nil)
	equal(t, componenttest.Problems(List, settings{"Bucket": "b", "Access Key": "a"})[0].Code, component.MissingValue)
}
