package servers

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// A RedisServer is Debian's Redis.
type RedisServer struct {
	*Process
	// Port is on 127.0.0.1.
	Port string
}

// Redis starts a server that syncs every change, with further lines of configuration.
func Redis(t testing.TB, configuration string, arguments ...string) *RedisServer {
	t.Helper()
	Debian(t, "redis-server")
	dir, port := t.TempDir(), FreePort(t)
	file := filepath.Join(dir, "redis.conf")
	writeFile(t, file, "bind 127.0.0.1\nport "+port+"\ndir "+dir+"\nappendonly yes\nappendfsync always\n"+configuration+"\n")
	command := func() *exec.Cmd { return exec.Command("redis-server", append([]string{file}, arguments...)...) }
	return &RedisServer{Start(t, command, Listening(port)), port}
}
