//go:build integration

package database_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/database"
	"millrace.dev/millrace/runtime/trust/trusttest"
	"millrace.dev/millrace/test/servers"
)

func TestIntegrationTLSIsVerified(t *testing.T) {
	server, authority := servers.Postgres(t), trusttest.NewAuthority(t, "authority")
	identity := authority.Issue(t, "localhost")
	for name, text := range map[string]string{"server.crt": identity.CertificatePEM(), "server.key": identity.KeyPEM(t)} {
		server.SQL(t, fmt.Sprintf(`COPY (SELECT string_to_table('%s', E'\n')) TO PROGRAM 'umask 077; cat >%s'`, text, name))
	}
	server.SQL(t, "ALTER SYSTEM SET ssl = on")
	server.Restart()

	for options, want := range map[string]string{
		"?sslmode=require&sslrootcert=" + trusttest.File(t, authority.CertificatePEM()): "",
		"?sslmode=require":            "unknown authority",
		"?ssl=true":                   "unknown authority",
		"?sslmode=disable&user=other": "authentication failed",
	} {
		settings := component.Settings{Properties: component.Properties{}}
		settings.Properties.Set("Database Connection URL", server.URL+options+"&password="+server.Password)
		if !strings.Contains(options, "user=") {
			settings.Properties.Set("Database User", server.User)
		}
		service, err := database.ConnectionPool.NewService(database.ConnectionPool.Configure(settings, &component.Host{}))
		if err != nil {
			t.Fatal(err)
		}
		pool := service.(*database.Pool)
		err = pool.Start(t.Context())
		_, retried := errors.AsType[*component.RetryError](err)
		if got := fmt.Sprint(err); retried != (want != "") || !strings.Contains(got, want) || strings.Contains(got, server.Password) {
			t.Errorf("%s gave %v, want %q", options, err, want)
		}
		if err := pool.Stop(t.Context()); err != nil {
			t.Error(err)
		}
	}
}
