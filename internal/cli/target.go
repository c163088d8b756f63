package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/worker"
)

// A target says where a flow is: in a cluster, or in a data directory here.
//
// The way to a cluster is kubectl, so the user's kubeconfig and its plug-ins work
// as they do everywhere, and no worker carries a Kubernetes client.
type target struct{ namespace, context, kubeconfig, dataDir string }

func (t *target) register(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVarP(&t.namespace, "namespace", "n", "", "the flow's namespace (default the kubeconfig's)")
	flags.StringVar(&t.context, "context", "", "the kubeconfig context to use")
	flags.StringVar(&t.kubeconfig, "kubeconfig", "", "the kubeconfig `file` to use")
	flags.StringVar(&t.dataDir, "data-dir", "", "look at the flow that millrace run keeps in this `directory`, not at a cluster")
}

func (t *target) kubectl(ctx context.Context, args ...string) *exec.Cmd {
	var all []string
	for flag, value := range map[string]string{"namespace": t.namespace, "context": t.context, "kubeconfig": t.kubeconfig} {
		if value != "" {
			all = append(all, "--"+flag+"="+value)
		}
	}
	return exec.CommandContext(ctx, "kubectl", append(all, args...)...)
}

// get returns the words that kubectl prints for a JSONPath template.
func (t *target) get(ctx context.Context, template string, args ...string) ([]string, error) {
	cmd := t.kubectl(ctx, append([]string{"get", "--output=jsonpath=" + template}, args...)...)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	return strings.Fields(string(out)), kubectlError(err, complaint.String())
}

func kubectlError(err error, complaint string) error {
	switch complaint = strings.TrimSpace(complaint); {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("kubectl is needed to reach a cluster, and is not on the PATH; for a flow that runs here, give --data-dir")
	case err != nil && complaint != "":
		return errors.New(strings.TrimPrefix(complaint, "error: "))
	}
	return err
}

// flows returns the names of the FlowDefinitions in the namespace.
func (t *target) flows(ctx context.Context) ([]string, error) {
	return t.get(ctx, "{.items[*].metadata.name}", "flowdefinitions.millrace.dev")
}

// relist is how long a link goes on with the pods that it knows.
const relist = 5 * time.Second

// A link keeps connections to a flow's workers. It is safe for concurrent use.
type link struct {
	*target
	flow string

	mu      sync.Mutex
	listed  time.Time
	clients map[string]*admin.Client
}

// link returns a link, which the caller must close. With a data directory, the name does not matter.
func (t *target) link(flow string) *link { return &link{target: t, flow: flow} }

// crew returns the workers that are running now.
func (l *link) crew(ctx context.Context) (admin.Crew, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.listed) > relist {
		names, err := l.workers(ctx)
		if err != nil {
			return nil, err
		}
		known := l.clients
		l.listed, l.clients = time.Now(), map[string]*admin.Client{}
		for _, name := range names {
			if l.clients[name] = known[name]; known[name] == nil {
				l.clients[name] = admin.NewClient(func(ctx context.Context) (net.Conn, error) { return l.dial(ctx, name) })
			}
			delete(known, name)
		}
		for _, gone := range known {
			gone.Close()
		}
	}
	crew := admin.Crew{}
	for name, client := range l.clients {
		crew[name] = client
	}
	return crew, nil
}

// localWorker names the one worker of a data directory.
const localWorker = "local"

func (l *link) workers(ctx context.Context) ([]string, error) {
	if l.dataDir != "" {
		return []string{localWorker}, nil
	}
	pods, err := l.get(ctx, "{.items[*].metadata.name}", "pods",
		"--selector=app.kubernetes.io/name=millrace-worker,millrace.dev/flow="+l.flow)
	if err != nil || len(pods) > 0 {
		return pods, err
	}
	why, err := l.get(ctx, `{.status.conditions[?(@.type=="Ready")].message}`, "flowdefinitions.millrace.dev", "--", l.flow)
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s has no worker: %s", l.flow, strings.Join(why, " "))
}

func (l *link) dial(ctx context.Context, name string) (net.Conn, error) {
	if l.dataDir != "" {
		return admin.Dial(ctx, l.dataDir)
	}
	// The worker is the container's first process, whatever its image calls the program.
	return dialCommand(ctx, l.kubectl(context.WithoutCancel(ctx), "exec", "--stdin", "--quiet", "--container=worker", name, "--", "/proc/1/exe", "relay"))
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, client := range l.clients {
		client.Close()
	}
}

// visit calls look with a flow's workers, or with what a stopped flow left in its data directory.
func (t *target) visit(ctx context.Context, flow string, look func(admin.Crew) error) error {
	if t.dataDir != "" {
		conn, err := admin.Dial(ctx, t.dataDir)
		if errors.Is(err, admin.ErrNotRunning) {
			w, release, err := worker.Inspect(t.dataDir)
			if err != nil {
				return err
			}
			return errors.Join(look(admin.Crew{localWorker: w}), release())
		} else if err == nil {
			_ = conn.Close() // it was only to ask
		}
	}
	l := t.link(flow)
	defer l.close()
	crew, err := l.crew(ctx)
	if err != nil {
		return err
	}
	return look(crew)
}
