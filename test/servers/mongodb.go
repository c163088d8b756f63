package servers

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// MongoDB starts a server that asks for no password, and returns its address.
func MongoDB(t testing.TB) (string, *Process) {
	t.Helper()
	bin, dir, port := Conda(t, "mongodb=7.0.34"), t.TempDir(), FreePort(t)
	return "127.0.0.1:" + port, Start(t, func() *exec.Cmd {
		return exec.Command(filepath.Join(bin, "mongod"), "--dbpath", dir, "--bind_ip", "127.0.0.1", "--port", port, "--nounixsocket",
			"--wiredTigerCacheSizeGB", "0.25", "--setParameter", "diagnosticDataCollectionEnabled=false")
	}, Listening(port))
}
