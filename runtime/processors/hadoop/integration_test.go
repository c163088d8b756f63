//go:build integration

package hadoop

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/test/servers"
)

func TestIntegrationS3(t *testing.T) {
	t.Parallel()
	server := servers.MinIO(t, "lake")
	s := newSite(t, settings{
		"fs.defaultFS": "s3a://lake", "fs.s3a.endpoint": server.URL, "fs.s3a.path.style.access": "true",
		"fs.s3a.access.key": server.AccessKey, "fs.s3a.secret.key": "wrong", "fs.s3a.bucket.lake.secret.key": server.SecretKey,
		"fs.s3a.multipart.threshold": "5M", "fs.s3a.multipart.size": "5M",
	})
	exercise(t, s, "/in", "")

	var many []file
	for i := range 1100 {
		many = append(many, named(fmt.Sprint("key ", i), "x"))
	}
	put := s.start(t, PutCDPObjectStore, settings{"Directory": "many", "Conflict Resolution Strategy": "replace"})
	equal(t, counts(put.Run(many...)), [2]int{len(many), 0})

	list := s.start(t, ListCDPObjectStore, settings{"Directory": "/many"})
	fetch := s.start(t, FetchHDFS, settings{"HDFS Filename": "s3a://lake/many/${filename}"}, componenttest.Terminate("comms.failure"))
	server.Kill()
	equal(t, counts(put.Run(named("late", "x"))), [2]int{})
	equal(t, counts(fetch.Run(many[0])), [2]int{})
	equal(t, counts(list.Run()), [2]int{})
	equal(t, [2]int{put.Pending(), fetch.Pending()}, [2]int{1, 1})
	equal(t, len(s.start(t, FetchHDFS, nil).Run(many[0])["comms.failure"]), 1)

	server.Restart()
	equal(t, names(list.Run()["success"]), names(many))
	equal(t, counts(put.Run(named("later", "x"))), [2]int{1, 0})
	equal(t, counts(s.start(t, DeleteHDFS, settings{"Path": "/many"}).Run()), [2]int{1, 0})
	equal(t, counts(s.start(t, ListHDFS, settings{"Directory": "/many"}).Run()), [2]int{})
}

func TestIntegrationAzure(t *testing.T) {
	t.Parallel()
	secret := []byte("millrace-test-key")
	key := base64.StdEncoding.EncodeToString(secret)
	address := servers.Azurite(t, "account", key)

	// No processor makes containers.
	create, err := http.NewRequest(http.MethodPut, "http://"+address+"/account/lake?restype=container", nil)
	equal(t, err, nil)
	date, mac := time.Now().UTC().Format(http.TimeFormat), hmac.New(sha256.New, secret)
	fmt.Fprintf(mac, "PUT\n\n\n\n\n\n\n\n\n\n\n\nx-ms-date:%s\n/account/account/lake\nrestype:container", date)
	create.Header = http.Header{"X-Ms-Date": {date}, "Authorization": {"SharedKey account:" + base64.StdEncoding.EncodeToString(mac.Sum(nil))}}
	response, err := http.DefaultClient.Do(create)
	equal(t, err, nil)
	defer response.Body.Close()
	equal(t, response.StatusCode, http.StatusCreated)

	exercise(t, newSite(t, settings{
		"fs.defaultFS": "abfs://lake@account.example", "fs.azure.account.key.account.example": key,
		"fs.azure.abfs.endpoint": address, "fs.azure.always.use.https": "false",
	}), "/in", "")
}

func TestIntegrationGCS(t *testing.T) {
	t.Parallel()
	exercise(t, newSite(t, settings{
		"fs.defaultFS": "gs://lake", "fs.gs.storage.root.url": servers.GCSEmulator(t, "lake"), "fs.gs.auth.type": "UNAUTHENTICATED",
	}), "/in", "x") // The emulator fails on an empty upload.
}

func TestIntegrationHDFS(t *testing.T) {
	t.Parallel()
	address, server := servers.HDFS(t)
	s := newSite(t, settings{"fs.defaultFS": "hdfs://" + address, "dfs.blocksize": "4m"})
	exercise(t, s, "/in", "")

	put := s.start(t, PutHDFS, settings{"Directory": "logs", "Conflict Resolution Strategy": "append"})
	equal(t, counts(put.Run(named("log", "one "), named("log", "two"))), [2]int{2, 0})
	equal(t, s.start(t, FetchHDFS, settings{"HDFS Filename": "/user/nifi/logs/log"}).Run(file{}).Contents("success"), []string{"one two"})
	server.Kill()
	equal(t, counts(put.Run(named("log", "late"))), [2]int{})
	equal(t, put.Pending(), 1)
}
