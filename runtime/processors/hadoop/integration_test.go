//go:build integration

package hadoop

import (
	"fmt"
	"testing"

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
	exercise(t, s, "/in")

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
