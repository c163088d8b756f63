//go:build integration

package hadoop

import (
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/services/kerberos"
	"millrace.dev/millrace/test/servers"
)

func TestIntegrationKerberos(t *testing.T) {
	kdc := servers.KDC(t)
	const server = "hdfs/127.0.0.1@" + servers.Realm
	serverKeys, userKeys := kdc.Add(server, "millrace-test-key"), kdc.Add("etl", "secret")
	shared := settings{
		"hadoop.security.authentication": "kerberos", "dfs.namenode.kerberos.principal": server, "dfs.data.transfer.protection": "privacy",
	}
	own := []string{
		"dfs.namenode.keytab.file", serverKeys, "dfs.datanode.keytab.file", serverKeys, "dfs.datanode.kerberos.principal", server,
		"dfs.web.authentication.kerberos.principal", server, "dfs.block.access.token.enable", "true", "ignore.secure.ports.for.testing", "true",
	}
	for name, value := range shared {
		own = append(own, name, value)
	}
	address, _ := servers.HDFS(t, own...)
	shared["fs.defaultFS"] = "hdfs://" + address
	s := newSite(t, shared)

	user := componenttest.Service("etl", kerberos.KeytabUserService, settings{"Kerberos Principal": "etl", "Kerberos Keytab": userKeys})
	put := s.start(t, PutCDPObjectStore, settings{"Directory": "/in", userService: "etl"}, user)
	if counts(put.Run(named("a", "text"))) != [2]int{1, 0} {
		t.Fatal(put.Log())
	}
	fetch := s.start(t, FetchHDFS, settings{"HDFS Filename": "/in/a", principal: "etl", password: "secret"})
	equal(t, fetch.Run(named("a", "")).Contents("success"), []string{"text"})

	nobody := s.start(t, PutHDFS, settings{"Directory": "/in"})
	equal(t, counts(nobody.Run(named("b", "text"))), [2]int{})
	if nobody.Pending() != 1 || !strings.Contains(nobody.Log(), "set Kerberos User Service") {
		t.Error(nobody.Log())
	}
}
