package servers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// An S3Server is MinIO.
type S3Server struct {
	*Process
	URL, AccessKey, SecretKey string
}

// MinIO starts an S3 server that has these buckets.
func MinIO(t testing.TB, buckets ...string) *S3Server {
	t.Helper()
	bin, dir, address := Conda(t, "minio-server=2025.01.20.14.49.07"), t.TempDir(), "127.0.0.1:"+FreePort(t)
	s := &S3Server{URL: "http://" + address, AccessKey: "millrace", SecretKey: "millrace-test-key"}
	data := filepath.Join(dir, "data")
	s.Process = Start(t, func() *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, "minio"), "server", "--quiet", "--address", address, "--certs-dir", filepath.Join(dir, "certs"), data)
		cmd.Env = []string{
			"HOME=" + dir, "MINIO_ROOT_USER=" + s.AccessKey, "MINIO_ROOT_PASSWORD=" + s.SecretKey,
			"MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CI_CD=on",
		}
		return cmd
	}, healthy(s.URL+"/minio/health/cluster"))
	// On a single drive, a bucket is a directory.
	for _, bucket := range buckets {
		if err := os.Mkdir(filepath.Join(data, bucket), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	s.Restart()
	return s
}
