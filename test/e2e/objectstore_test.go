//go:build e2e

package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/test/servers"
)

// mover names no store and no key. Its FlowFiles keep the listed path until they are deleted there.
const mover = `
apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: mover}
spec:
  processors:
    List:
      type: ListCDPObjectStore
      properties: {cdp.configuration.resources: "#{CDPEnvironment}", Directory: /in}
      scheduling: {period: 1 sec}
    Fetch:
      type: FetchCDPObjectStore
      properties: {cdp.configuration.resources: "#{CDPEnvironment}"}
      autoTerminate: [failure, comms.failure]
    Put:
      type: PutCDPObjectStore
      properties: {cdp.configuration.resources: /home/nifi/additional/secret/env_config/core-site.xml, Directory: /out}
      scheduling: {concurrency: 4}
      autoTerminate: [failure]
    Delete:
      type: DeleteCDPObjectStore
      properties: {Path: "/in/${filename}"}
      scheduling: {concurrency: 4}
      autoTerminate: [success, failure]
  connections:
    Listed: {from: List, relationships: [success], to: Fetch}
    Fetched: {from: Fetch, relationships: [success], to: Put}
    Copied: {from: Put, relationships: [success], to: Delete}
`

func TestObjectStoreThroughCDPEnvironment(t *testing.T) {
	const bucket, count = "lake", 1010 // A page of a listing holds 1,000.
	ns := flowNamespace(t)
	server := servers.MinIO(t, bucket)
	client := s3.New(s3.Options{
		BaseEndpoint: &server.URL, Region: "us-east-1", UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(server.AccessKey, server.SecretKey, ""),
	})
	objects := map[string][]byte{"large": make([]byte, 11<<20)}
	_, _ = rand.Read(objects["large"])
	for i := range count - 1 {
		objects[fmt.Sprint("small-", i)] = fmt.Append(nil, "object ", i)
	}
	each := func(do func(name string, content []byte) error) {
		t.Helper()
		var group errgroup.Group
		group.SetLimit(4)
		for name, content := range objects {
			group.Go(func() error { return do(name, content) })
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
	}
	each(func(name string, content []byte) error {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new(bucket), Key: new("in/" + name), Body: bytes.NewReader(content)})
		return err
	})

	var laterPages, parts atomic.Int64
	endpoint := exposeToPods(t, server.URL, func(r *http.Request) {
		if r.URL.Query().Has("continuation-token") {
			laterPages.Add(1)
		} else if r.URL.Query().Has("partNumber") && r.Method == http.MethodPut {
			parts.Add(1)
		}
	})
	ns.apply(mover)
	ns.awaitFlow("mover", v1alpha1.ConditionStalled)
	const labelled = `{apiVersion: v1, kind: %s, metadata: {name: hadoop, labels: {millrace.dev/hadoop: "true"}}, %s: {core-site.xml: %q}}`
	// The keys come first: with the endpoint alone, a worker would look for an identity elsewhere.
	ns.apply(fmt.Sprintf(labelled, "Secret", "stringData", siteXML("fs.s3a.access.key", server.AccessKey, "fs.s3a.secret.key", server.SecretKey)) +
		"\n---\n" + fmt.Sprintf(labelled, "ConfigMap", "data", siteXML(
		"fs.defaultFS", "s3a://"+bucket, "fs.s3a.endpoint", endpoint, "fs.s3a.endpoint.region", "us-east-1", "fs.s3a.path.style.access", "true",
		"fs.s3a.multipart.threshold", "5M", "fs.s3a.multipart.size", "5M")))
	ns.awaitFlow("mover", v1alpha1.ConditionReady)

	eventually(t, "the objects to be deleted", func() error {
		left, err := client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new(bucket), Prefix: new("in/"), MaxKeys: new(int32(1))})
		if err == nil && len(left.Contents) > 0 {
			return fmt.Errorf("%s is still there", *left.Contents[0].Key)
		}
		return err
	})
	each(func(name string, content []byte) error {
		object, err := client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: new(bucket), Key: new("out/" + name)})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		defer object.Body.Close()
		if got, err := io.ReadAll(object.Body); err != nil || !bytes.Equal(got, content) {
			return fmt.Errorf("the copy of %s differs (%w)", name, err)
		}
		return nil
	})
	if laterPages.Load() == 0 || parts.Load() < 3 {
		t.Errorf("the flow asked for %d later pages and sent %d parts", laterPages.Load(), parts.Load())
	}
	ns.expectNoCanary("mover", server.SecretKey)
}

func siteXML(pairs ...string) string {
	var properties strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		fmt.Fprintf(&properties, "<property><name>%s</name><value>%s</value></property>", pairs[i], pairs[i+1])
	}
	return "<configuration>" + properties.String() + "</configuration>"
}

// exposeToPods returns a URL on the cluster's own network that leads to a server
// on loopback, and shows each request to observe.
func exposeToPods(t *testing.T, server string, observe func(*http.Request)) string {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	// This sends nothing. It only finds which of our addresses faces the node.
	node := kubectl(t, "get", "nodes", "--output", `jsonpath={.items[0].status.addresses[?(@.type=="InternalIP")].address}`)
	route, err := net.Dial("udp", net.JoinHostPort(node, "9"))
	check(err)
	defer route.Close()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: route.LocalAddr().(*net.UDPAddr).IP})
	check(err)
	target, err := url.Parse(server)
	check(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		observe(r)
		proxy.ServeHTTP(w, r)
	})}}
	front.Start()
	t.Cleanup(front.Close)
	return front.URL
}
