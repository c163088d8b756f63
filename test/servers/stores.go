package servers

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// installed returns a directory of the user's cache in which these commands have been run, once.
func installed(t testing.TB, name string, commands ...[]string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(cache, "millrace", "servers", fmt.Sprintf("%s-%.4x", name, sha256.Sum256(fmt.Append(nil, commands))))
	lock, done := flock.New(dir+".lock"), filepath.Join(dir, ".installed")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if _, err := os.Stat(done); err == nil {
		return dir
	}
	for _, command := range commands {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir = dir
		Run(t, cmd)
	}
	if err := os.WriteFile(done, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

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
