package servers

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Postgres starts Debian's PostgreSQL.
func Postgres(t testing.TB) *Database {
	t.Helper()
	Debian(t, "postgresql")
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		t.Fatal("the package postgresql has no initdb")
	}
	bin, port := filepath.Dir(found[len(found)-1]), FreePort(t)
	d := &Database{URL: "jdbc:postgresql://127.0.0.1:" + port + "/postgres", Port: port, User: "millrace", Password: "millrace-test-key"}
	d.client = func(statements string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, "psql"), "-XqAtF\t", "-h", "127.0.0.1", "-p", port, "-U", d.User, "-d", "postgres", "-c", statements)
		cmd.Env = []string{"PGPASSWORD=" + d.Password, "PGCLIENTENCODING=UTF8", "PGTZ=UTC"}
		return cmd
	}
	shell := unprivileged(t, "postgres")
	Run(t, shell(`echo "$2" >password && "$0" -D data -U "$1" --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync`,
		filepath.Join(bin, "initdb"), d.User, d.Password))
	arguments := []string{filepath.Join(bin, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "dynamic_shared_memory_type=mmap"}
	// Backends outlive a killed server by a moment. They inherit the lock, so the next server waits for them.
	t.Cleanup(func() { Run(t, shell("flock lock true")) })
	d.Process = Start(t, func() *exec.Cmd { return shell(`exec 9>lock; flock 9; exec "$0" "$@"`, arguments...) }, d.ready)
	return d
}
