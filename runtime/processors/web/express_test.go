package web

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

const postLine = "POST /contentListener HTTP/1.1\r\n"

func posting(headers, body string) string {
	return fmt.Sprintf("%sHost: x\r\n%sContent-Length: %d\r\n\r\n%s", postLine, headers, len(body), body)
}

// patient keeps net/http from giving up on a client that has closed its own side.
func patient(in component.Inlet) component.Inlet {
	return inletFunc(func(ctx context.Context, fill func(component.Session) error) error {
		return in.Accept(context.WithoutCancel(ctx), fill)
	})
}

// converse sends text on one connection, and describes the answers and the FlowFiles.
func (s *site) converse(t *testing.T, text string) (outcome []string) {
	t.Helper()
	conn, err := net.Dial("tcp", s.addresses[0])
	must(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, text)
	must(t, err)
	_ = conn.(*net.TCPConn).CloseWrite() // the server may have hung up already
	for in := bufio.NewReader(conn); ; {
		response, err := http.ReadResponse(in, nil)
		if err != nil {
			break
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		dated := response.Header.Get("Date") != ""
		response.Header.Del("Date")
		outcome = append(outcome, fmt.Sprint(response.Proto, response.Status, response.Header, dated, string(body)))
	}
	for _, f := range s.Run()["success"] {
		outcome = append(outcome, fmt.Sprintf("%q at %s, from %s", f.Content, f.Attributes["restlistener.request.uri"], f.Attributes["restlistener.remote.source.host"]))
	}
	return outcome
}

// Each of these is sent between two simple requests.
var interlopers = []string{
	"",
	posting("", "second"),
	"\r\n",
	posting("", ""),
	posting("", strings.Repeat("x", smallBody)),
	posting("", strings.Repeat("x", smallBody+1)),
	posting("", posting("", "inside")),
	posting("Content-Encoding: gzip\r\n", zipped("zipped")),
	posting("Content-Encoding: gzip\r\n", "not zipped, and never read to its end"),
	posting("Expect: 100-continue\r\n", "expected"),
	posting("Expect: miracles\r\n", "expected"),
	posting("Connection: close\r\n", "last"),
	posting("Long: "+strings.Repeat("x", 6000)+"\r\n", "long head"),
	posting("Folded: a\r\n b\r\n", "folded"),
	posting("Content-Length: 1\r\n", "two lengths"),
	posting("Content-Length : 1\r\n", "a space"),
	posting("Bad: \x01\r\n", "a control character"),
	posting("Host: y\r\n", "two hosts"),
	posting("Transfer-Encoding: chunked\r\n", "2\r\nab\r\n0\r\n\r\n"),
	posting("Transfer-Encoding: other\r\n", "ab"),
	postLine + "Content-Length: 2\r\n\r\nab",
	postLine + "Host: a b\r\nContent-Length: 2\r\n\r\nab",
	postLine + "Host: y\r\nContent-Length: 2\r\n\r\nab",
	postLine + "Host: x\nContent-Length: 2\n\nab",
	postLine + "Host: x\r\nContent-Length: +2\r\n\r\nab",
	postLine + "Host: x\r\nContent-Length: 5000\r\n\r\ncut short",
	postLine + "Host: x\r\nContent-Encoding: gzip\r\nContent-Length: 5000\r\n\r\n" + zipped("cut short"),
	"POST http://x/contentListener HTTP/1.1\r\nContent-Length: 2\r\n\r\nab",
	"POST /contentListener HTTP/1.0\r\nHost: x\r\nContent-Length: 2\r\n\r\nab",
	"POST /elsewhere HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\nab",
	"GET /contentListener/healthcheck HTTP/1.1\r\nHost: x\r\n\r\n",
	"nonsense\r\n\r\n",
}

func TestTheExpressAnswersAsNetHTTPDoes(t *testing.T) {
	for _, code := range []string{"200", "204"} {
		quick := (&site{wrap: patient}).open(t, table{"Return Code": code})
		plain := (&site{wrap: patient, plain: true}).open(t, table{"Return Code": code})
		for _, between := range interlopers {
			t.Run(fmt.Sprintf("%s %.70q", code, strings.TrimPrefix(between, postLine)), func(t *testing.T) {
				text := posting("", "first") + between + posting("", "last")
				want := plain.converse(t, text)
				equal(t, len(want) >= 3, true)
				equal(t, quick.converse(t, text), want)
			})
		}
	}
}

type verdict struct {
	Status int
	Last   bool
}

// ask sends one request, and waits for the answer.
func ask(t *testing.T, conn net.Conn, request string) verdict {
	t.Helper()
	_, err := io.WriteString(conn, request)
	must(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer response.Body.Close()
	return verdict{response.StatusCode, response.Close}
}

func TestAClientIsKnownOnEitherSideOfTheExpress(t *testing.T) {
	ca := trusttest.NewAuthority(t, "ca")
	for _, headers := range []string{"", "sensor"} {
		s := new(site).open(t, table{"SSL Context Service": "tls", "Authorized DN Pattern": "CN=app, O=.*", "HTTP Headers for Attributes": headers},
			sslService(t, ca.Issue(t, "server"), ca))
		small, large := posting("sensor: 7\r\n", "small"), posting("sensor: 7\r\n", strings.Repeat("x", smallBody+1))
		for name, status := range map[string]int{"app": 200, "other": 403} {
			for _, requests := range [][]string{{small, small, large, small}, {large, small}} {
				conn, err := tls.Dial("tcp", s.addresses[0], &tls.Config{RootCAs: ca.Pool(), Certificates: []tls.Certificate{ca.Issue(t, name).Certificate}})
				must(t, err)
				// This is taken over before anyone has looked at the certificate.
				equal(t, ask(t, conn, strings.Replace(small, "contentListener", "elsewhere", 1)).Status, 404)
				for _, request := range requests {
					equal(t, ask(t, conn, request).Status, status)
				}
				conn.Close()
			}
		}
		files := s.Run()["success"]
		equal(t, len(files), 6)
		for i := range files {
			has(t, files[i:i+1], table{"restlistener.remote.user.dn": "CN=app, O=Example", "sensor": table{"sensor": "7"}[headers]})
		}
	}
}

func TestAStopFinishesExpressRequestsAndClosesIdleConnections(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	e := &endpoint{express: true, handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) == "slow" {
			close(entered)
			<-release
		}
	})}
	l := &server{host: "127.0.0.1", endpoints: []*endpoint{e}, log: slog.New(slog.DiscardHandler)}
	l.protocols.SetHTTP1(true)
	must(t, l.Start(t.Context()))
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", e.listener.Addr().String())
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	idle, busy := dial(), dial()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stopped := make(chan error, 1)
	go func() { stopped <- l.run(ctx) }()

	equal(t, ask(t, idle, posting("", "quick")), verdict{Status: 200})
	go func() {
		<-entered
		stop()
		_, _ = io.ReadAll(idle)
		if len(stopped) > 0 {
			t.Error("the server stopped with a request unanswered")
		}
		close(release)
	}()
	equal(t, ask(t, busy, posting("", "slow")), verdict{Status: 200, Last: true})
	must(t, <-stopped)
}
