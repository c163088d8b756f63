package servers

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// ClickHouse starts Debian's ClickHouse, with only its HTTP interface.
func ClickHouse(t testing.TB) *Database {
	t.Helper()
	Debian(t, "clickhouse-server", "curl")
	dir, port := t.TempDir(), FreePort(t)
	d := &Database{URL: "jdbc:clickhouse://127.0.0.1:" + port + "/default", Port: port, User: "default", Password: "millrace-test-key"}
	d.client = func(statement string) *exec.Cmd {
		return exec.Command("curl", "-sS", "--fail-with-body", "--noproxy", "*", "-u", d.User+":"+d.Password,
			"--data-binary", statement, "http://127.0.0.1:"+port+"/?default_format=TabSeparatedRaw")
	}
	config := filepath.Join(dir, "config.xml")
	writeFile(t, config, `<yandex>
<logger><console>1</console><level>warning</level></logger>
<listen_host>127.0.0.1</listen_host><http_port>`+port+`</http_port>
<path>`+dir+`/</path><timezone>UTC</timezone><mark_cache_size>5368709120</mark_cache_size>
<profiles><default/></profiles><quotas><default/></quotas>
<users><default><password>`+d.Password+`</password><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default></users>
</yandex>`)
	d.Process = Start(t, func() *exec.Cmd { return exec.Command("/usr/sbin/clickhouse-server", "--config-file", config) }, d.ready)
	return d
}
