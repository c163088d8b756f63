package manifest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/runtime/trust"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

var platformRegistry = component.NewRegistry(ssl.StandardSSLContextService, ssl.PEMEncodedSSLContextProvider, &component.Definition{
	Type: "test.ListCDPObjectStore", Input: component.InputForbidden,
	Properties: []component.Property{
		{Name: "TLS", Service: component.Interface[ssl.Provider]()}, {Name: "Files"}, {Name: "cdp.configuration.resources"},
	},
})

// export is a flow of one processor, with more members of its group and of its file.
func export(properties, group, file string) string {
	return head + fmt.Sprintf(`
  source: {configMapKeyRef: {name: flow, key: flow.json}}
  processors: {List: {}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: flow}, data: {flow.json: %q}}
`, `{"flowContents": {"identifier": "top", "name": "Top", "parameterContextName": "Main", "processors": [
  {"identifier": "list", "name": "List", "type": "test.ListCDPObjectStore", "properties": {`+properties+`}}]`+group+`}`+file+`}`)
}

func external(name string) string {
	return export(`"TLS": "7"`, "", `, "externalControllerServices": {"7": {"identifier": "7", "name": "`+name+`"}}`)
}

func inline(keystore, truststore string) string {
	return export(`"TLS": "7"`, fmt.Sprintf(`, "controllerServices": [{"identifier": "7", "name": "Default NiFi SSL Context Service",
  "type": "org.apache.nifi.ssl.StandardRestrictedSSLContextService",
  "properties": {"Keystore Filename": %q, "Truststore Filename": %q, "Keystore Password": "#{Gone}"}}]`, keystore, truststore), "")
}

func labelled(kind, name, label, data string) string {
	field := map[string]string{"Secret": "stringData", "ConfigMap": "data"}[kind]
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %s, labels: {millrace.dev/%s}}, %s: {%s}}\n", kind, name, label, field, data)
}

func compileIn(t *testing.T, text string, options manifest.Options) *manifest.Compiled {
	t.Helper()
	set := mustLoad(t, text)
	set.Environment.NoSystemRoots, options.FilesDir = true, "/f"
	return resolve(t, set.Flows()[0], options).Compile(platformRegistry)
}

func TestEachWayOfAskingBindsToTheDefaultService(t *testing.T) {
	ca := trusttest.NewAuthority(t, "ours").CertificatePEM()
	secrets := labelled("Secret", "ca", `trust: "true"`, fmt.Sprintf("ca.crt: %q", ca)) + labelled("Secret", "other", `trust: "false"`, "ca.crt: junk")
	const own = "---\n{apiVersion: millrace.dev/v1alpha1, kind: ControllerService, metadata: {name: mine}, " +
		"spec: {displayName: Default SSL Context Service, type: StandardSSLContextService}}"
	for name, text := range map[string]string{
		"external":   external("Default NiFi SSL Context Service"),
		"short name": external("Default SSL Context Service"),
		"DataFlow":   inline("/home/nifi/additional/secret/ssl_keystore/ssl-keystore.jks", "/home/nifi/additional/secret/ssl_truststore/ssl-truststore.jks"),
		"designer":   inline("#{Default SSL Context Keystore}", "#{Default SSL Context Truststore}"),
		"Data Hub":   inline("", "/hadoopfs/fs1/working-dir/cm-auto-global_truststore.jks"),
	} {
		t.Run(name, func(t *testing.T) {
			for text, want := range map[string]string{text + secrets: flow.DefaultSSL, text + secrets + own: "mine"} {
				c := compileIn(t, text, manifest.Options{})
				expect(t, c.Problems)
				if s := c.Plan.Services; len(s) != 1 || s[0].Shared != want || c.Plan.Nodes[0].Properties["TLS"].Text != s[0].ID {
					t.Errorf("the services are %+v, want only %s", s, want)
				}
				if got := string(c.Files[trust.PEMFile]); (got == ca) != (want == flow.DefaultSSL) {
					t.Errorf("with %s the truststore is %q", want, got)
				}
			}
		})
	}
}

func TestExportKeepsAServiceWithStoresOfItsOwn(t *testing.T) {
	options := manifest.Options{Parameters: map[string]string{"Gone": "x"}}
	c := compileIn(t, inline("/keys/key.jks", "/keys/trust.jks"), options)
	if expect(t, c.Problems); c.Plan.Uses(flow.DefaultSSL) || len(c.Files) > 0 {
		t.Errorf("it got the default service: %+v", c.Plan.Services)
	}
	expect(t, compileIn(t, inline("/x/cm-auto-host_keystore.jks", "/keys/trust.jks"), options).Problems,
		`property "Keystore Filename": is a file of Cloudera's platform`)
}

func TestMalformedSecretStopsAllButACluster(t *testing.T) {
	text := external("Default SSL Context Service") + labelled("Secret", "bad", `trust: "true"`, "ca.crt: junk")
	good := labelled("Secret", "ca", `trust: "true"`, fmt.Sprintf("ca.crt: %q", trusttest.NewAuthority(t, "ours").CertificatePEM()))
	const fault = ` invalid: Default NiFi SSL Context Service: the key "ca.crt" of Secret "bad" cannot be used`
	expect(t, compileIn(t, text+good, manifest.Options{}).Problems, "error"+fault)
	expect(t, compileIn(t, text+good, manifest.Options{Cluster: true, Preview: true}).Problems, "error"+fault)
	expect(t, compileIn(t, text, manifest.Options{Cluster: true}).Problems, "error"+fault, "error missing-value")
	c := compileIn(t, text+good, manifest.Options{Cluster: true})
	if expect(t, c.Problems, "warning"+fault); len(c.Files) > 0 {
		t.Error("trust is part of the revision")
	}
}

func TestHadoopFiles(t *testing.T) {
	const dir = "/home/nifi/additional/secret/env_config/"
	files := labelled("ConfigMap", "conf", `hadoop: "true"`, "core-site.xml: a, ab-site.xml: b") +
		labelled("Secret", "keys", `hadoop: "true"`, "core-site.xml: c, flow.keytab: d")
	const core = "/f/core-site.xml,/f/hadoop_2_core-site.xml"
	saved := func(value string) string {
		return `, "parameterContexts": {"Main": {"parameters": [{"name": "CDPEnvironment", "value": ` + value + `}]}}`
	}
	for name, c := range map[string]struct{ value, file, want string }{
		"undefined":      {"#{CDPEnvironment}", "", core + ",/f/ab-site.xml"},
		"with no value":  {"#{CDPEnvironment}", saved("null"), core + ",/f/ab-site.xml"},
		"as saved":       {"#{CDPEnvironment}", saved(`"` + dir + `core-site.xml"`), core + ",/f/ab-site.xml"},
		"literal":        {dir + "core-site.xml, " + dir + "hive-site.xml,/own.xml", "", core + ",/own.xml"},
		"from Data Hub":  {"/etc/hadoop/conf.cloudera.core_settings/core-site.xml", "", core},
		"a keytab":       {dir + "flow.keytab", "", "/f/flow.keytab"},
		"merely mention": {"see " + dir + "a, please", "", "see " + dir + "a, please"},
	} {
		t.Run(name, func(t *testing.T) {
			compiled := compileIn(t, export(`"Files": "`+c.value+`"`, "", c.file)+files, manifest.Options{})
			expect(t, compiled.Problems)
			properties := compiled.Plan.Nodes[0].Properties
			if got := properties["Files"].Text; got != c.want || !strings.HasPrefix(properties["cdp.configuration.resources"].Text, core) {
				t.Errorf("got %+v, want %q", properties, c.want)
			}
			if string(compiled.Files["core-site.xml"])+string(compiled.Files["hadoop_2_core-site.xml"]) != "ac" {
				t.Errorf("the files are %q", compiled.Files)
			}
		})
	}

	bare := export(`"Files": "#{CDPEnvironment}"`, "", saved("null"))
	expect(t, compileIn(t, bare, manifest.Options{}).Problems, `error missing-value: List (ListCDPObjectStore): property "Files": needs the environment's core-site.xml`)
	expect(t, compileIn(t, bare, manifest.Options{Preview: true}).Problems, `warning missing-value`)
	own := compileIn(t, bare+files, manifest.Options{Parameters: map[string]string{"CDPEnvironment": "/mine.xml"}})
	if got := own.Plan.Nodes[0].Properties["Files"].Text; got != "/mine.xml" {
		t.Errorf("the parameter lost to %q", got)
	}
}

type failingLists struct{ manifest.Getter }

func (failingLists) Labelled(context.Context, string, string) ([]string, error) { return nil, errDown }

func TestEnvironmentIsReadOnlyOnDemand(t *testing.T) {
	for properties, want := range map[string]error{`"cdp.configuration.resources": "/own.xml"`: nil, `"Files": "#{CDPEnvironment}"`: errDown} {
		f := mustLoad(t, export(properties, "", "")).Flows()[0]
		f.Getter = failingLists{f.Getter}
		r := resolve(t, f, manifest.Options{})
		if r.Compile(platformRegistry); !errors.Is(r.Err(), want) {
			t.Errorf("%s: got %v, want %v", properties, r.Err(), want)
		}
	}
}
