package servers

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// smtpMain keeps mail in a Maildir. It knows no user called nobody, and defers one called later.
const smtpMain = `
import sys, threading
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Mailbox
from aiosmtpd.smtp import AuthResult

class Handler(Mailbox):
    async def handle_RCPT(self, server, session, envelope, address, options):
        refusal = {"nobody": "550 No such user", "later": "451 Try later"}.get(address.split("@")[0])
        if not refusal:
            envelope.rcpt_tos.append(address)
        return refusal or "250 OK"

def check(server, session, envelope, mechanism, data):
    return AuthResult(success=(data.login, data.password) == (b"millrace", b"millrace-test-key"), handled=False)

Controller(Handler(sys.argv[2]), hostname="127.0.0.1", port=int(sys.argv[1]), server_hostname="localhost", ready_timeout=120,
           authenticator=check, auth_required=True, auth_require_tls=False).start()
threading.Event().wait()
`

// SMTP starts aiosmtpd for the account millrace, whose password is millrace-test-key.
// Each message becomes a file in inbox, with its envelope in X-MailFrom and X-RcptTo.
func SMTP(t testing.TB) (port, inbox string, p *Process) {
	t.Helper()
	Debian(t, "python3-aiosmtpd")
	port, dir := FreePort(t), filepath.Join(t.TempDir(), "mail")
	return port, filepath.Join(dir, "new"), Start(t, func() *exec.Cmd { return exec.Command("/usr/bin/python3", "-c", smtpMain, port, dir) }, Listening(port))
}
