package servers

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// hdfsMain runs a name node and a data node in one JVM, and makes a file once they serve.
const hdfsMain = `
import java.nio.file.*;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;

public class Main {
  public static void main(String[] args) throws Exception {
    var conf = new HdfsConfiguration();
    conf.set("fs.defaultFS", "hdfs://" + args[0]);
    conf.set("hadoop.tmp.dir", args[1]);
    conf.set("dfs.replication", "1");
    conf.set("dfs.permissions.enabled", "false");
    conf.set("dfs.datanode.hostname", "127.0.0.1");
    conf.set("dfs.namenode.safemode.extension", "0");
    for (var key : new String[] {"namenode.http-address", "datanode.address", "datanode.http.address", "datanode.ipc.address"}) {
      conf.set("dfs." + key, "127.0.0.1:0");
    }
    for (var i = 2; i < args.length; i += 2) {
      conf.set(args[i], args[i + 1]);
    }
    org.apache.hadoop.security.UserGroupInformation.setConfiguration(conf);
    if (!Files.exists(Path.of(args[1], "dfs"))) {
      NameNode.format(conf);
    }
    org.apache.hadoop.metrics2.lib.DefaultMetricsSystem.setMiniClusterMode(true);
    var names = NameNode.createNameNode(new String[0], conf);
    var data = DataNode.createDataNode(new String[0], conf);
    while (!data.isDatanodeFullyStarted() || names.isInSafeMode()) {
      Thread.sleep(20);
    }
    Files.createFile(Path.of(args[1], "ready"));
    names.join();
  }
}
`

// HDFS starts a cluster of one node, and returns its address. Its further settings
// are given as a name and then a value.
func HDFS(t testing.TB, settings ...string) (string, *Process) {
	t.Helper()
	jars := maven(t, "hdfs", false,
		"org.apache.hadoop:hadoop-client-api:3.4.1", "org.apache.hadoop:hadoop-client-runtime:3.4.1", "org.apache.hadoop:hadoop-client-minicluster:3.4.1",
		"org.slf4j:slf4j-api:1.7.36", "commons-logging:commons-logging:1.2", "ch.qos.reload4j:reload4j:1.2.25")
	dir, address := t.TempDir(), "127.0.0.1:"+FreePort(t)
	main := filepath.Join(dir, "Main.java")
	writeFile(t, main, hdfsMain)
	return address, Start(t, func() *exec.Cmd {
		return java(jars, dir, append([]string{
			"--add-opens=java.base/java.lang=ALL-UNNAMED", "-Djava.security.krb5.conf=" + cmp.Or(os.Getenv("KRB5_CONFIG"), os.DevNull), main, address, dir,
		}, settings...)...)
	}, func() error { return os.Remove(filepath.Join(dir, "ready")) })
}
