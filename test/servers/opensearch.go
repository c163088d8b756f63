package servers

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// openSearchMain runs one node, whose only module is the HTTP transport.
const openSearchMain = `
import java.util.*;
import org.opensearch.common.settings.Settings;
import org.opensearch.node.*;
import org.opensearch.transport.Netty4Plugin;

public class Main {
  public static void main(String[] args) throws Exception {
    var settings = Settings.builder().put("path.home", args[1]).put("http.port", args[0])
      .put("network.host", "127.0.0.1").put("transport.port", "0").put("discovery.type", "single-node")
      .put("cluster.routing.allocation.disk.threshold_enabled", false).build();
    var environment = InternalSettingsPreparer.prepareEnvironment(settings, Map.of(), null, () -> "test");
    new Node(environment, List.of(Netty4Plugin.class), true) {}.start();
    Thread.currentThread().join();
  }
}
`

// OpenSearch starts a cluster of one node, and returns its URL.
func OpenSearch(t testing.TB) (string, *Process) {
	t.Helper()
	var items string
	for _, artifact := range [][]any{
		{"org.opensearch", "opensearch", "2.19.6"},
		{"org.opensearch.plugin", "transport-netty4-client", "2.19.6"},
		{"org.apache.logging.log4j", "log4j-core", "2.25.4"},
	} {
		items += fmt.Sprintf("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>", artifact...)
	}
	pom := `<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>opensearch</artifactId><version>1</version>
		<dependencies>` + items + `</dependencies></project>`
	fetch := []string{"sh", "-c", `printf %s "$0" >pom.xml && mvn --quiet --batch-mode dependency:copy-dependencies -DoutputDirectory=.`, pom}
	jars, dir, port := installed(t, "opensearch", fetch), t.TempDir(), FreePort(t)
	main, url := filepath.Join(dir, "Main.java"), "http://127.0.0.1:"+port
	if err := os.WriteFile(main, []byte(openSearchMain), 0o600); err != nil {
		t.Fatal(err)
	}
	return url, Start(t, func() *exec.Cmd {
		return exec.Command("java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.io.tmpdir="+dir,
			"-cp", filepath.Join(jars, "*"), main, port, dir)
	}, func() error {
		response, err := http.Get(url + "/_cluster/health?wait_for_status=yellow&timeout=1s")
		if err != nil {
			return err
		}
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			return fmt.Errorf("its health is %s", response.Status)
		}
		return nil
	})
}
