package objectstore

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSite(t *testing.T) {
	t.Setenv("SITE_TEST", "from the pod")
	site, err := LoadSite(
		write(t, "\ufeff"+`<?xml version="1.0"?><?xml-stylesheet href="configuration.xsl"?><configuration>
			<property><name>fixed</name><value>first</value><final>true</final></property>
			<property><name>loose</name><value>first</value></property>
			<property><name> refers </name><value> ${loose}, ${env.SITE_TEST}, ${env.SITE_UNSET:-default}, ${unknown} </value></property>
			<property><name>loop</name><value>${loop}</value></property></configuration>`),
		write(t, `<configuration><property name="fixed" value="second"/><property name="loose" value="second"/></configuration>`))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"fixed": "first", "refers": "second, from the pod, default, ${unknown}", "loop": "${loop}"} {
		if got := site.Get("absent", name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	for _, bad := range []string{"", "a=b", "<html/>", "<configuration><property>", `<configuration><xi:include href="more.xml"/></configuration>`} {
		if _, err := LoadSite(write(t, bad)); err == nil {
			t.Errorf("%q was read", bad)
		}
	}
}

func TestResolve(t *testing.T) {
	stores := Stores{Base: ParseLocation("s3a://lake/base"), Site: Site{"fs.s3a.access.key": "a", "fs.s3a.secret.key": "s"}}
	for text, want := range map[string]string{
		"/a//b/": "s3a://lake/a/b", "a b%20": "s3a://lake/base/a b%20", "S3A://other": "s3a://other/", "s3a:///a": "s3a://lake/a",
		"file:/a": "file:/a", "file:///a": "file:/a", "hdfs://nn:9000/a": "hdfs://nn:9000/a", "/at/10:/a": "s3a://lake/at/10:/a",
	} {
		if _, at, err := stores.Resolve(text); err != nil || at.String() != want {
			t.Errorf("%s gave %s and %v, want %s", text, at, err, want)
		}
	}
	for _, text := range []string{"ftp://host/a", "gs:///a", "abfs://c@account.example/a"} {
		if _, _, err := stores.Resolve(text); err == nil {
			t.Errorf("%s was resolved", text)
		}
	}
}

// The emulators neither page so soon nor issue tokens.
func TestPagesAndWorkloadIdentity(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/tenant/oauth2/v2.0/token" && r.FormValue("client_assertion") == "pod":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token":"token","expires_in":3600}`)
		case r.FormValue("pageToken") == "next":
			fmt.Fprint(w, `{"items":[{"name":"b","size":"1"}]}`)
		case strings.HasPrefix(r.URL.Path, "/storage/"):
			fmt.Fprint(w, `{"items":[{"name":"a","size":"1"}],"nextPageToken":"next"}`)
		case r.Header.Get("Authorization") != "Bearer token":
			w.WriteHeader(http.StatusUnauthorized)
		case r.FormValue("marker") == "next":
			fmt.Fprint(w, `<R><Blobs><Blob><Name>b</Name></Blob><Blob><Name>c</Name><Metadata><hdi_isfolder>true</hdi_isfolder></Metadata></Blob></Blobs></R>`)
		default:
			fmt.Fprint(w, `<R><Blobs><Blob><Name>a</Name></Blob></Blobs><NextMarker>next</NextMarker></R>`)
		}
	}))
	defer server.Close()
	token := write(t, "pod\n")
	t.Setenv("AZURE_AUTHORITY_HOST", server.URL)
	t.Setenv("AZURE_TENANT_ID", "tenant")
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", token)
	list := func(uri string) (paths []string, err error) {
		store, _, err := (&Stores{Site: Site{
			"fs.azure.abfs.endpoint": server.Listener.Addr().String(), "fs.azure.always.use.https": "false",
			"fs.gs.storage.root.url": server.URL, "fs.gs.auth.type": "UNAUTHENTICATED",
		}}).Resolve(uri)
		if err != nil {
			return nil, err
		}
		err = store.List(t.Context(), "/", true, func(f File) error {
			paths = append(paths, f.Path)
			return nil
		})
		return paths, err
	}
	for _, uri := range []string{"abfs://c@account.example", "gs://bucket"} {
		if paths, err := list(uri); err != nil || !slices.Equal(paths, []string{"/a", "/b"}) {
			t.Errorf("%s gave %v and %v", uri, paths, err)
		}
	}
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", token+".missing")
	if _, err := list("abfs://c@account.example"); !Transient(err) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing token gave %v", err)
	}
}
