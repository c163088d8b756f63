package servers

import (
	"os/exec"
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
