package servers

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

// installed returns a directory of the user's cache in which these commands have been run, once.
func installed(t testing.TB, name string, commands ...[]string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(cache, "millrace", "servers", fmt.Sprintf("%s-%.4x", name, sha256.Sum256(fmt.Append(nil, commands))))
	lock, done := flock.New(dir+".lock"), filepath.Join(dir, ".installed")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if _, err := os.Stat(done); err == nil {
		return dir
	}
	for _, command := range commands {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir = dir
		Run(t, cmd)
	}
	if err := os.WriteFile(done, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Conda returns the directory of programs from conda-forge, each given as NAME=VERSION.
func Conda(t testing.TB, packages ...string) string {
	t.Helper()
	return hack(t, "conda", packages...)
}

// Debian installs packages if they are missing, without starting their services.
func Debian(t testing.TB, packages ...string) {
	t.Helper()
	hack(t, "apt", packages...)
}

func hack(t testing.TB, script string, arguments ...string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	return Run(t, exec.Command(filepath.Join(here, "..", "..", "..", "hack", script), arguments...))
}

// maven returns a directory of jars from Maven Central, each given as
// GROUP:ARTIFACT:VERSION and followed by what it depends on if transitive.
func maven(t testing.TB, name string, transitive bool, artifacts ...string) string {
	t.Helper()
	element, goal, frame := "dependency", "copy-dependencies", "<dependencies>%s</dependencies>"
	if !transitive {
		element, goal = "artifactItem", "copy"
		frame = `<build><plugins><plugin><artifactId>maven-dependency-plugin</artifactId>
<configuration><artifactItems>%s</artifactItems></configuration></plugin></plugins></build>`
	}
	var items string
	for _, artifact := range artifacts {
		parts := strings.Split(artifact, ":")
		items += fmt.Sprintf("<%s><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></%[1]s>", element, parts[0], parts[1], parts[2])
	}
	pom := "<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>" + name + "</artifactId><version>1</version>\n" +
		fmt.Sprintf(frame, items) + "</project>"
	return installed(t, name, []string{"sh", "-c", `printf %s "$0" >pom.xml && mvn --quiet --batch-mode dependency:` + goal + ` -DoutputDirectory=.`, pom})
}

// java returns a small JVM that starts quickly, with its temporary files in dir.
func java(jars, dir string, arguments ...string) *exec.Cmd {
	return exec.Command("java", append([]string{
		"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + dir, "-cp", filepath.Join(jars, "*"),
	}, arguments...)...)
}
