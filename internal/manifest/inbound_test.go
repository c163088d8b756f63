package manifest_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

func TestEachWayOfAskingBindsToTheInboundService(t *testing.T) {
	server := trusttest.NewAuthority(t, "ours").Issue(t, "server")
	secret := fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: server}, stringData: {tls.crt: %q, tls.key: %q}}\n",
		server.CertificatePEM(), server.KeyPEM(t))
	for name, text := range map[string]string{
		"external":    external(flow.InboundSSLDisplayName),
		"placeholder": strings.Replace(inline("/gone.jks", ""), flow.DefaultSSLDisplayName, flow.InboundSSLDisplayName, 1),
	} {
		text = strings.Replace(text, "  processors:", "  inbound: {tls: {secretName: server}}\n  processors:", 1) + secret
		for _, cluster := range []bool{false, true} {
			c := compileIn(t, text, manifest.Options{Cluster: cluster})
			expect(t, c.Problems)
			s := c.Plan.Services
			if len(s) != 1 || s[0].Shared != flow.InboundSSL || c.Plan.Nodes[0].Properties["TLS"].Text != s[0].ID {
				t.Fatalf("%s: the services are %+v", name, s)
			}
			// A cluster mounts the Secret itself.
			chain := c.Files[path.Base(s[0].Properties["Certificate Chain Location"].Text)]
			if (string(chain) == server.CertificatePEM()) == cluster {
				t.Errorf("%s: with Cluster %v, the flow's files have the chain %q", name, cluster, chain)
			}
		}
	}
}

func TestAMisspeltFieldOfAPodIsFoundWithoutACluster(t *testing.T) {
	problems := load(minimal + "  podTemplate: {spec: {nodeSelecter: {a: b}}}").Problems
	if len(problems) != 1 || !strings.Contains(problems[0].Message, `"nodeSelector"`) {
		t.Errorf("the problems are %v", problems)
	}
}
