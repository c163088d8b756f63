package servers

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/trust/trusttest"
)

// A KafkaServer is one Apache Kafka broker, which is its own KRaft controller.
type KafkaServer struct {
	*Process
	// The addresses of its listeners. TLS needs a client certificate. SASL is
	// over TLS, and takes PLAIN, SCRAM and unsigned OAUTHBEARER tokens. Kerberos takes
	// GSSAPI in plain text.
	Plain, TLS, SASL, Kerberos string
	// Authority issued the broker's certificate, and is trusted for clients'.
	Authority      trusttest.Identity
	User, Password string
}

// Kafka starts a broker in kdc's realm. It creates topics on demand, with four partitions.
func Kafka(t testing.TB, kdc *KerberosServer) *KafkaServer {
	t.Helper()
	jars := maven(t, "kafka", true, "org.apache.kafka:kafka_2.13:4.1.1")
	address := func() string { return "127.0.0.1:" + FreePort(t) }
	k := &KafkaServer{
		Plain: address(), TLS: address(), SASL: address(), Kerberos: address(),
		Authority: trusttest.NewAuthority(t, "Kafka"), User: "millrace", Password: "millrace-test-key",
	}
	dir, controller, identity := t.TempDir(), address(), k.Authority.Issue(t, "broker")
	listeners := fmt.Sprintf("PLAIN://%s,TLS://%s,SASL://%s,KERBEROS://%s", k.Plain, k.TLS, k.SASL, k.Kerberos)
	const modules = "org.apache.kafka.common.security."
	config := filepath.Join(dir, "server.properties")
	writeFile(t, config, strings.Join([]string{
		"process.roles=broker,controller", "node.id=1", "log.dirs=" + filepath.Join(dir, "data"),
		"controller.quorum.voters=1@" + controller, "controller.listener.names=CONTROLLER", "inter.broker.listener.name=PLAIN",
		"listeners=" + listeners + ",CONTROLLER://" + controller, "advertised.listeners=" + listeners,
		"listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAIN:PLAINTEXT,TLS:SSL,SASL:SASL_SSL,KERBEROS:SASL_PLAINTEXT",

		"num.partitions=4", "num.network.threads=1", "num.io.threads=2", "log.cleaner.dedupe.buffer.size=2097152",
		"offsets.topic.replication.factor=1", "offsets.topic.num.partitions=1",
		"transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1", "transaction.state.log.num.partitions=1",
		"group.initial.rebalance.delay.ms=0", "group.min.session.timeout.ms=1000",
		// A killed broker may come back only once its old session has run out.
		"broker.session.timeout.ms=4000", "broker.heartbeat.interval.ms=200",

		"ssl.keystore.type=PEM", "ssl.keystore.location=" + trusttest.File(t, identity.KeyPEM(t)+identity.CertificatePEM()),
		"ssl.truststore.type=PEM", "ssl.truststore.location=" + trusttest.File(t, k.Authority.CertificatePEM()),
		"listener.name.tls.ssl.client.auth=required",

		"listener.name.sasl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
		"listener.name.sasl.oauthbearer.sasl.jaas.config=" + modules + `oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
		fmt.Sprintf(`listener.name.sasl.plain.sasl.jaas.config=%splain.PlainLoginModule required user_%s=%q;`, modules, k.User, k.Password),
		"listener.name.sasl.scram-sha-256.sasl.jaas.config=" + modules + "scram.ScramLoginModule required;",
		"listener.name.sasl.scram-sha-512.sasl.jaas.config=" + modules + "scram.ScramLoginModule required;",

		"listener.name.kerberos.sasl.enabled.mechanisms=GSSAPI", "sasl.kerberos.service.name=kafka",
		fmt.Sprintf(`listener.name.kerberos.gssapi.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required `+
			`useKeyTab=true storeKey=true keyTab=%q principal="kafka/127.0.0.1@%s";`, kdc.Add("kafka/127.0.0.1", k.Password), Realm),
	}, "\n"))

	realms := "-Djava.security.krb5.conf=" + kdc.Config
	user := fmt.Sprintf("=[name=%s,password=%s]", k.User, k.Password)
	Run(t, java(jars, dir, realms, "kafka.tools.StorageTool", "format", "--cluster-id", "bWlsbHJhY2UtdGVzdC1pZA", "--config", config,
		"--add-scram", "SCRAM-SHA-256"+user, "--add-scram", "SCRAM-SHA-512"+user))
	k.Process = Start(t, func() *exec.Cmd { return java(jars, dir, realms, "kafka.Kafka", config) }, Listening(strings.TrimPrefix(k.Plain, "127.0.0.1:")))
	return k
}
