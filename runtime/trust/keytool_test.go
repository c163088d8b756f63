//go:build integration

package trust

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/trust/trusttest"
	"millrace.dev/millrace/test/servers"
)

func TestIntegrationKeytoolListsTheStore(t *testing.T) {
	if _, err := exec.LookPath("keytool"); err != nil {
		servers.Debian(t, "default-jre-headless")
	}
	// An authority and its successor share a subject.
	both := trusttest.NewAuthority(t, "Société 🔐").CertificatePEM() + trusttest.NewAuthority(t, "Société 🔐").CertificatePEM()
	s := build(&Store{}, Inputs{Trusted: []Source{source("A", "ca.crt", both)}, SystemRoots: true})
	file := trusttest.File(t, string(s.Files[PKCS12File]))
	for _, password := range []string{"", "changeit"} {
		listing := servers.Run(t, exec.Command("keytool", "-J-Duser.language=en", "-list", "-keystore", file, "-storepass", password))
		if want := s.SystemRoots + 2; strings.Count(listing, "trustedCertEntry") != want || !strings.Contains(listing, fmt.Sprintf("contains %d entries", want)) {
			t.Errorf("keytool does not list %d trusted certificates:\n%.600s", want, listing)
		}
	}
}
