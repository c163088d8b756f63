package servers

import (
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
	jars := maven(t, "opensearch", true,
		"org.opensearch:opensearch:2.19.6", "org.opensearch.plugin:transport-netty4-client:2.19.6", "org.apache.logging.log4j:log4j-core:2.25.4")
	dir, port := t.TempDir(), FreePort(t)
	main, url := filepath.Join(dir, "Main.java"), "http://127.0.0.1:"+port
	writeFile(t, main, openSearchMain)
	return url, Start(t, func() *exec.Cmd { return java(jars, dir, main, port, dir) }, healthy(url+"/_cluster/health?wait_for_status=yellow&timeout=1s"))
}
