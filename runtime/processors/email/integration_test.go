//go:build integration

package email_test

import (
	"context"
	"maps"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/email"
	"millrace.dev/millrace/runtime/services/oauth"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/test/servers"
)

type fixedToken struct{ oauth.Provider }

func (fixedToken) Token(context.Context) (string, error) { return "millrace-test-token", nil }

var tokens = &component.Definition{
	Type: "test.Tokens", Provides: component.Interfaces[oauth.Provider](),
	NewService: func(*component.Config) (any, error) { return fixedToken{}, nil },
}

func TestIntegrationPutEmail(t *testing.T) {
	server := servers.SMTP(t)
	port, inbox := server.Port, server.Inbox
	send := func(more, attributes map[string]string) (*componenttest.Harness, componenttest.Outputs) {
		properties := map[string]string{
			"SMTP Hostname": "127.0.0.1", "SMTP Port": port, "SMTP Username": "millrace", "SMTP Password": "millrace-test-key",
			"From": "Flow <flow@example.com>", "To": "${to}", "Subject": "About ${topic}", "Message": "Grüße",
		}
		maps.Copy(properties, more)
		h := componenttest.New(t, email.Put, properties, componenttest.Service("tokens", tokens, nil),
			componenttest.Service("trust", ssl.PEMEncodedSSLContextProvider, map[string]string{"Private Key Source": "UNDEFINED", "Certificate Authorities": server.Certificate}))
		return h, h.Run(componenttest.File{Attributes: attributes, Content: "a,b"})
	}

	h, out := send(map[string]string{"BCC": "audit@example.com", "Attach File": "true", "attribute-name-regex": "(?s).*"}, map[string]string{
		"to": "a@example.com, B <b@example.com>", "topic": "x\r\nCc: c@example.com", "X-Order": "7\r\nCc: c@example.com", "Cc": "c@example.com",
		"X\r\nCc": "c@example.com", "filename": "r\"\r\nX-Other: 1.csv", "mime.type": "text/csv\r\nX-Other: 1",
	})
	files, _ := filepath.Glob(filepath.Join(inbox, "*"))
	if len(out["success"]) != 1 || len(files) != 1 {
		t.Fatalf("%v, %d messages\n%s", out, len(files), h.Log())
	}
	raw, _ := os.ReadFile(files[0])
	m, err := mail.ReadMessage(strings.NewReader(string(raw)))
	if err != nil {
		t.Fatal(err)
	}
	recipients := strings.Split(m.Header.Get("X-RcptTo"), ", ")
	if slices.Sort(recipients); strings.Join(recipients, " ") != "a@example.com audit@example.com b@example.com" ||
		m.Header.Get("Cc") != "" || m.Header.Get("Bcc") != "" || len(m.Header["To"]) != 1 || strings.Contains(string(raw), "\nX-Other") ||
		m.Header.Get("Subject") != "About x Cc: c@example.com" || m.Header.Get("X-Order") != "7 Cc: c@example.com" ||
		!strings.Contains(string(raw), "Gr=C3=BC=C3=9Fe") || !strings.Contains(string(raw), "YSxi") {
		t.Errorf("the server got:\n%s", raw)
	}

	for _, to := range []string{"nobody@example.com", "", "a@example.com\r\nBcc: c@example.com"} {
		if h, out := send(nil, map[string]string{"to": to}); len(out["failure"]) != 1 {
			t.Errorf("to %q: %v\n%s", to, out, h.Log())
		}
	}
	someone := map[string]string{"to": "a@example.com"}
	if h, out := send(map[string]string{"SMTP Password": "wrong"}, someone); len(out["failure"]) != 1 {
		t.Errorf("a wrong password: %v\n%s", out, h.Log())
	}
	if h, _ := send(map[string]string{"SMTP START TLS": "true"}, someone); h.Pending() != 1 {
		t.Error("a message did not wait for a server that can be trusted")
	}
	for _, secure := range []map[string]string{
		{"SMTP START TLS": "true"},
		{"SMTP Port": server.SecurePort, "mail.smtp.ssl.enable": "true"},
		{"SMTP START TLS": "true", "Authorization Mode": "Use OAuth2", "OAuth2 Access Token Provider": "tokens", "SMTP Password": "unused"},
	} {
		secure["SSL Context Service"] = "trust"
		if h, out := send(secure, someone); len(out["success"]) != 1 {
			t.Errorf("%v: %v\n%s", secure, out, h.Log())
		}
	}
	if h, _ := send(nil, map[string]string{"to": "later@example.com"}); h.Pending() != 1 {
		t.Errorf("a deferred message did not wait\n%s", h.Log())
	}
	server.Kill()
	if h, _ := send(nil, someone); h.Pending() != 1 {
		t.Error("a message did not wait for the server")
	}
	if files, _ := filepath.Glob(filepath.Join(inbox, "*")); len(files) != 4 {
		t.Errorf("%d messages were delivered", len(files))
	}
}
