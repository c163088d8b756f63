package servers

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// smtpMain keeps mail in a Maildir. It knows no user called nobody, and defers one called later.
const smtpMain = `
import base64, ssl, sys, threading
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Mailbox
from aiosmtpd.smtp import AuthResult

class Handler(Mailbox):
    async def handle_RCPT(self, server, session, envelope, address, options):
        refusal = {"nobody": "550 No such user", "later": "451 Try later"}.get(address.split("@")[0])
        if not refusal:
            envelope.rcpt_tos.append(address)
        return refusal or "250 OK"

    async def auth_XOAUTH2(self, server, arguments):
        return AuthResult(success=b"Bearer millrace-test-token" in base64.b64decode(arguments[1]), handled=False)

def check(server, session, envelope, mechanism, data):
    return AuthResult(success=(data.login, data.password) == (b"millrace", b"millrace-test-key"), handled=False)

tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("cert.pem", "key.pem")
for port, option in zip(sys.argv[1:], ["ssl_context", "tls_context"]):
    Controller(Handler("mail"), hostname="127.0.0.1", port=int(port), server_hostname="localhost", ready_timeout=120,
               authenticator=check, auth_required=True, auth_require_tls=False, **{option: tls}).start()
threading.Event().wait()
`

// A MailServer offers STARTTLS on Port, and TLS from the start on SecurePort.
type MailServer struct {
	*Process
	Port, SecurePort string
	// Certificate is the file to trust. Each message becomes a file in Inbox, with its recipients in X-RcptTo.
	Certificate, Inbox string
}

// SMTP starts aiosmtpd for the account millrace, whose password is millrace-test-key and whose token is millrace-test-token.
func SMTP(t testing.TB) *MailServer {
	t.Helper()
	Debian(t, "python3-aiosmtpd", "openssl")
	dir := t.TempDir()
	s := &MailServer{Port: FreePort(t), SecurePort: FreePort(t), Certificate: filepath.Join(dir, "cert.pem"), Inbox: filepath.Join(dir, "mail", "new")}
	Run(t, exec.Command("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=mail", "-addext", "subjectAltName=IP:127.0.0.1",
		"-keyout", filepath.Join(dir, "key.pem"), "-out", s.Certificate))
	s.Process = Start(t, func() *exec.Cmd {
		cmd := exec.Command("/usr/bin/python3", "-c", smtpMain, s.SecurePort, s.Port)
		cmd.Dir = dir
		return cmd
	}, Listening(s.Port))
	return s
}
