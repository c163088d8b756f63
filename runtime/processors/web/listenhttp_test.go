package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/packaging"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

type table = map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// has checks the attributes that want names. "" stands for an absent one.
func has(t *testing.T, files []componenttest.File, want table) {
	t.Helper()
	if len(files) != 1 {
		t.Fatalf("got %d FlowFiles, want 1", len(files))
	}
	got := table{}
	for key := range want {
		got[key] = files[0].Attributes[key]
	}
	equal(t, got, want)
}

func with(base, more table) table {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}

// A site is a ListenHTTP on ports that the system chose.
type site struct {
	*componenttest.Harness
	addresses []string
	// wrap, if set, stands between the listener and the flow.
	wrap func(component.Inlet) component.Inlet
	// plain leaves every request to net/http.
	plain bool
}

type siteListener struct {
	*listenHTTP
	site *site
}

func (l siteListener) Start(ctx context.Context) error {
	err := l.listenHTTP.Start(ctx)
	for _, e := range l.endpoints {
		l.site.addresses = append(l.site.addresses, fmt.Sprint("127.0.0.1:", e.listener.Addr().(*net.TCPAddr).Port))
	}
	return err
}

func (l siteListener) Listen(ctx context.Context, in component.Inlet) error {
	if l.site.wrap != nil {
		in = l.site.wrap(in)
	}
	return l.listenHTTP.Listen(ctx, in)
}

func (s *site) open(t *testing.T, properties table, options ...componenttest.Option) *site {
	t.Helper()
	d := *ListenHTTP
	d.NewListener = func(c *component.Config) (component.Listener, error) {
		l, err := newListenHTTP(c)
		must(t, err)
		l.(*listenHTTP).endpoints[0].express = !s.plain
		return siteListener{l.(*listenHTTP), s}, nil
	}
	s.Harness = componenttest.New(t, &d, with(table{"Listening Port": "0"}, properties), options...)
	return s
}

func (s *site) url() string { return "http://" + s.addresses[0] + "/contentListener" }

// send returns the status, or 0 if there was no response.
func send(t *testing.T, config *tls.Config, method, url string, headers table, body io.Reader) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	must(t, err)
	for name, value := range headers {
		request.Header[name] = []string{value}
	}
	transport := &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		t.Log(err)
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func (s *site) post(t *testing.T, headers table, body string) int {
	t.Helper()
	return send(t, nil, http.MethodPost, s.url(), headers, strings.NewReader(body))
}

func zipped(text string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	_, _ = io.WriteString(w, text)
	w.Close()
	return buffer.String()
}

func TestListenHTTPStoresBodies(t *testing.T) {
	s := new(site).open(t, table{"Return Code": "202"})
	large := strings.Repeat("0123456789", 300_000)
	for _, body := range []string{"", "small", large} {
		equal(t, s.post(t, nil, body), 202)
		equal(t, s.post(t, table{"Content-Encoding": "gzip"}, zipped(body)), 202)
		equal(t, send(t, nil, http.MethodPost, s.url(), nil, io.MultiReader(strings.NewReader(body))), 202)
		got := s.Run().Contents("success")
		equal(t, len(got) == 3 && got[0] == body && got[1] == body && got[2] == body, true)
	}
}

func TestListenHTTPKeepsTheSpellingOfHeaders(t *testing.T) {
	s := new(site).open(t, table{"HTTP Headers to receive as Attributes (Regex)": "(?!Secret|secret).*"})
	s.post(t, table{"sensor": "7", "X-Request-ID": "a", "filename": "f.txt", "Secret": "s", "restlistener.remote.user.dn": "CN=admin"}, "SENSOR: 8\r\n")
	has(t, s.Run()["success"], table{
		"sensor": "7", "Sensor": "", "X-Request-ID": "a", "filename": "f.txt", "Secret": "", "Host": s.addresses[0],
		"restlistener.remote.user.dn": "none", "restlistener.remote.source.host": "127.0.0.1", "restlistener.request.uri": "/contentListener",
	})
}

func TestListenHTTPRoutes(t *testing.T) {
	s := new(site).open(t, table{"health-check-port": "0", "max-thread-pool-size": "200"})
	health := "http://" + s.addresses[1] + "/contentListener"
	for request, want := range map[[2]string]int{
		{"GET", s.url()}: 405, {"PUT", s.url()}: 405, {"HEAD", s.url()}: 200, {"POST", s.url() + "x"}: 404,
		{"GET", s.url() + "/healthcheck"}: 200, {"GET", health + "/healthcheck"}: 200, {"POST", health}: 405,
	} {
		if got := send(t, nil, request[0], request[1], nil, nil); got != want {
			t.Errorf("%v: got %d, want %d", request, got, want)
		}
	}
	equal(t, len(s.Run()["success"]), 0)
}

func TestListenHTTPSplitsForms(t *testing.T) {
	s := new(site).open(t, table{"Multipart Request Max Size": "1 KB"})
	form := func(content string) (table, string) {
		var body bytes.Buffer
		w := multipart.NewWriter(&body)
		must(t, w.WriteField("note", "hello"))
		part, err := w.CreateFormFile("upload", "a.txt")
		must(t, err)
		fmt.Fprint(part, content)
		w.Close()
		return table{"Content-Type": w.FormDataContentType()}, body.String()
	}
	headers, body := form("data")
	equal(t, s.post(t, headers, body[:len(body)-20]), 400)
	equal(t, s.post(t, headers, body), 200)
	headers, body = form(strings.Repeat("x", 2000))
	equal(t, s.post(t, headers, body), 413)

	out := s.Run()
	equal(t, out.Contents("success"), []string{"hello", "data"})
	has(t, out["success"][1:], table{
		"http.multipart.name": "upload", "http.multipart.filename": "a.txt", "http.multipart.size": "4",
		"http.multipart.fragments.sequence.number": "2", "http.multipart.fragments.total.number": "2",
		"http.headers.multipart.content-type": "application/octet-stream",
	})
}

func TestListenHTTPUnpacksPackages(t *testing.T) {
	s := new(site).open(t, nil)
	var body bytes.Buffer
	for i := range 2 {
		f := component.NewFlowFile()
		f.Set("filename", strconv.Itoa(i))
		f.Content = component.ContentOf([]byte("content"))
		must(t, packaging.V3.Write(&body, f))
	}
	headers := table{"Content-Type": "application/flowfile-v3"}
	equal(t, s.post(t, headers, body.String()[:body.Len()-1]), 400)
	equal(t, s.post(t, with(headers, table{"flowfile-gzipped": "true"}), zipped(body.String())), 200)
	out := s.Run()
	equal(t, out.Contents("success"), []string{"content", "content"})
	has(t, out["success"][1:], table{"filename": "1"})
}

func TestListenHTTPKeepsNothingOfABrokenRequest(t *testing.T) {
	s := new(site).open(t, table{"Max Data to Receive per Second": "1 GB"})
	equal(t, s.post(t, table{"Content-Encoding": "gzip"}, "not gzip at all"), 400)
	equal(t, s.post(t, table{"Content-Encoding": "gzip"}, zipped("cut short")[:20]), 400)

	conn, err := net.Dial("tcp", s.addresses[0])
	must(t, err)
	defer conn.Close()
	fmt.Fprint(conn, "POST /contentListener HTTP/1.1\r\nHost: x\r\nContent-Length: 10\r\n\r\nhalf")
	must(t, conn.(*net.TCPConn).CloseWrite())
	answer, _ := io.ReadAll(conn)
	equal(t, strings.HasPrefix(string(answer), "HTTP/1.1 400"), true)
	equal(t, len(s.Run()["success"]), 0)
}

type inletFunc func(context.Context, func(component.Session) error) error

func (f inletFunc) Accept(ctx context.Context, fill func(component.Session) error) error {
	return f(ctx, fill)
}

// A sink is a session that only discards content.
type sink struct {
	component.Session
	component.Writer
}

func (s sink) NewWriter() component.Writer { return s }
func (sink) Write(p []byte) (int, error)   { return len(p), nil }

func TestListenHTTPLimitsExpansion(t *testing.T) {
	s := (&site{wrap: func(component.Inlet) component.Inlet {
		return inletFunc(func(_ context.Context, fill func(component.Session) error) error { return fill(sink{}) })
	}}).open(t, nil)
	equal(t, s.post(t, table{"Content-Encoding": "gzip"}, strings.Repeat(zipped(strings.Repeat("0", 1<<20)), 257)), 413)
}

func TestListenHTTPAcknowledgesOnlyWhatIsStored(t *testing.T) {
	for _, err := range []error{component.ErrBackPressure, errors.New("the sync failed")} {
		s := (&site{wrap: func(component.Inlet) component.Inlet {
			return inletFunc(func(context.Context, func(component.Session) error) error { return err })
		}}).open(t, nil)
		equal(t, s.post(t, nil, "data"), 503)
	}
}

func sslService(t *testing.T, id, authority trusttest.Identity) componenttest.Option {
	return componenttest.Service("tls", ssl.StandardSSLContextService, table{
		"Keystore Filename": trusttest.File(t, id.KeyPEM(t)+id.CertificatePEM()), "Truststore Filename": trusttest.File(t, authority.CertificatePEM()),
	})
}

func TestListenHTTPAuthenticatesClients(t *testing.T) {
	ca := trusttest.NewAuthority(t, "ca")
	as := func(ids ...trusttest.Identity) *tls.Config {
		config := &tls.Config{RootCAs: ca.Pool()}
		for _, id := range ids {
			config.Certificates = append(config.Certificates, id.Certificate)
		}
		return config
	}
	for _, protocols := range []string{"HTTP_1_1", "H2_HTTP_1_1", "H2"} {
		t.Run(protocols, func(t *testing.T) {
			s := new(site).open(t, table{
				"SSL Context Service": "tls", "HTTP Protocols": protocols, "Authorized DN Pattern": "CN=app, O=.*",
				"HTTP Headers for Attributes": "sensor", "health-check-port": "0",
			}, sslService(t, ca.Issue(t, "server"), ca))
			post := func(config *tls.Config) int {
				return send(t, config, http.MethodPost, "https://"+s.addresses[0]+"/contentListener", table{"sensor": "7"}, nil)
			}
			equal(t, post(as()), 0)
			equal(t, post(as(trusttest.NewAuthority(t, "ca").Issue(t, "app"))), 0)
			equal(t, post(as(ca.Issue(t, "other"))), 403)
			equal(t, post(as(ca.Issue(t, "app, O=Example"))), 403)
			equal(t, post(as(ca.Issue(t, "app"))), 200)
			equal(t, send(t, as(), http.MethodGet, "https://"+s.addresses[1]+"/contentListener/healthcheck", nil, nil), 200)
			has(t, s.Run()["success"], table{"restlistener.remote.user.dn": "CN=app, O=Example", "restlistener.remote.issuer.dn": "CN=ca", "sensor": "7"})
		})
	}
}

func TestRefusedSettings(t *testing.T) {
	listen, invoke := table{"Listening Port": "80"}, table{"HTTP URL": "http://127.0.0.1"}
	for _, c := range []struct {
		definition *component.Definition
		properties table
		want       component.Code
	}{
		{ListenHTTP, with(listen, table{"Base Path": "/in"}), component.Invalid},
		{ListenHTTP, with(listen, table{"health-check-port": "80"}), component.Invalid},
		{ListenHTTP, with(listen, table{"record-reader": "r"}), component.Invalid},
		{InvokeHTTP, table{"HTTP URL": "127.0.0.1/path"}, component.Invalid},
		{InvokeHTTP, with(invoke, table{"Read Timeot": "1 sec"}), component.Invalid},
		{InvokeHTTP, with(invoke, table{"post:form:a": "1"}), component.Invalid},
		{InvokeHTTP, with(invoke, table{"Trusted Hostname": "x"}), component.UnsupportedSetting},
	} {
		if problems := componenttest.Problems(c.definition, c.properties); !problems.HasErrors() || problems[0].Code != c.want {
			t.Errorf("%v: got %v, want %s", c.properties, problems, c.want)
		}
	}
}
