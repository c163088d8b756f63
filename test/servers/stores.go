package servers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Azurite starts Microsoft's emulator of Blob Storage with one account, and returns its address.
func Azurite(t testing.TB, account, key string) string {
	t.Helper()
	dir := installed(t, "azurite", []string{"npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", ".", "azurite@3.35.0"})
	port := FreePort(t)
	Start(t, func() *exec.Cmd {
		cmd := exec.Command(filepath.Join(dir, "node_modules", ".bin", "azurite-blob"),
			"--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--disableTelemetry", "--silent")
		cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "AZURITE_ACCOUNTS="+account+":"+key)
		return cmd
	}, Listening(port))
	return "127.0.0.1:" + port
}

// GCSEmulator starts an emulator of Google Cloud Storage with one bucket, and returns its URL.
func GCSEmulator(t testing.TB, bucket string) string {
	t.Helper()
	dir := installed(t, "gcs", []string{"python3", "-m", "venv", "."}, []string{"./bin/pip", "install", "--quiet", "gcp-storage-emulator==2026.7.19"})
	port := FreePort(t)
	Start(t, func() *exec.Cmd {
		cmd := exec.Command(filepath.Join(dir, "bin", "gcp-storage-emulator"), "start", "--host", "127.0.0.1", "--port", port, "--in-memory", "--default-bucket", bucket)
		cmd.Dir = t.TempDir()
		return cmd
	}, Listening(port))
	return "http://127.0.0.1:" + port
}
