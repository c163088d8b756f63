package servers

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
)

// Realm is the name of every [KDC]'s realm.
const Realm = "MILLRACE.TEST"

// A KerberosServer is MIT's KDC.
type KerberosServer struct {
	// Config is the path of a krb5.conf that leads to it and to nothing else.
	Config string

	t   testing.TB
	dir string
}

// KDC starts a realm with no users, and names its krb5.conf in KRB5_CONFIG until the test ends.
func KDC(t testing.TB) *KerberosServer {
	t.Helper()
	Debian(t, "krb5-kdc", "krb5-admin-server")
	dir, port := t.TempDir(), FreePort(t)
	k := &KerberosServer{Config: filepath.Join(dir, "krb5.conf"), t: t, dir: dir}
	t.Setenv("KRB5_CONFIG", k.Config)
	writeFile(t, k.Config, fmt.Sprintf(`[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  udp_preference_limit = 1
[realms]
  %[1]s = {
    kdc = 127.0.0.1:%[2]s
  }
`, Realm, port))
	writeFile(t, filepath.Join(dir, "kdc.conf"), fmt.Sprintf(`[realms]
  %[1]s = {
    kdc_listen = 127.0.0.1:%[2]s
    kdc_tcp_listen = 127.0.0.1:%[2]s
    database_name = %[3]s/principals
    key_stash_file = %[3]s/stash
    default_principal_flags = +preauth
  }
`, Realm, port, dir))
	Run(t, k.command("kdb5_util", "create", "-s", "-P", "millrace-test-key"))
	Start(t, func() *exec.Cmd { return k.command("krb5kdc", "-n") }, Listening(port))
	return k
}

func (k *KerberosServer) command(program string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join("/usr/sbin", program), arguments...)
	cmd.Env = []string{"KRB5_CONFIG=" + k.Config, "KRB5_KDC_PROFILE=" + filepath.Join(k.dir, "kdc.conf")}
	return cmd
}

// Add makes a principal with a password, and returns the path of its keytab.
func (k *KerberosServer) Add(principal, password string) (keytab string) {
	k.t.Helper()
	keytab = filepath.Join(k.t.TempDir(), "keytab")
	Run(k.t, k.command("kadmin.local", "addprinc", "-pw", password, principal))
	Run(k.t, k.command("kadmin.local", "ktadd", "-norandkey", "-k", keytab, principal))
	return keytab
}
