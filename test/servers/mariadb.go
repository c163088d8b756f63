package servers

import (
	"os/exec"
	"testing"
)

// MariaDB starts Debian's MariaDB.
func MariaDB(t testing.TB) *Database {
	t.Helper()
	Debian(t, "mariadb-server")
	port := FreePort(t)
	d := &Database{URL: "jdbc:mysql://127.0.0.1:" + port + "/millrace", Port: port, User: "millrace", Password: "millrace-test-key"}
	d.client = func(statements string) *exec.Cmd {
		return exec.Command("mariadb", "--no-defaults", "-BNr", "--default-character-set=utf8mb4", "--protocol=tcp",
			"-h127.0.0.1", "-P"+port, "-u"+d.User, "-p"+d.Password, "-e", statements, "millrace")
	}
	const common = ` --no-defaults --datadir="$PWD/data" --innodb-log-file-size=8M --innodb-buffer-pool-size=32M --skip-name-resolve `
	shell := unprivileged(t, "mysql")
	Run(t, shell(`mariadb-install-db`+common+`--skip-test-db && printf '%s\n' "$@" >init.sql`, "sh",
		"CREATE DATABASE IF NOT EXISTS millrace CHARACTER SET utf8mb4;",
		"GRANT ALL ON *.* TO "+d.User+"@'127.0.0.1' IDENTIFIED BY '"+d.Password+"';"))
	d.Process = Start(t, func() *exec.Cmd {
		return shell(`exec /usr/sbin/mariadbd` + common + `--bind-address=127.0.0.1 --socket="$PWD/socket" --init-file="$PWD/init.sql" --port=` + port)
	}, d.ready)
	return d
}
