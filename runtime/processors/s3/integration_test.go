//go:build integration

package s3

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/objectstore"
	"millrace.dev/millrace/runtime/services/aws"
	"millrace.dev/millrace/test/servers"
)

func TestIntegrationS3(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	server := servers.MinIO(t, "lake", "versioned")
	key := settings{"Access Key": server.AccessKey, "Secret Key": server.SecretKey}
	as := func(t *testing.T, credentials settings, d *component.Definition, own settings) *componenttest.Harness {
		all := settings{"Bucket": "lake", "Endpoint Override URL": server.URL, "Region": "us-east-1", "AWS Credentials Provider service": "aws"}
		maps.Copy(all, own)
		return componenttest.New(t, d, all, componenttest.Service("aws", aws.CredentialsService, credentials))
	}
	start := func(t *testing.T, d *component.Definition, own settings) *componenttest.Harness {
		return as(t, key, d, own)
	}

	t.Run("round trip", func(t *testing.T) {
		const odd = "a b+c%41é.txt"
		in := named(odd, "0123456789")
		in.Attributes["tag.colour"] = "deep red"
		stored := start(t, Put, settings{
			"Object Key": "trip/${filename}", "Content Type": "text/plain", "Content Disposition": "attachment", "Storage Class": "Standard",
			"Object Tags Prefix": "tag.", "Remove Tag Prefix": "true", "source": "test",
		}).Run(in, named("../up", "x"))
		equal(t, counts(stored), [2]int{1, 1})
		equal(t, pick(stored["success"][0], "s3.key", "s3.etag"), []string{"trip/" + odd, "781e5e245d69b566979b86e28d23f2c7"})

		listed := start(t, List, settings{"prefix": "trip/", "write-s3-object-tags": "true", "write-s3-user-metadata": "true"}).Run()["success"]
		equal(t, pick(listed[0], "filename", "s3.length", "s3.tag.colour", "s3.user.metadata.source"), []string{"trip/" + odd, "10", "deep red", "test"})

		fetched := start(t, Fetch, settings{"Range Start": "2 B", "Range Length": "3 B"}).Run(listed...)["success"][0]
		equal(t, append(pick(fetched, "filename", "mime.type", "source"), fetched.Content), []string{odd, "text/plain", "test", "234"})

		equal(t, counts(start(t, Delete, nil).Run(listed[0], listed[0])), [2]int{2, 0})
		missing := start(t, Fetch, nil).Run(listed...)["failure"][0]
		equal(t, pick(missing, "s3.statusCode", "s3.errorCode"), []string{"404", "NoSuchKey"})
	})

	t.Run("multipart", func(t *testing.T) {
		large := named("large", strings.Repeat("0123456789abcdef", 11<<16))
		stored := start(t, Put, settings{"Multipart Threshold": "5 MB", "Multipart Part Size": "5 MB"}).Run(large)["success"][0]
		equal(t, strings.HasSuffix(stored.Attributes["s3.etag"], "-3"), true)
		equal(t, start(t, Fetch, nil).Run(named("large", ""))["success"][0].Content == large.Content, true)
	})

	t.Run("versions", func(t *testing.T) {
		client := objectstore.NewS3(objectstore.S3Settings{
			Endpoint: server.URL, Region: "us-east-1", PathStyle: true, Client: http.DefaultClient,
			Credentials: aws.Identity{AccessKey: server.AccessKey, SecretKey: server.SecretKey}.Credentials(),
		})
		_, err := client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
			Bucket: new("versioned"), VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
		})
		equal(t, err, nil)
		start(t, Put, settings{"Bucket": "versioned"}).Run(named("doc", "first"), named("doc", "second"))
		listed := start(t, List, settings{"Bucket": "versioned", "Use Versions": "true"}).Run()["success"]
		latest := map[string]string{}
		for _, f := range start(t, Fetch, settings{"Bucket": "versioned", "Version": "${s3.version}"}).Run(listed...)["success"] {
			latest[f.Content] = f.Attributes["s3.isLatest"]
		}
		equal(t, latest, settings{"first": "false", "second": "true"})
	})

	t.Run("credentials", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "credentials")
		equal(t, os.WriteFile(path, fmt.Appendf(nil, "accessKey = %s\r\nsecretKey=%s\r\n", server.AccessKey, server.SecretKey), 0o600), nil)
		t.Setenv("AWS_ACCESS_KEY_ID", server.AccessKey)
		t.Setenv("AWS_SECRET_ACCESS_KEY", server.SecretKey)
		t.Setenv("AWS_CONFIG_FILE", os.DevNull)
		t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
		role := settings{"Assume Role ARN": "arn:aws:iam::123456789012:role/flow", "Assume Role Session Name": "flow", "assume-role-sts-endpoint": server.URL}
		maps.Copy(role, key)
		for _, credentials := range []settings{{"Credentials File": path}, {"default-credentials": "true"}, role} {
			equal(t, counts(as(t, credentials, Put, nil).Run(named("allowed", "x"))), [2]int{1, 0})
		}
		for _, credentials := range []settings{{"Access Key": server.AccessKey, "Secret Key": "wrong"}, {"anonymous-credentials": "true"}} {
			h := as(t, credentials, Put, nil)
			equal(t, counts(h.Run(named("refused", "x"))), [2]int{})
			equal(t, h.Pending(), 1)
		}
	})

	t.Run("pages and a restart", func(t *testing.T) {
		var many []file
		for i := range 1010 {
			many = append(many, named(fmt.Sprint("many/key+ ", i), "x"))
		}
		put := start(t, Put, nil)
		equal(t, counts(put.Run(many...)), [2]int{len(many), 0})
		server.Kill()
		equal(t, counts(put.Run(named("late", "x"))), [2]int{})
		equal(t, put.Pending(), 1)
		server.Restart()
		equal(t, counts(put.Run(named("later", "x"))), [2]int{1, 0})
		for _, call := range []settings{{"List Type": "1"}, {"List Type": "2"}, {"Use Versions": "true"}} {
			call["Prefix"] = "many/"
			list := start(t, List, call)
			equal(t, counts(list.Run()), [2]int{len(many), 0})
			list.Restart()
			equal(t, counts(list.Run()), [2]int{})
		}
	})
}

func pick(f file, keys ...string) (values []string) {
	for _, key := range keys {
		values = append(values, f.Attributes[key])
	}
	return values
}
