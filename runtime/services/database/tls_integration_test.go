//go:build integration

package database_test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/database"
	"millrace.dev/millrace/runtime/trust/trusttest"
	"millrace.dev/millrace/test/servers"
)

// dialer makes a connection with a new pool for each FlowFile, and says how that
// went. Its properties and its state are the pool's.
func dialer(t *testing.T, server *servers.Database, options string) func() string {
	d := *database.ConnectionPool
	d.Provides, d.NewService, d.Relationships = nil, nil, []component.Relationship{{Name: "success"}}
	d.NewTransformer = func(c *component.Config) (component.Transformer, error) {
		return component.TransformFunc(func(ctx context.Context, s component.Session, f *component.FlowFile) error {
			service, err := database.ConnectionPool.NewService(c)
			if err == nil {
				pool := service.(*database.Pool)
				err = pool.Start(ctx)
				_ = pool.Stop(ctx)
			}
			f.Content = component.ContentOf(fmt.Appendf(nil, "%T %v", err, err))
			s.Transfer(f, "success")
			return nil
		}), nil
	}
	h := componenttest.New(t, &d, map[string]string{"Database Connection URL": server.URL + options, "Database User": server.User, "Password": server.Password})
	return func() string {
		h.Restart()
		return h.Run(componenttest.File{}).Contents("success")[0]
	}
}

// expect wants a connection or, if refusal is not empty, an error that is worth another try.
func expect(t *testing.T, got, refusal string) {
	t.Helper()
	if refusal == "" && got != "<nil> <nil>" || refusal != "" && (!strings.Contains(got, refusal) || !strings.Contains(got, "RetryError")) {
		t.Errorf("got %s, want %q", got, refusal)
	}
}

// A secure function restarts a server with a chain of certificates, or without TLS.
type secure func(chain ...trusttest.Identity)

func chainPEM(chain []trusttest.Identity) (text string) {
	for _, identity := range chain {
		text += identity.CertificatePEM()
	}
	return text
}

func TestIntegrationPostgresTLS(t *testing.T) {
	server := servers.Postgres(t)
	testTLS(t, server, "sslmode=require", "sslmode=disable", "sslrootcert=", func(chain ...trusttest.Identity) {
		if len(chain) > 0 {
			for name, text := range map[string]string{"server.crt": chainPEM(chain), "server.key": chain[0].KeyPEM(t)} {
				server.SQL(t, fmt.Sprintf(`COPY (SELECT string_to_table('%s', E'\n')) TO PROGRAM 'umask 077; cat >%s'`, text, name))
			}
		}
		server.SQL(t, fmt.Sprint("ALTER SYSTEM SET ssl = ", len(chain) > 0))
		server.Restart()
	})
	expect(t, dialer(t, server, "?ssl=true")(), "unknown authority")
	server.Password = "not-the-password"
	if got := dialer(t, server, "")(); !strings.Contains(got, "authentication failed") || strings.Contains(got, server.Password) {
		t.Errorf("got %s", got)
	}
}

func testTLS(t *testing.T, server *servers.Database, require, disable, root string, serve secure) {
	authority, other := trusttest.NewAuthority(t, "authority"), trusttest.NewAuthority(t, "other")
	ours, theirs := root+trusttest.File(t, authority.CertificatePEM()), root+trusttest.File(t, other.CertificatePEM())
	const changed = "millrace state clear"

	silent := dialer(t, server, "")
	expect(t, silent(), "")
	expect(t, dialer(t, server, "?"+ours)(), "TLS")

	serve(authority.Issue(t, "localhost"), authority)
	expect(t, silent(), "")
	for options, refusal := range map[string]string{
		require + "&" + ours: "", ours: "", disable: "", require: "unknown authority", theirs: "unknown authority",
	} {
		expect(t, dialer(t, server, "?"+options)(), refusal)
	}

	// A renewal by the authority that the server showed is no change.
	serve(authority.Issue(t, "localhost"), authority)
	expect(t, silent(), "")
	serve()
	expect(t, silent(), changed)
	// Anyone can show that authority's certificate.
	serve(other.Issue(t, "localhost"), authority)
	expect(t, silent(), changed)

	lone := dialer(t, server, "")
	expect(t, lone(), "")
	expect(t, lone(), "")
	serve(other.Issue(t, "localhost"))
	expect(t, lone(), changed)
}

func TestIntegrationMariaDBTLS(t *testing.T) {
	// This one needs no data, and takes its certificates as arguments.
	servers.Debian(t, "mariadb-server")
	dir, port := t.TempDir(), servers.FreePort(t)
	var secured []string
	process := servers.Start(t, func() *exec.Cmd {
		return exec.Command("/usr/sbin/mariadbd", append([]string{
			"--no-defaults", "--user=root", "--datadir=" + dir, "--socket=" + dir + "/s", "--bind-address=127.0.0.1", "--port=" + port,
			"--skip-grant-tables", "--skip-name-resolve", "--skip-innodb", "--default-storage-engine=MEMORY",
		}, secured...)...)
	}, servers.Listening(port))
	server := &servers.Database{URL: "jdbc:mysql://127.0.0.1:" + port, User: "any", Password: "any-password"}
	testTLS(t, server, "useSSL=true", "useSSL=false", "serverSslCert=", func(chain ...trusttest.Identity) {
		if secured = nil; len(chain) > 0 {
			secured = []string{"--ssl-cert=" + trusttest.File(t, chainPEM(chain)), "--ssl-key=" + trusttest.File(t, chain[0].KeyPEM(t))}
		}
		process.Restart()
	})
}
