package servers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Mosquitto starts an MQTT broker that asks for no password and saves each change, and returns its URI.
func Mosquitto(t testing.TB) (string, *Process) {
	t.Helper()
	Debian(t, "mosquitto")
	port, shell := FreePort(t), unprivileged(t, "mosquitto")
	settings := "listener " + port + " 127.0.0.1\nallow_anonymous true\npersistence true\nautosave_on_changes true\nautosave_interval 1\nset_tcp_nodelay true\n"
	return "tcp://127.0.0.1:" + port, Start(t, func() *exec.Cmd {
		return shell(`printf %s "$0" >conf && exec /usr/sbin/mosquitto -c conf`, settings)
	}, Listening(port))
}

// RabbitMQ starts a broker with the user guest, whose password is guest, and returns its port.
func RabbitMQ(t testing.TB) (string, *Process) {
	t.Helper()
	Debian(t, "rabbitmq-server")
	dir, port, mapper, peers := t.TempDir(), FreePort(t), FreePort(t), FreePort(t)
	settings := "listeners.tcp.1 = 127.0.0.1:" + port + "\ndistribution.listener.interface = 127.0.0.1\ndisk_free_limit.absolute = 1MB\n"
	writeFile(t, filepath.Join(dir, "rabbitmq.conf"), settings)
	// Left to itself, Erlang starts a port mapper that outlives the test.
	Start(t, func() *exec.Cmd { return exec.Command("epmd", "-address", "127.0.0.1", "-port", mapper) }, Listening(mapper))
	return port, Start(t, func() *exec.Cmd {
		cmd := exec.Command("/usr/lib/rabbitmq/bin/rabbitmq-server")
		cmd.Dir, cmd.Env = dir, []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LANG=C.UTF-8", "ERL_EPMD_PORT=" + mapper, "ERL_EPMD_ADDRESS=127.0.0.1",
			"RABBITMQ_NODENAME=test@localhost", "RABBITMQ_DIST_PORT=" + peers, "RABBITMQ_CONFIG_FILE=" + filepath.Join(dir, "rabbitmq.conf"),
			"RABBITMQ_MNESIA_BASE=" + dir, "RABBITMQ_LOG_BASE=" + dir, "RABBITMQ_LOGS=-", "RABBITMQ_ENABLED_PLUGINS_FILE=" + filepath.Join(dir, "plugins"),
			"RABBITMQ_ALLOW_INPUT=1", "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-noinput +S 1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
		}
		return cmd
	}, Listening(port))
}
