package cli

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"strings"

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
