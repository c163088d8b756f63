package servers

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// A Database is an SQL server with one empty database.
type Database struct {
	*Process
	// URL is the JDBC URL of the database.
	URL, Port, User, Password string

	client func(statements string) *exec.Cmd
}

// SQL runs statements through the server's own client, and returns a line for
// each row, with tabs between the values.
func (d *Database) SQL(t testing.TB, statements string) string {
	t.Helper()
	return Run(t, d.client(statements))
}

func (d *Database) ready() error { return d.client("SELECT 1").Run() }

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

// unprivileged returns a maker of shell commands that run in a new directory and,
// if the test is root, under an account.
func unprivileged(t testing.TB, account string) func(script string, arguments ...string) *exec.Cmd {
	t.Helper()
	dir, err := os.MkdirTemp("", "millrace-"+account) // Only the test's own user can enter t.TempDir.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	var credential *syscall.Credential
	if os.Geteuid() == 0 {
		owner, err := user.Lookup(account)
		if err != nil {
			t.Fatal(err)
		}
		uid, _ := strconv.Atoi(owner.Uid)
		gid, _ := strconv.Atoi(owner.Gid)
		if err := os.Chown(dir, uid, gid); err != nil {
			t.Fatal(err)
		}
		credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return func(script string, arguments ...string) *exec.Cmd {
		cmd := exec.Command("sh", append([]string{"-c", script}, arguments...)...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: credential}
		return cmd
	}
}
