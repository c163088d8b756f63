//go:build integration

package kafka

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace.dev/millrace/test/servers"
)

// testLedger runs the real program from a topic to a table, and to a second
// topic, and kills each party in turn while messages pour in.
func testLedger(t *testing.T, server *servers.KafkaServer, binary string) {
	dir, b := t.TempDir(), broker{t: t, address: server.Plain}
	logFile := filepath.Join(dir, "log")
	database := servers.Postgres(t)
	database.SQL(t, "CREATE TABLE ledger (id bigint)")

	load, stop := context.WithCancel(t.Context())
	total := make(chan int, 1)
	client := b.client(kgo.DefaultProduceTopic("ledger"), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.UnknownTopicRetries(-1))
	go func() { total <- pour(load, t.Context(), client) }()
	defer stop()

	worker := servers.Start(t, func() *exec.Cmd {
		return exec.Command("sh", "-c", `exec "$@" >>"$0" 2>&1`, logFile, binary, "run", "testdata/ledger.yaml", "--data-dir", filepath.Join(dir, "data"),
			"--param", "Brokers="+server.Plain, "--param", "URL="+database.URL, "--param", "User="+database.User, "--param", "Password="+database.Password)
	}, func() error { return nil })
	stored := func() int {
		n, _ := strconv.Atoi(database.SQL(t, "SELECT count(DISTINCT id) FROM ledger"))
		return n
	}
	until := func(what string, done func() bool) {
		t.Helper()
		for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				log, _ := os.ReadFile(logFile)
				t.Fatalf("gave up waiting for %s\n%s", what, log)
			}
		}
	}
	flowing := func() {
		t.Helper()
		before := stored()
		until("more rows", func() bool { return stored() > before+3000 })
	}
	for _, victim := range []*servers.Process{worker, database.Process, worker, server.Process, worker} {
		flowing()
		victim.Restart()
	}
	flowing()
	stop()
	sent := <-total

	until(fmt.Sprint(sent, " rows"), func() bool { return stored() == sent })
	copies, copied := b.client(kgo.ConsumeTopics("copy"), kgo.FetchIsolationLevel(kgo.ReadCommitted())), map[string]bool{}
	until(fmt.Sprint(sent, " copies"), func() bool {
		poll, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for m := range copies.PollFetches(poll).RecordsAll() {
			copied[string(m.Value)] = true
		}
		return len(copied) == sent
	})
	t.Logf("%d messages, none lost, in %s rows", sent, database.SQL(t, "SELECT count(*) FROM ledger"))
}

// pour sends numbered messages until load ends, and returns how many. All were confirmed.
func pour(load, ctx context.Context, client *kgo.Client) (sent int) {
	for load.Err() == nil {
		messages := make([]*kgo.Record, 100)
		for i := range messages {
			messages[i] = kgo.StringRecord(fmt.Sprintf(`{"id":%d}`, sent+i))
		}
		if client.ProduceSync(ctx, messages...).FirstErr() == nil {
			sent += len(messages)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return sent
}
