package socket

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/runtime/trust/trusttest"
	"millrace.dev/millrace/test/servers"
)

func listen(t *testing.T, d *component.Definition, network string, properties map[string]string) (*componenttest.Harness, net.Conn) {
	t.Helper()
	properties["Port"] = servers.FreePort(t)
	h := componenttest.New(t, d, properties)
	conn, err := net.Dial(network, "127.0.0.1:"+properties["Port"])
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return h, conn
}

// finish sends text, and waits for the orderly close which says that it is stored.
func finish(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	fmt.Fprint(conn, text)
	_ = conn.(*net.TCPConn).CloseWrite()
	if _, err := io.ReadAll(conn); err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, h *componenttest.Harness, relationship string) componenttest.File {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if files := h.Run()[relationship]; len(files) > 0 {
			return files[0]
		}
	}
	t.Fatalf("nothing reached %s\n%s", relationship, h.Log())
	return componenttest.File{}
}

func TestTCPKeepsLongAndUnfinishedMessages(t *testing.T) {
	h, conn := listen(t, ListenTCP, "tcp", map[string]string{"Message Delimiter": `\r\n`})
	whole, piece := strings.Repeat("x", 100_000), strings.Repeat("y", 1<<20)
	finish(t, conn, "a\nb\r\n\r\n"+whole+"\r\n"+piece+"rest\r\nlast")
	out := h.Run()
	if got := out.Contents("success"); !slices.Equal(got, []string{"a\nb", whole, piece, "rest", "last"}) {
		t.Fatalf("got %.10q", got)
	}
	if got := out["success"][0].Attributes["tcp.sender"]; got != "127.0.0.1" {
		t.Errorf("the sender is %q", got)
	}
}

func TestTCPBatchesInOrderThroughASmallQueue(t *testing.T) {
	h, conn := listen(t, ListenTCP, "tcp", map[string]string{"Max Batch Size": "7", "Max Size of Message Queue": "50"})
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintln(&text, i)
	}
	finish(t, conn, text.String())
	got := h.Run().Contents("success")
	if strings.Join(got, "\n")+"\n" != text.String() || slices.ContainsFunc(got, func(s string) bool { return strings.Count(s, "\n") >= 7 }) {
		t.Errorf("got %q", got)
	}
}

type inletFunc func() error

func (f inletFunc) Accept(context.Context, func(component.Session) error) error { return f() }

func TestAFullFlowHoldsTheReaderBack(t *testing.T) {
	q := &intake{log: slog.Default(), limit: 2}
	q.changed.L = &q.mu
	var added, asked, stored atomic.Int32
	err := q.run(t.Context(), inletFunc(func() error {
		if asked.Add(1) > 3 {
			stored.Add(1)
			return nil
		}
		if added.Load() > 4 {
			t.Errorf("%d messages were read into a queue of 2", added.Load())
		}
		return component.ErrBackPressure
	}), func() error {
		for range 20 {
			q.add(&sender{}, []byte("x"))
			added.Add(1)
		}
		return nil
	})
	if err != nil || stored.Load() < 10 {
		t.Errorf("%d commits, %v", stored.Load(), err)
	}
}

func TestUDP(t *testing.T) {
	h, conn := listen(t, ListenUDP, "udp", map[string]string{})
	fmt.Fprint(conn, "one\ntwo")
	if f := await(t, h, "success"); f.Content != "one\ntwo" || f.Attributes["udp.sender"] != "/127.0.0.1" {
		t.Errorf("got %v", f)
	}
}

func TestSyslog(t *testing.T) {
	for _, network := range []string{"tcp", "udp"} {
		h, conn := listen(t, ListenSyslog, network, map[string]string{"Protocol": network})
		fmt.Fprint(conn, "<34>Oct 11 22:14:15 gate su: failed\n")
		a := await(t, h, "success").Attributes
		if a["syslog.severity"] != "2" || a["syslog.facility"] != "4" || a["syslog.hostname"] != "gate" || a["syslog.body"] != "su: failed" {
			t.Errorf("%s gave %v", network, a)
		}
		fmt.Fprint(conn, "noise\n")
		if f := await(t, h, "invalid"); strings.TrimSpace(f.Content) != "noise" {
			t.Errorf("%s gave %v", network, f)
		}
	}
}

func TestTCPWithClientCertificates(t *testing.T) {
	authority := trusttest.NewAuthority(t, "authority")
	server, port := authority.Issue(t, "server"), servers.FreePort(t)
	h := componenttest.New(t, ListenTCP, map[string]string{"Port": port, "SSL Context Service": "tls"},
		componenttest.Service("tls", ssl.PEMEncodedSSLContextProvider, map[string]string{
			"Private Key Source": "PROPERTIES", "Private Key": server.KeyPEM(t), "Certificate Chain": server.CertificatePEM(),
			"Certificate Authorities": authority.CertificatePEM(),
		}))
	send := func(text string, identity ...tls.Certificate) error {
		conn, err := tls.Dial("tcp", "127.0.0.1:"+port, &tls.Config{RootCAs: authority.Pool(), Certificates: identity})
		if err != nil {
			return err
		}
		defer conn.Close()
		fmt.Fprintln(conn, text)
		_ = conn.CloseWrite()
		_, err = io.ReadAll(conn)
		return err
	}
	_ = send("anonymous")
	if err := send("known", authority.Issue(t, "client").Certificate); err != nil {
		t.Fatal(err)
	}
	got := h.Run()["success"]
	if len(got) != 1 || got[0].Content != "known" || !strings.Contains(got[0].Attributes["client.certificate.subject.dn"], "CN=client") {
		t.Errorf("got %q", got)
	}
}

func TestASilentConnectionIsClosed(t *testing.T) {
	_, conn := listen(t, ListenTCP, "tcp", map[string]string{"Idle Connection Timeout": "10 ms"})
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(conn); err != nil {
		t.Error(err)
	}
}
