// The operator runs the FlowDefinitions of a Kubernetes cluster.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone database, and flows name zones.

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"millrace.dev/millrace/controllers"
	"millrace.dev/millrace/internal/version"
	"millrace.dev/millrace/runtime/builtin"
)

func main() {
	logger := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	ctrl.SetLogger(logr.FromSlogHandler(logger.Handler()))
	klog.SetSlogLogger(logger)
	if os.Getenv("GOGC") == "" {
		// The heap is mostly caches and the CPU mostly idle, so letting it double would only waste memory.
		debug.SetGCPercent(50)
	}
	if err := run(); err != nil {
		logger.Error("The operator stopped", "error", err)
		os.Exit(1)
	}
}

func run() error {
	options, err := parseFlags()
	if err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("find the cluster: %w", err)
	}
	ctx := ctrl.SetupSignalHandler()
	mgr, err := controllers.NewManager(ctx, config, options)
	if err != nil {
		return err
	}
	ctrl.Log.Info("Starting", "version", version.Version, "workerImage", options.Workers.Image)
	return mgr.Start(ctx)
}

func parseFlags() (controllers.Options, error) {
	o := controllers.Options{
		Registry: builtin.Registry(),
		Manager: ctrl.Options{
			LeaderElectionID:              "millrace-operator",
			LeaderElectionNamespace:       os.Getenv("POD_NAMESPACE"),
			LeaderElectionReleaseOnCancel: true,
		},
	}
	flag.StringVar(&o.Workers.Image, "worker-image", "", "the image of workers whose flow names none (required)")
	flag.StringVar(&o.Workers.PythonImage, "python-worker-image", "", "replaces --worker-image for flows with a Python processor")
	flag.StringVar((*string)(&o.Workers.PullPolicy), "worker-image-pull-policy", "", "Always, IfNotPresent or Never")
	flag.Func("worker-image-pull-secrets", "comma-separated `names` of pull Secrets in each flow's namespace", list(&o.Workers.PullSecrets))
	flag.DurationVar(&o.StartTimeout, "worker-start-timeout", 5*time.Minute, "how long a worker may stay unready before it counts as failed")
	flag.Func("namespaces", "comma-separated `names` of the namespaces to watch (default all)", list(&o.Namespaces))
	flag.BoolVar(&o.Manager.LeaderElection, "leader-elect", false, "let only one operator work at a time, by a Lease in $POD_NAMESPACE")
	flag.StringVar(&o.Manager.Metrics.BindAddress, "metrics-bind-address", ":8080", `where to serve /metrics, or "0" for nowhere`)
	flag.StringVar(&o.Manager.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz")
	flag.StringVar(&o.Webhook.Secret.Name, "webhook-secret", "", "serve the webhook, with the certificate in this Secret of $POD_NAMESPACE")
	flag.IntVar(&o.Webhook.Port, "webhook-port", 9443, "where to serve the webhook")
	flag.StringVar(&o.Webhook.Configuration, "webhook-configuration", "", "issue and renew that certificate, and make this ValidatingWebhookConfiguration trust it")
	flag.StringVar(&o.Webhook.DNSName, "webhook-dns-name", "", "the name to issue the certificate for")
	flag.StringVar(&o.Webhook.SecretDir, "webhook-secret-dir", "/etc/millrace/webhook", "where the Secret is mounted, if the operator issues the certificate")
	flag.Func("trust-secrets", "comma-separated `names` of Secrets in $POD_NAMESPACE whose certificates every namespace trusts", list(&o.Environment.TrustSecrets))
	flag.BoolVar(&o.Environment.NoSystemRoots, "no-system-roots", false, "leave the system's roots out of the Default SSL Context Service")
	flag.Func("hadoop-config-maps", "comma-separated `names` of ConfigMaps in $POD_NAMESPACE that make up #{CDPEnvironment}", list(&o.Environment.HadoopConfigMaps))
	flag.Func("hadoop-secrets", "the same, for the `names` of Secrets", list(&o.Environment.HadoopSecrets))
	flag.Func("inbound-allow", "comma-separated `kinds` of exposure that flows may ask for: NodePort, LoadBalancer, Ingress, Gateway, NetworkPolicy", list(&o.Environment.Exposures))
	flag.IntVar(&o.ConcurrentUpgrades, "concurrent-upgrades", 3, "how many flows roll at a time after the operator has changed, or 0 for all")
	flag.Func("prometheus-rule-label", "a `key=value` to put on each flow's PrometheusRule; may be repeated", func(text string) error {
		label, err := labels.ConvertSelectorToLabelsMap(text)
		o.Monitor.RuleLabels = labels.Merge(o.Monitor.RuleLabels, label)
		return err
	})
	flag.Parse()
	o.Environment.Namespace = o.Manager.LeaderElectionNamespace
	o.Webhook.Secret.Namespace = o.Manager.LeaderElectionNamespace

	switch {
	case o.Workers.Image == "":
		return o, errors.New("--worker-image is required")
	case o.Webhook.Secret.Name != "" && o.Webhook.Secret.Namespace == "":
		return o, errors.New("--webhook-secret needs $POD_NAMESPACE")
	case o.Environment.NamesObjects() && o.Environment.Namespace == "":
		return o, errors.New("--trust-secrets, --hadoop-config-maps and --hadoop-secrets need $POD_NAMESPACE")
	case o.Webhook.Configuration != "" && (o.Webhook.Secret.Name == "" || o.Webhook.DNSName == ""):
		return o, errors.New("--webhook-configuration needs --webhook-secret and --webhook-dns-name")
	case !slices.Contains([]corev1.PullPolicy{"", corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever}, o.Workers.PullPolicy):
		return o, fmt.Errorf("--worker-image-pull-policy is %q; use Always, IfNotPresent or Never", o.Workers.PullPolicy)
	}
	return o, nil
}

func list[T ~string](into *[]T) func(string) error {
	return func(text string) error {
		*into = nil
		for item := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
			*into = append(*into, T(item))
		}
		return nil
	}
}
