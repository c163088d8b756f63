package servers

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"
)

// An SSHServer is OpenSSH, serving only SFTP, to the user who runs the test.
type SSHServer struct {
	*Process
	Port, User string
	// Key is the file of the user's private key, and KnownHosts names one of the server's two keys.
	Key, Passphrase, KnownHosts string
}

// OpenSSH starts an SFTP server.
func OpenSSH(t testing.TB) *SSHServer {
	t.Helper()
	Debian(t, "openssh-server")
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	s := &SSHServer{Port: FreePort(t), User: me.Username, Key: filepath.Join(dir, "user"), Passphrase: "test passphrase", KnownHosts: filepath.Join(dir, "known_hosts")}
	Run(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", s.Passphrase, "-f", s.Key))
	for _, kind := range []string{"ecdsa", "ed25519"} {
		Run(t, exec.Command("ssh-keygen", "-q", "-t", kind, "-N", "", "-f", filepath.Join(dir, kind)))
	}
	public := Run(t, exec.Command("ssh-keygen", "-y", "-f", filepath.Join(dir, "ed25519")))
	writeFile(t, s.KnownHosts, "[127.0.0.1]:"+s.Port+" "+public+"\n")
	if os.Geteuid() == 0 {
		// As root, sshd needs the directory that its service would have made.
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			t.Fatal(err)
		}
	}
	s.Process = Start(t, func() *exec.Cmd {
		arguments := []string{"-D", "-e", "-f", os.DevNull, "-h", filepath.Join(dir, "ecdsa"), "-h", filepath.Join(dir, "ed25519")}
		for _, option := range []string{
			"ListenAddress 127.0.0.1:" + s.Port, "PidFile none", "AuthorizedKeysFile " + s.Key + ".pub", "StrictModes no",
			"AuthenticationMethods publickey", "UsePAM yes", "DisableForwarding yes", "Subsystem sftp internal-sftp", "ForceCommand internal-sftp",
		} {
			arguments = append(arguments, "-o", option)
		}
		return exec.Command("/usr/sbin/sshd", arguments...)
	}, Listening(s.Port))
	return s
}
