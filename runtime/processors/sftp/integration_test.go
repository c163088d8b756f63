//go:build integration

package sftp

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/test/servers"
)

type settings = map[string]string

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%.2000s", diff)
	}
}

func named(name, content string) componenttest.File {
	return componenttest.File{Attributes: settings{"filename": name}, Content: content}
}

// routed returns "relationship filename" for each output, sorted.
func routed(out componenttest.Outputs) []string {
	all := []string{}
	for relationship, files := range out {
		for _, f := range files {
			all = append(all, relationship+" "+f.Attributes["filename"])
		}
	}
	slices.Sort(all)
	return all
}

func entries(t *testing.T, dir string) []string {
	t.Helper()
	found, err := os.ReadDir(dir)
	equal(t, err, nil)
	names := []string{}
	for _, entry := range found {
		names = append(names, entry.Name())
	}
	return names
}

func TestIntegrationSFTP(t *testing.T) {
	server := servers.OpenSSH(t)
	start := func(t *testing.T, d *component.Definition, own settings, options ...componenttest.Option) *componenttest.Harness {
		all := settings{
			"Hostname": "127.0.0.1", "Port": server.Port, "Username": server.User, "Private Key Path": server.Key,
			"Private Key Passphrase": server.Passphrase, "Strict Host Key Checking": "true", "Host Key File": server.KnownHosts,
		}
		maps.Copy(all, own)
		return componenttest.New(t, d, all, options...)
	}

	t.Run("put, list, fetch and get", func(t *testing.T) {
		dir, large := t.TempDir(), strings.Repeat("0123456789abcdef", 1<<18)
		put := start(t, Put, settings{"Remote Path": dir + "/in", "Create Directory": "true", "Permissions": "640", "Last Modified Time": "2020-01-02T03:04:05+0000"})
		equal(t, routed(put.Run(named("a", "old"), named("a", "A"), named("sub/large", large), named("empty", ""), named("../out", "x"), named("sub", "x"))),
			[]string{"failure ../out", "failure sub", "reject empty", "success a", "success a", "success sub/large"})
		equal(t, os.Symlink(dir+"/in", dir+"/in/sub/loop"), nil)

		list := start(t, List, settings{"Remote Path": dir + "/in", "Search Recursively": "true", "follow-symlink": "true"})
		listed := list.Run()
		equal(t, routed(listed), []string{"success a", "success large"})
		equal(t, listed["success"][0].Attributes["file.permissions"], "rw-r-----")
		list.Restart()
		put.Run(named("same time", "S"))
		equal(t, routed(list.Run()), []string{"success same time"})

		fetch := start(t, Fetch, settings{"Remote File": "${path}/${filename}", "Completion Strategy": "Move File", "Move Destination Directory": dir + "/done", "Create Directory": "true"})
		equal(t, slices.Equal(fetch.Run(listed["success"]...).Contents("success"), []string{"A", large}), true)
		equal(t, entries(t, dir+"/done"), []string{"a", "large"})
		equal(t, routed(fetch.Run(listed["success"][0], named("../x", ""))), []string{"not.found a", "permission.denied ../x"})

		equal(t, start(t, Get, settings{"Remote Path": dir + "/in"}).Run().Contents("success"), []string{"S"})
		equal(t, entries(t, dir+"/in"), []string{"sub"})
	})

	t.Run("conflicts", func(t *testing.T) {
		for conflict, want := range map[string][]string{
			"REPLACE": {"success a", "new", "a"}, "IGNORE": {"success a", "old", "a"}, "RENAME": {"success a", "old", "1.a", "a"},
			"REJECT": {"reject a", "old", "a"}, "FAIL": {"failure a", "old", "a"},
		} {
			dir := t.TempDir()
			equal(t, os.WriteFile(dir+"/a", []byte("old"), 0o600), nil)
			got := routed(start(t, Put, settings{"Remote Path": dir, "Conflict Resolution": conflict}).Run(named("a", "new")))
			content, _ := os.ReadFile(dir + "/a")
			equal(t, slices.Concat(got, []string{string(content)}, entries(t, dir)), want)
		}
	})

	t.Run("host keys", func(t *testing.T) {
		dir := t.TempDir()
		other, err := os.ReadFile(server.Key + ".pub")
		equal(t, err, nil)
		for known, want := range map[string]string{"": "key is unknown", "[127.0.0.1]:" + server.Port + " " + string(other): "key mismatch"} {
			equal(t, os.WriteFile(dir+"/known", []byte(known), 0o600), nil)
			put := start(t, Put, settings{"Remote Path": dir, "Host Key File": dir + "/known"})
			equal(t, routed(put.Run(named("a", "A"))), []string{})
			equal(t, put.Pending() == 1 && strings.Contains(put.Log(), want), true)
		}
		lax := start(t, Put, settings{"Remote Path": dir, "Host Key File": dir + "/known", "Strict Host Key Checking": "false"})
		equal(t, routed(lax.Run(named("a", "A"))), []string{"success a"})
	})

	t.Run("a key that changes", func(t *testing.T) {
		server, dir := servers.OpenSSH(t), t.TempDir()
		lax := settings{"Remote Path": dir, "Port": server.Port, "Private Key Path": server.Key, "Strict Host Key Checking": "false"}
		put, list := start(t, Put, lax), start(t, List, lax)
		equal(t, routed(put.Run(named("a", "A"))), []string{"success a"})
		equal(t, routed(list.Run()), []string{"success a"})

		keys := filepath.Dir(server.Key)
		for _, kind := range []string{"ecdsa", "ed25519"} {
			equal(t, os.Rename(keys+"/"+kind, keys+"/"+kind+".old"), nil)
			servers.Run(t, exec.Command("ssh-keygen", "-q", "-t", kind, "-N", "", "-f", keys+"/"+kind))
		}
		server.Restart()
		put.Restart()
		list.Restart()
		equal(t, routed(put.Run(named("b", "B"))), []string{})
		equal(t, put.Pending(), 1)
		list.Run()
		for _, h := range []*componenttest.Harness{put, list} {
			equal(t, strings.Contains(h.Log(), "millrace state clear") && strings.Contains(h.Log(), "identity.127.0.0.1:"+server.Port), true)
		}

		for _, kind := range []string{"ecdsa", "ed25519"} {
			equal(t, os.Rename(keys+"/"+kind+".old", keys+"/"+kind), nil)
			equal(t, os.Remove(keys+"/"+kind+".pub"), nil)
		}
		server.Restart()
		equal(t, routed(put.Run(named("c", "C"))), []string{"success c"})
	})

	t.Run("a server that is down", func(t *testing.T) {
		dir := t.TempDir()
		put := start(t, Put, settings{"Remote Path": dir})
		fetch := start(t, Fetch, settings{"Remote File": dir + "/a"}, componenttest.Terminate("comms.failure"))
		server.Kill()
		equal(t, routed(put.Run(named("a", "A"))), []string{})
		equal(t, routed(fetch.Run(named("a", ""))), []string{})
		equal(t, [2]int{put.Pending(), fetch.Pending()}, [2]int{1, 1})
		equal(t, routed(start(t, Fetch, settings{"Remote File": dir + "/a"}).Run(named("a", ""))), []string{"comms.failure a"})
		server.Restart()
		equal(t, routed(put.Run(named("b", "B"))), []string{"success b"})
	})
}
