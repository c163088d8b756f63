package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/enrich"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/runtime/services/oauth"
	"millrace.dev/millrace/runtime/services/proxy"
)

func TestGetHTTPFetchesEachVersionOnce(t *testing.T) {
	var version atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		tag := fmt.Sprintf(`"%d"`, version.Load())
		if w.Header().Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Header().Set("Content-Type", r.Header.Get("Accept"))
		fmt.Fprint(w, r.Header.Get("X-Key"), tag)
	})
	h := componenttest.New(t, GetHTTP, table{"URL": address, "Filename": "a.csv", "Accept Content-Type": "text/csv", "X-Key": "k"})
	has(t, h.Run()["success"], table{"filename": "a.csv", "mime.type": "text/csv", "gethttp.remote.source": "127.0.0.1"})
	h.Restart()
	equal(t, len(h.Run()["success"]), 0)
	version.Add(1)
	equal(t, h.Run().Contents("success"), []string{`k"1"`})
}

func TestPostHTTPSendsPackages(t *testing.T) {
	s := new(site).open(t, nil)
	h := componenttest.New(t, PostHTTP, table{"URL": "${to}", "Send as FlowFile": "true", "Compression Level": "5"})
	routed := h.Run(componenttest.File{Content: "one", Attributes: table{"to": s.url()}}, componenttest.File{Content: "two", Attributes: table{"to": s.url() + "/no"}})
	equal(t, [][]string{routed.Contents("success"), routed.Contents("failure")}, [][]string{{"one"}, {"two"}})
	received := s.Run()["success"]
	has(t, received, table{"to": s.url()})
	equal(t, received[0].Content, "one")
}

func TestTokensAreSharedRenewedAndWaitedFor(t *testing.T) {
	var issued, revoked atomic.Int32
	requests := make(chan string, 9)
	authority := serve(t, func(w http.ResponseWriter, r *http.Request) {
		id, secret, _ := r.BasicAuth()
		_ = r.ParseForm()
		requests <- id + ":" + secret + " " + r.PostForm.Encode()
		w.Header().Set("Content-Type", "application/json")
		if issued.Add(1) > 2 {
			http.Error(w, "secret "+secret, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(w, `{"access_token":"t%d","refresh_token":"r","expires_in":3600}`, issued.Load())
	})
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == fmt.Sprint("Bearer t", revoked.Load()) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, r.Header.Get("Authorization"))
	})
	h := componenttest.New(t, InvokeHTTP,
		table{"HTTP URL": api, "oauth2-access-token-provider": "tokens", "OAuth2 Access Token Refresh Strategy": "ON_UNAUTHORIZED_RESPONSE"},
		componenttest.Service("tokens", oauth.Standard, table{
			"authorization-server-url": authority, "Username": "u", "Password": "p", "Client ID": "app", "Client Secret": "s+c/ret",
			"Client Authentication Strategy": "BASIC_AUTHENTICATION", "Scope": "a b", "FORM.tenant": "x",
		}))
	var f componenttest.File
	equal(t, h.Run(f, f).Contents("Response"), []string{"Bearer t1", "Bearer t1"})
	equal(t, <-requests, "app:s+c/ret grant_type=password&password=p&scope=a+b&tenant=x&username=u")
	revoked.Store(1)
	equal(t, h.Run(f, f).Contents("Response"), []string{"Bearer t2"})
	equal(t, <-requests, "app:s+c/ret grant_type=refresh_token&refresh_token=r&scope=a+b&tenant=x")
	revoked.Store(2)
	routed := h.Run(f, f)
	equal(t, []any{len(routed["Failure"]), h.Pending(), strings.Contains(h.Log(), "503"), strings.Contains(h.Log(), "s+c")}, []any{0, 1, true, false})
}

func TestRequestsGoThroughTheProxyService(t *testing.T) {
	via, err := url.Parse(serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("Proxy-Authorization"))
	}))
	must(t, err)
	origin := serve(t, http.NotFound) + "/x"
	h := componenttest.New(t, InvokeHTTP, table{"HTTP URL": origin, "proxy-configuration-service": "proxy"},
		componenttest.Service("proxy", proxy.Standard, table{
			"proxy-type": "HTTP", "proxy-server-host": via.Hostname(), "proxy-server-port": via.Port(), "proxy-user-name": "u", "proxy-user-password": "p",
		}))
	equal(t, h.Run(componenttest.File{}).Contents("Response"), []string{origin + " Basic dTpw"})
}

func TestRestLookupSendsAToken(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":%q,"shown":%q}`, r.PostFormValue("client_id"), r.Header.Get("Authorization"))
	})
	h := componenttest.New(t, enrich.LookupRecord,
		table{"Record Reader": "in", "Record Writer": "out", "Lookup Service": "rest", "Result RecordPath": "/found", "id": "/id"},
		componenttest.Service("in", json.TreeReader, nil), componenttest.Service("out", json.Writer, nil),
		componenttest.Service("rest", RestLookupService, table{"URL": address, "Record Reader": "in", "rest-lookup-oauth2-access-token-provider": "tokens"}),
		componenttest.Service("tokens", oauth.Standard, table{
			"Authorization Server URL": address, "Grant Type": "client_credentials", "Client ID": "app", "Client Secret": "secret",
		}))
	equal(t, h.Run(componenttest.File{Content: `{"id":1}`}).Contents("success"), []string{`[{"id":1,"found":{"access_token":"","shown":"Bearer app"}}]`})
}
