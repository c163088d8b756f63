package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// publishedNiFi is the version that is fetched when NIFI_HOME names none.
const publishedNiFi = "2.11.0"

// An installation is a NiFi 2 directory, which is only ever read.
type installation struct {
	home string
	// name has the version, and says if there is no web server.
	name string
}

// findNiFi returns the installation in NIFI_HOME, or else the published one.
func findNiFi() (*installation, error) {
	home, err := filepath.Abs(os.Getenv("NIFI_HOME"))
	if os.Getenv("NIFI_HOME") == "" {
		home, err = fetchNiFi()
	}
	if err != nil {
		return nil, err
	}
	runtimes, _ := filepath.Glob(filepath.Join(home, "lib", "nifi-runtime-2.*.jar")) // the pattern is well formed
	if len(runtimes) != 1 {
		return nil, fmt.Errorf("%s is no installation of NiFi 2: it needs one lib/nifi-runtime-2.*.jar", home)
	}
	version := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(runtimes[0]), "nifi-runtime-"), ".jar")
	n := &installation{home, "NiFi " + version}
	if _, err := os.Stat(filepath.Join(home, "lib", "nifi-server-nar-"+version+".nar")); err != nil {
		n.name += " headless"
	}
	return n, nil
}

func fetchNiFi() (home string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	home = filepath.Join(cache, "millrace", "nifi-"+publishedNiFi)
	if _, err := os.Stat(home); err == nil {
		return home, nil
	}
	// Only a whole installation takes the final name.
	partial := home + ".partial"
	if err := os.MkdirAll(partial, 0o755); err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	fmt.Fprintln(os.Stderr, "fetching NiFi", publishedNiFi)
	maven := exec.Command("mvn", "--batch-mode", "--quiet", "dependency:unpack", "-DoutputDirectory="+partial,
		"-Dartifact=org.apache.nifi:nifi-assembly:"+publishedNiFi+":zip:bin")
	maven.Dir = partial
	if output, err := maven.CombinedOutput(); err != nil {
		reason, _, _ := bytes.Cut(output, []byte("[Help"))
		return "", fmt.Errorf("fetch NiFi %s with Maven: %w\n%s\nSet NIFI_HOME to an installation of NiFi 2, or leave NiFi out with -nifi=false",
			publishedNiFi, err, reason)
	}
	return home, os.Rename(filepath.Join(partial, filepath.Base(home)), home)
}

// withNiFi returns Millrace and NiFi on one file: a flow with NiFi's tuning laid over it.
// It returns neither if NiFi is left out.
func (b *bench) withNiFi(flow, jvmOptions string, millraceArguments ...string) ([]contender, error) {
	if b.nifi == nil {
		return nil, nil
	}
	if err := b.configureNiFi(flow); err != nil {
		return nil, fmt.Errorf("configure NiFi: %w", err)
	}
	// NiFi rewrites its configuration, so each start has a copy. Exec leaves the JVM as the process that is measured.
	const script = `mkdir "$DATA" && cd "$DATA" && cp -R "$0" conf &&
		exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" $2 -cp "conf:$1/lib/*" -Dnifi.properties.file.path=conf/nifi.properties org.apache.nifi.NiFi`
	return []contender{
		b.millraceOnFile("Millrace, NiFi's file", b.path("conf", "flow.json.gz"), millraceArguments...),
		{name: b.nifi.name, command: []string{"sh", "-c", script, b.path("conf"), b.nifi.home, jvmOptions}, env: []string{"DATA=" + b.path("data")}, jvm: true},
	}, nil
}

const (
	// busyJVM gives throughput, and idleJVM is the heap that NiFi comes with.
	busyJVM = "-Xms4g -Xmx4g -XX:+UseParallelGC"
	idleJVM = "-Xms1g -Xmx1g"
)

// configureNiFi writes the conf directory that each start copies.
func (b *bench) configureNiFi(flow string) error {
	spec, err := readFlow(filepath.Join(b.root, "flows", flow+".yaml"), filepath.Join(b.root, "nifi", flow+".yaml"))
	if err != nil {
		return err
	}
	text, err := spec.forNiFi()
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(text) // a buffer takes everything
	_ = w.Close()

	properties, err := layerProperties(filepath.Join(b.nifi.home, "conf", "nifi.properties"), filepath.Join(b.root, "nifi", "nifi.properties"))
	if err != nil {
		return err
	}
	properties["nifi.nar.library.directory"] = filepath.Join(b.nifi.home, "lib")
	var lines bytes.Buffer
	for key, value := range properties {
		fmt.Fprintf(&lines, "%s=%s\n", key, value)
	}
	logging, err := os.ReadFile(filepath.Join(b.root, "nifi", "logback.xml"))
	return errors.Join(err,
		os.CopyFS(b.path("conf"), os.DirFS(filepath.Join(b.nifi.home, "conf"))),
		os.WriteFile(b.path("conf", "flow.json.gz"), packed.Bytes(), 0o644),
		os.WriteFile(b.path("conf", "nifi.properties"), lines.Bytes(), 0o644),
		os.WriteFile(b.path("conf", "logback.xml"), logging, 0o644))
}

// layerProperties gives each key its last value, since NiFi refuses a key that comes twice.
func layerProperties(paths ...string) (map[string]string, error) {
	properties := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(text)) {
			if key, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok && !strings.HasPrefix(key, "#") {
				properties[key] = value
			}
		}
	}
	return properties, nil
}
