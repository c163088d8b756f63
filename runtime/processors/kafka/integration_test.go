//go:build integration

package kafka

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/kerberos"
	"millrace.dev/millrace/runtime/services/oauth"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/runtime/trust/trusttest"
	"millrace.dev/millrace/test/servers"
)

func TestIntegrationKafka(t *testing.T) {
	kdc := servers.KDC(t)
	server := servers.Kafka(t, kdc)
	t.Run("Logins", func(t *testing.T) { testLogins(t, server, kdc) })
	t.Run("Transactions", func(t *testing.T) { testTransactions(broker{t: t, address: server.Plain}) })
	t.Run("Limits", func(t *testing.T) { testLimits(broker{t: t, address: server.Plain}) })
	t.Run("Rebalance", func(t *testing.T) { testRebalance(broker{t: t, address: server.Plain}) })

	binary := filepath.Join(t.TempDir(), "millrace")
	servers.Run(t, exec.Command("go", "build", "-o", binary, "../../../cmd/millrace"))
	t.Run("UntilIdle", func(t *testing.T) { testUntilIdle(broker{t: t, address: server.Plain}, binary) })
	t.Run("Ledger", func(t *testing.T) { testLedger(t, server, binary) })
}

// create makes a topic of one partition.
func (b broker) create(topic string, configs ...kmsg.CreateTopicsRequestTopicConfig) {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: topic, NumPartitions: 1, ReplicationFactor: 1, Configs: configs}}
	client := b.client()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		response, err := request.RequestWith(b.t.Context(), client)
		if err == nil {
			err = kerr.ErrorForCode(response.Topics[0].ErrorCode)
		}
		if err == nil || errors.Is(err, kerr.TopicAlreadyExists) {
			return
		} else if time.Now().After(deadline) {
			b.t.Fatal(err)
		}
	}
}

func testLogins(t *testing.T, server *servers.KafkaServer, kdc *servers.KerberosServer) {
	keytab, identity := kdc.Add("etl", server.Password), server.Authority.Issue(t, "worker")
	trusting := func(id string, authority trusttest.Identity) componenttest.Option {
		return componenttest.Service(id, ssl.PEMEncodedSSLContextProvider, settings{
			"Private Key": identity.KeyPEM(t), "Certificate Chain": identity.CertificatePEM(), "Certificate Authorities": authority.CertificatePEM(),
		})
	}
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		encode := base64.RawURLEncoding.EncodeToString
		claims := fmt.Appendf(nil, `{"sub":"etl","exp":%d}`, time.Now().Add(time.Hour).Unix())
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"%s.%s.","token_type":"Bearer","expires_in":3600}`, encode([]byte(`{"alg":"none"}`)), encode(claims))
	}))
	t.Cleanup(issuer.Close)
	services := []componenttest.Option{
		componenttest.Service("tokens", oauth.Standard, settings{
			"Authorization Server URL": issuer.URL, "Grant Type": "client_credentials", "Client ID": "etl", "Client Secret": "secret",
		}),
		trusting("tls", server.Authority), trusting("stranger", trusttest.NewAuthority(t, "Other")),
		componenttest.Service("password", kerberos.PasswordUserService, settings{"Kerberos Principal": "etl", "Kerberos Password": server.Password}),
		componenttest.Service("wrong", kerberos.PasswordUserService, settings{"Kerberos Principal": "etl", "Kerberos Password": "guess"}),
		componenttest.Service("keytab", kerberos.KeytabUserService, settings{"Kerberos Principal": "etl@" + servers.Realm, "Kerberos Keytab": keytab}),
		componenttest.Service("credentials", kerberos.KeytabCredentialsService, settings{"Kerberos Principal": "etl", "Kerberos Keytab": keytab}),
	}
	tls := settings{"bootstrap.servers": server.TLS, "security.protocol": "SSL", "SSL Context Service": "tls"}
	sasl := with(tls, settings{"bootstrap.servers": server.SASL, "security.protocol": "SASL_SSL", "sasl.username": server.User, "sasl.password": server.Password})
	gssapi := settings{"bootstrap.servers": server.Kerberos, "security.protocol": "SASL_PLAINTEXT"}

	for name, login := range map[string]settings{
		"certificate": tls,
		"plain":       with(sasl, settings{"sasl.mechanism": "PLAIN"}),
		"scram256":    with(sasl, settings{"sasl.mechanism": "SCRAM-SHA-256"}),
		"scram512":    with(sasl, settings{"sasl.mechanism": "SCRAM-SHA-512"}),
		"token":       with(sasl, settings{"sasl.mechanism": "OAUTHBEARER", "OAuth2 Access Token Provider Service": "tokens", "sasl_extension_pool": "p1"}),
		"password":    with(gssapi, settings{"kerberos-user-service": "password"}),
		"keytab":      with(gssapi, settings{"kerberos-user-service": "keytab"}),
		"credentials": with(gssapi, settings{"kerberos-credentials-service": "credentials"}),
		"inline":      with(gssapi, settings{"sasl.kerberos.principal": "etl", "sasl.kerberos.keytab": keytab}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := broker{t, server.Plain, services}
			b.create(name)
			publish := b.harness(Publish26, settings{"topic": name}, login)
			if len(publish.Run(file{Content: name})["success"]) != 1 {
				t.Fatal(publish.Log())
			}
			equal(t, await(t, b.harness(Consume, with(fromStart, settings{"Topics": name, "Group ID": name}), login), 1), []string{name})
		})
	}
	for cause, login := range map[string]settings{
		"unknown authority":          with(tls, settings{"SSL Context Service": "stranger"}),
		"SASL_AUTHENTICATION_FAILED": with(sasl, settings{"sasl.mechanism": "SCRAM-SHA-256", "sasl.password": "guess"}),
		"Kerberos as etl":            with(gssapi, settings{"kerberos-user-service": "wrong"}),
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			b := broker{t, server.Plain, services}
			publish := b.harness(Publish, toOne, login)
			equal(t, []int{len(publish.Run(file{Content: "x"})), publish.Pending()}, []int{0, 1})
			expectLog(t, publish, cause)
			consume := b.harness(Consume, fromStart, login, settings{"Client Timeout": "1 sec"})
			for deadline := time.Now().Add(time.Minute); !strings.Contains(consume.Log(), cause) && time.Now().Before(deadline); {
				consume.Run()
			}
			expectLog(t, consume, cause)
		})
	}
}

func testTransactions(b broker) {
	// The topic does not exist yet.
	got := b.harness(Publish, settings{
		"Topic Name": "atomic", "Message Demarcator": ",", "max.request.size": "1 KB", "compression.type": "zstd",
		"partitioner.class": byExpression, "partition": "same",
	}).Run(file{Content: "a,b"}, file{Content: "half," + strings.Repeat("x", 2000)}, file{Content: "c"})
	equal(b.t, []int{len(got["success"]), len(got["failure"])}, []int{2, 1})

	read := func(isolation string) []string {
		return b.harness(Consume, with(fromStart, settings{"Topics": "atomic", "Group ID": isolation}), settings{"isolation.level": isolation}).Run().Contents("success")
	}
	equal(b.t, read("read_committed"), []string{"a", "b", "c"})
	equal(b.t, read("read_committed"), []string(nil))
	equal(b.t, read("read_uncommitted"), []string{"a", "b", "half", "c", "a", "b", "c"})
}

// testLimits sends more at once than the topic takes in one batch.
func testLimits(b broker) {
	b.create("small", kmsg.CreateTopicsRequestTopicConfig{Name: "max.message.bytes", Value: new("50000")})
	fits := file{Content: strings.Repeat("x", 30_000)}
	h := b.harness(Publish, settings{"Topic Name": "small", "max.request.size": "10 MB"})
	got := h.Run(fits, fits, file{Content: strings.Repeat("x", 60_000)}, fits)
	equal(b.t, []int{len(got["success"]), len(got["failure"])}, []int{3, 1})
	expectLog(b.t, h, "MESSAGE_TOO_LARGE")
	equal(b.t, len(b.read("small", 3)), 3)
}

func testUntilIdle(b broker, binary string) {
	data, out := b.t.TempDir(), b.t.TempDir()
	for _, want := range []int{2, 4} {
		b.send("backlog", texts("a", "b")...)
		servers.Run(b.t, exec.Command(binary, "run", "testdata/backlog.yaml", "--until-idle", "--data-dir", data,
			"--param", "Brokers="+b.address, "--param", "Directory="+out))
		written, err := os.ReadDir(out)
		equal(b.t, []any{len(written), err}, []any{want, nil})
	}
}
