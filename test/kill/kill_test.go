//go:build integration

package kill

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"millrace.dev/millrace/test/servers"
)

var kills = flag.Int("kills", 10, "how many times to kill the worker")

// A ledger is the world outside the worker.
type ledger struct {
	issued atomic.Int64

	mu           sync.Mutex
	acknowledged []string
	received     map[string]int
	// highest is the greatest count that the flow's state has stamped on a line.
	highest int
}

func (l *ledger) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the worker is dead
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range strings.Lines(string(body)) {
		fields := strings.Fields(line)
		count, _ := strconv.Atoi(fields[0])
		l.received[fields[1]]++
		l.highest = max(l.highest, count)
	}
}

// post sends a few new lines, of which some are long enough to be stored as a blob.
func (l *ledger) post(url string) (acknowledged bool) {
	n := l.issued.Add(1)
	var lines []string
	var body strings.Builder
	for i := range 1 + n%7 {
		lines = append(lines, fmt.Sprintf("%d-%d", n, i))
		body.WriteString(lines[i] + strings.Repeat(" ", int(max(0, n%101-99))*100_000) + "\n")
	}
	response, err := http.Post(url, "text/plain", strings.NewReader(body.String()))
	if err != nil {
		return false
	}
	response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.acknowledged = append(l.acknowledged, lines...)
	return true
}

func TestIntegrationKillsLoseNothingAcknowledged(t *testing.T) {
	dir, l := t.TempDir(), &ledger{received: map[string]int{}}
	binary := filepath.Join(dir, "millrace")
	if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/millrace").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	sink := httptest.NewServer(l)
	defer sink.Close()
	worker := func(port string, flags ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), binary, append([]string{
			"run", "flow.yaml", "--data-dir", filepath.Join(dir, "data"), "--param", "Port=" + port, "--param", "Sink=" + sink.URL,
		}, flags...)...)
	}

	random := rand.New(rand.NewPCG(1, 2))
	for n := range *kills {
		port := servers.FreePort(t)
		// Every fifth dies while it is recovering or starting, and the rest under load.
		killUnderLoad(t, worker(port), l, port, n%5 != 4, time.Duration(random.Float64()*float64(100*time.Millisecond))*time.Duration(5-n%5))
	}
	if out, err := worker(servers.FreePort(t), "--until-idle").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	sink.Close()
	var lost, repeated int
	for _, line := range l.acknowledged {
		if times := l.received[line]; times == 0 {
			lost++
		} else if times > 1 {
			repeated++
		}
	}
	t.Logf("%d kills: %d lines acknowledged, %d lost, %d delivered more than once", *kills, len(l.acknowledged), lost, repeated)
	// State commits with its FlowFiles, so a replay counts nothing twice.
	if lost > 0 || l.highest < len(l.acknowledged) || l.highest > len(l.received) {
		t.Errorf("%d lines were lost, and the flow counted %d of the %d that arrived", lost, l.highest, len(l.received))
	}
}

// killUnderLoad kills the worker after a time, counted from its first acknowledgement if serving is set.
func killUnderLoad(t *testing.T, worker *exec.Cmd, l *ledger, port string, serving bool, after time.Duration) {
	var log bytes.Buffer
	worker.Stderr = &log
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	var dead, served atomic.Bool
	var clients sync.WaitGroup
	clients.Go(func() {
		_ = worker.Wait() // how it ended is checked below
		dead.Store(true)
	})
	for range 4 {
		clients.Go(func() {
			for ; !dead.Load(); time.Sleep(2 * time.Millisecond) {
				if l.post(fmt.Sprintf("http://127.0.0.1:%s/contentListener", port)) {
					served.Store(true)
				}
			}
		})
	}
	for deadline := time.Now().Add(time.Minute); serving && !served.Load() && !dead.Load() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(after)
	_ = worker.Process.Kill() // one that has ended already is reported below
	clients.Wait()
	if worker.ProcessState.Exited() || serving && !served.Load() {
		t.Fatalf("the worker did not recover:\n%s", &log)
	}
}
