package web

import (
	"compress/gzip"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/icholy/digest"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// echo answers with the request's body, and with its other parts as Got-* headers.
func echo(w http.ResponseWriter, r *http.Request) {
	for name, values := range r.Header {
		w.Header()["Got-"+name] = values
	}
	w.Header().Set("Got-Line", r.Method+" "+r.RequestURI)
	w.Header().Set("Got-Length", strconv.FormatInt(r.ContentLength, 10))
	body := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, _ = gzip.NewReader(body)
	}
	data, _ := io.ReadAll(body)
	_, _ = w.Write(data)
}

func invoke(t *testing.T, properties table, attributes table, content string) componenttest.Outputs {
	t.Helper()
	return componenttest.New(t, InvokeHTTP, properties).Run(componenttest.File{Attributes: attributes, Content: content})
}

func TestInvokeHTTPRoutesByStatus(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header()["ETag"] = []string{"a", "b"}
		w.Header().Set("Content-Type", "text/plain; charset=ISO-8859-1")
		w.WriteHeader(status)
		fmt.Fprint(w, "caf\xe9 au lait")
	})
	properties := table{"Remote URL": address + "/${status}", "Max Length To Put In Attribute": "4"}
	out := invoke(t, with(properties, table{"flow-file-naming-strategy": "URL_PATH"}), table{"status": "201"}, "request")
	equal(t, out.Contents("Original"), []string{"request"})
	equal(t, out.Contents("Response"), []string{"caf\xe9 au lait"})
	has(t, out["Response"], table{
		"status": "201", "filename": "201", "ETag": "a, b", "mime.type": "text/plain; charset=ISO-8859-1", "invokehttp.status.code": "201",
		"invokehttp.status.message": "Created", "invokehttp.request.url": address + "/201", "invokehttp.tx.id": out["Original"][0].Attributes["invokehttp.tx.id"],
	})
	for status, relationship := range map[string]string{"503": "Retry", "404": "No Retry"} {
		out := invoke(t, properties, table{"status": status}, "")
		has(t, out[relationship], table{"invokehttp.response.body": "café", "ETag": ""})
		equal(t, len(out["Response"]), 0)

		out = invoke(t, with(properties, table{"Always Output Response": "true"}), table{"status": status}, "")
		has(t, out[relationship], table{"invokehttp.response.body": "café"})
		equal(t, out.Contents("Response"), []string{"caf\xe9 au lait"})
	}
	out = invoke(t, with(properties, table{
		"Put Response Body In Attribute": "answer", "Add Response Headers to Request": "true", "Response Header Request Attributes Prefix": "h.",
	}), table{"status": "200"}, "")
	has(t, out["Original"], table{"answer": "café", "h.ETag": "a, b"})
	equal(t, len(out["Response"]), 0)
}

func TestInvokeHTTPBuildsRequests(t *testing.T) {
	address, large := serve(t, echo), strings.Repeat("0123456789", 100_000)
	attributes := table{"mime.type": "text/csv", "method": "put", "q": "a b|é 100%", "x-one": "1", "content-length": "3", "path": "./"}
	for name, c := range map[string]struct {
		properties, want table
		sendsBody        bool
	}{
		"GET":     {table{"HTTP URL": address + "/a%2Fb ${q}?q=${q}"}, table{"Got-Line": "GET /a%2Fb%20a%20b%7C%C3%A9%20100%25?q=a%20b|%C3%A9%20100%25", "Got-User-Agent": ""}, false},
		"PUT":     {table{"HTTP Method": "${method}"}, table{"Got-Line": "PUT /", "Got-Content-Type": "text/csv", "Got-Length": "1000000"}, true},
		"chunked": {table{"HTTP Method": "POST", "Use Chunked Encoding": "true", "Content-Type": ""}, table{"Got-Length": "-1", "Got-Content-Type": "application/octet-stream"}, true},
		"gzip":    {table{"HTTP Method": "POST", "Content-Encoding": "GZIP"}, table{"Got-Content-Encoding": "gzip"}, true},
		"no body": {table{"HTTP Method": "POST", "send-message-body": "false", "Include Date Header": "False"}, table{"Got-Length": "0", "Got-Date": ""}, false},
		"headers": {
			table{"HTTP Method": "POST", "Attributes to Send": "x-.*|content-length|path", "X-Two": "${x-one:plus(1)}", "Useragent": "me", "Request Username": "u", "Request Password": "p"},
			table{"Got-X-One": "1", "Got-X-Two": "2", "Got-Path": "", "Got-User-Agent": "me", "Got-Authorization": "Basic dTpw"}, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := invoke(t, with(table{"HTTP URL": address}, c.properties), attributes, large)
			has(t, out["Response"], c.want)
			equal(t, out["Response"][0].Content == large, c.sendsBody)
		})
	}
}

func TestInvokeHTTPPostsFormsToListenHTTP(t *testing.T) {
	s := new(site).open(t, table{"HTTP Headers for Attributes": ".*"})
	invoke(t, table{"HTTP URL": s.url(), "HTTP Method": "POST", "form-body-form-name": "upload", "post:form:note": "${n}", "orderID": "9"},
		table{"n": "hello", "filename": "a\"\r\nX: y", "mime.type": "text/csv"}, "data")
	out := s.Run()
	equal(t, out.Contents("success"), []string{"hello", "data"})
	has(t, out["success"][1:], table{"http.multipart.filename": "a%22%0D%0AX: y", "http.multipart.content.type": "text/csv", "orderID": "9"})
}

func TestInvokeHTTPAsASource(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "polled") })
	equal(t, componenttest.New(t, InvokeHTTP, table{"HTTP URL": address}).Run().Contents("Response"), []string{"polled"})
	has(t, componenttest.New(t, InvokeHTTP, table{"HTTP URL": address, "Response Body Attribute Name": "a"}).Run()["Original"], table{"a": "polled"})
}

func TestInvokeHTTPFailures(t *testing.T) {
	over := make(chan struct{})
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/cut":
			w.Header().Set("Content-Length", "10")
			fmt.Fprint(w, "half")
		case "/stalls":
			w.(http.Flusher).Flush()
			<-over
		case "/silent":
			<-over
		default:
			t.Errorf("%s was called", r.URL)
		}
	})
	defer close(over)
	const timeout, illegal = "java.net.SocketTimeoutException", "java.lang.IllegalArgumentException"
	for name, c := range map[string]struct {
		properties table
		class      string
	}{
		"cut short":         {table{"HTTP URL": address + "/cut"}, "java.io.IOException"},
		"silent":            {table{"HTTP URL": address + "/silent", "Read Timeout": "50 ms"}, timeout},
		"stalled":           {table{"HTTP URL": address + "/stalls", "Read Timeout": "200 ms"}, timeout},
		"not reading":       {table{"HTTP URL": address + "/silent", "HTTP Method": "PUT", "Socket Write Timeout": "50 ms", "Read Timeout": "1 hour"}, timeout},
		"no URL":            {table{"HTTP URL": "${missing}"}, illegal},
		"break in a header": {table{"HTTP URL": address, "X-Id": "${broken}"}, illegal},
		"break in a match":  {table{"HTTP URL": address, "Attributes to Send": "broken"}, illegal},
		"break in a method": {table{"HTTP URL": address, "HTTP Method": "${broken}"}, illegal},
	} {
		t.Run(name, func(t *testing.T) {
			content := "request"
			if name == "not reading" {
				content = strings.Repeat("x", 32<<20)
			}
			out := invoke(t, c.properties, table{"broken": "a\r\nX-Admin: yes"}, content)
			has(t, out["Failure"], table{"invokehttp.java.exception.class": c.class})
			equal(t, len(out["Response"]), 0)
		})
	}
}

func TestInvokeHTTPMasksASensitiveURL(t *testing.T) {
	d := *InvokeHTTP
	d.Properties = append([]component.Property{}, d.Properties...)
	d.Property("HTTP URL").Sensitive = true
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "drop" {
			panic(http.ErrAbortHandler)
		}
	})
	h := componenttest.New(t, &d, table{"HTTP URL": address + "/t0ken?${q}", "flow-file-naming-strategy": "URL_PATH"})
	out := h.Run(componenttest.File{}, componenttest.File{Attributes: table{"q": "drop"}})
	equal(t, []int{len(out["Response"]), len(out["Failure"])}, []int{1, 1})
	if all := fmt.Sprint(out, h.Log()); strings.Contains(all, "t0ken") || strings.Contains(all, address[len("http://"):]) {
		t.Errorf("the URL shows in %s", all)
	}
}

func TestInvokeHTTPRedirects(t *testing.T) {
	other := serve(t, echo)
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		echo(w, r)
	})
	properties := table{"HTTP URL": address + "?to=${to}", "HTTP Method": "POST", "Request Username": "u", "Request Password": "p", "X-Api-Key": "k", "Accept": "a/b"}
	out := invoke(t, properties, table{"to": "/here"}, "body")
	has(t, out["Response"], table{"Got-Authorization": "Basic dTpw", "Got-X-Api-Key": "k", "invokehttp.response.url": address + "/here"})
	out = invoke(t, properties, table{"to": other}, "body")
	has(t, out["Response"], table{"Got-Authorization": "", "Got-X-Api-Key": "", "Got-Referer": "", "Got-Accept": "a/b"})
	equal(t, out.Contents("Response"), []string{"body"})
	has(t, invoke(t, with(properties, table{"Follow Redirects": "False"}), table{"to": other}, "")["No Retry"], table{"invokehttp.status.code": "307"})
}

func TestInvokeHTTPDigest(t *testing.T) {
	challenge := &digest.Challenge{Realm: "r", Nonce: "n", QOP: []string{"auth"}}
	handler := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		if got, err := digest.ParseCredentials(r.Header.Get("Authorization")); err == nil {
			want, _ := digest.Digest(challenge, digest.Options{Method: r.Method, URI: got.URI, Count: got.Nc, Cnonce: got.Cnonce, Username: "u", Password: "p"})
			if got.Response == want.Response {
				echo(w, r)
				return
			}
		}
		if r.URL.Path != "/bare" {
			w.Header().Set("WWW-Authenticate", challenge.String())
		}
		http.Error(w, "who is it?", http.StatusUnauthorized)
	}
	properties := table{"HTTP URL": serve(t, handler) + "/${to}", "HTTP Method": "POST", "Request Username": "u", "Request Password": "p", "Digest Authentication": "true"}
	equal(t, invoke(t, properties, nil, "body").Contents("Response"), []string{"body"})
	for _, to := range []string{"bare", "?to=" + serve(t, handler)} {
		has(t, invoke(t, properties, table{"to": to}, "body")["No Retry"], table{"invokehttp.status.code": "401"})
	}
}

func TestInvokeHTTPReusesConnectionsCookiesAndResponses(t *testing.T) {
	var downloads atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "c", Value: "1"})
		w.Header().Set("Got-Cookie", r.Header.Get("Cookie"))
		w.Header().Set("Got-From", r.RemoteAddr)
		w.Header().Set("ETag", `"v1"`)
		if r.Header.Get("If-None-Match") == "" {
			downloads.Add(1)
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("page"))
	})
	var f componenttest.File
	out := componenttest.New(t, InvokeHTTP, table{"HTTP URL": address, "use-etag": "true"}).Run(f, f, f)
	equal(t, out.Contents("Response"), []string{"page", "page", "page"})
	equal(t, downloads.Load(), 1)
	has(t, out["Response"][2:], table{"invokehttp.status.code": "200", "Got-Cookie": ""})

	out = componenttest.New(t, InvokeHTTP, table{"HTTP URL": address, "use-etag": "true", "etag-max-cache-size": "3 B", "cookie-strategy": "ACCEPT_ALL"}).Run(f, f, f)
	equal(t, downloads.Load(), 4)
	has(t, out["Response"][2:], table{"Got-Cookie": "c=1"})

	// net/http gives a connection up if its writer is held up for 50 ms.
	h := componenttest.New(t, InvokeHTTP, table{"HTTP URL": address, "use-etag": "true"})
	for deadline := time.Now().Add(time.Minute); ; {
		responses := h.Run(f, f, f)["Response"]
		if responses[0].Attributes["Got-From"] == responses[2].Attributes["Got-From"] {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("no connection served three requests")
		}
	}
}

func TestInvokeHTTPThroughAProxy(t *testing.T) {
	proxy, err := url.Parse(serve(t, echo))
	must(t, err)
	target := serve(t, http.NotFound) + "/a"
	out := invoke(t, table{
		"HTTP URL": target, "Proxy Host": proxy.Hostname(), "Proxy Port": proxy.Port(), "Proxy Type": "http",
		"invokehttp-proxy-user": "u", "invokehttp-proxy-password": "p",
	}, nil, "")
	has(t, out["Response"], table{"Got-Line": "GET " + target, "Got-Proxy-Authorization": "Basic dTpw"})
}

func serveTLS(t *testing.T, config *tls.Config) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["X-HTTP"] = []string{r.Proto}
	}))
	config.NextProtos = []string{"h2", "http/1.1"}
	server.TLS, server.EnableHTTP2, server.Config.ErrorLog = config, true, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return "https://" + server.Listener.Addr().(*net.TCPAddr).String()
}

func TestInvokeHTTPOverMutualTLS(t *testing.T) {
	ca := trusttest.NewAuthority(t, "ca")
	address := serveTLS(t, &tls.Config{
		Certificates: []tls.Certificate{ca.Issue(t, "server").Certificate}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: ca.Pool(),
	})
	for disabled, want := range map[string]table{"False": {"x-http": "HTTP/2.0"}, "True": {"X-HTTP": "HTTP/1.1"}} {
		h := componenttest.New(t, InvokeHTTP, table{"HTTP URL": address, "SSL Context Service": "tls", "HTTP/2 Disabled": disabled}, sslService(t, ca.Issue(t, "client"), ca))
		has(t, h.Run(componenttest.File{})["Response"], with(want, table{"invokehttp.remote.dn": "CN=server,O=Example"}))
	}
	has(t, invoke(t, table{"HTTP URL": address}, nil, "")["Failure"], table{"invokehttp.java.exception.class": "javax.net.ssl.SSLHandshakeException"})
}

func TestInvokeHTTPPicksUpNewTrust(t *testing.T) {
	ca := trusttest.NewAuthority(t, "ca")
	address := serveTLS(t, &tls.Config{Certificates: []tls.Certificate{ca.Issue(t, "server").Certificate}})
	truststore := trusttest.File(t, trusttest.NewAuthority(t, "other").CertificatePEM())
	h := componenttest.New(t, InvokeHTTP, table{"HTTP URL": address, "SSL Context Service": "tls"},
		componenttest.Service("tls", ssl.StandardSSLContextService, table{"Truststore Filename": truststore}))
	equal(t, len(h.Run(componenttest.File{})["Failure"]), 1)

	trusttest.Replace(t, truststore, ca.CertificatePEM())
	for deadline := time.Now().Add(time.Minute); len(h.Run(componenttest.File{})["Response"]) == 0; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the new authority was never trusted")
		}
	}
}
