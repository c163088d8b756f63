// Package monitor watches running flows. It asks each one's workers for their
// status every few seconds, evaluates spec.kpis, and keeps status.activity, the
// KPIsMet condition and the flow's PrometheusRule.
//
// What it measures stays in memory. It writes only conclusions, which are coarse
// and hold no live number, so a steady flow causes no writes however busy it is.
package monitor

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/revision"
)

// A flow is asked every poll, and its workers have askTimeout to answer.
const poll, askTimeout = 5 * time.Second, 3 * time.Second

// Options configure the monitor.
type Options struct {
	// RuleLabels are put on each PrometheusRule, for a Prometheus that selects by them.
	RuleLabels map[string]string
}

type reconciler struct {
	Options
	client   client.Client
	reporter report.Reporter
	rules    *ruleKind
	// flows maps a flow's key to its [*watched].
	flows sync.Map
}

// watched is what is remembered of a flow. Only its own reconciles use it.
type watched struct {
	activity
	uid        types.UID
	generation int64
	revision   string
	workers    *cluster.Client
	// applied identifies the PrometheusRule that was last found in order, and when.
	applied   string
	appliedAt time.Time
}

// SetupWithManager registers the monitor.
func SetupWithManager(mgr ctrl.Manager, options Options, reporter report.Reporter) error {
	r := &reconciler{Options: options, client: mgr.GetClient(), reporter: reporter, rules: &ruleKind{mapper: mgr.GetRESTMapper()}}
	// Most of a reconcile is spent waiting for workers.
	return ctrl.NewControllerManagedBy(mgr).Named("monitor").For(&v1alpha1.FlowDefinition{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: 16}).Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	def := &v1alpha1.FlowDefinition{}
	if err := r.client.Get(ctx, req.NamespacedName, def); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if err != nil || !def.DeletionTimestamp.IsZero() || def.Status.Revision == "" {
		if w, known := r.flows.LoadAndDelete(req.NamespacedName); known {
			w.(*watched).hangUp()
		}
		return ctrl.Result{}, nil
	}
	known, _ := r.flows.LoadOrStore(req.NamespacedName, &watched{})
	// A failure must not slow the polling down, as returning it would.
	if err := r.look(ctx, def, known.(*watched)); err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not monitor the flow")
	}
	return ctrl.Result{RequeueAfter: poll}, nil
}

func (r *reconciler) look(ctx context.Context, def *v1alpha1.FlowDefinition, w *watched) error {
	if err := r.follow(ctx, def, w); err != nil {
		return client.IgnoreNotFound(err) // the revision has been replaced, which the flow's status is about to say
	}
	statuses, all, err := r.ask(ctx, def, w)
	if err != nil {
		return err
	}
	before := def.DeepCopy()
	news := w.update(def, time.Now(), statuses, all)
	if !equality.Semantic.DeepEqual(before.Status, def.Status) {
		if err := r.client.Status().Update(ctx, def); err != nil {
			_, err = report.Retry(err)
			return err
		}
		for _, n := range news {
			r.reporter.Events.Eventf(def, nil, n.kind, n.reason, report.Cut("Monitor "+n.kpi, maxAction), "%s", report.Cut(n.message, maxMessage))
		}
	}
	return r.applyRule(ctx, def, w)
}

// follow brings the KPIs up to date with the spec, and with the plan that the workers are meant to run.
func (r *reconciler) follow(ctx context.Context, def *v1alpha1.FlowDefinition, w *watched) error {
	if w.uid != def.UID {
		w.hangUp()
		*w = watched{uid: def.UID}
	}
	if w.revision != def.Status.Revision {
		stored := &corev1.ConfigMap{}
		if err := r.client.Get(ctx, client.ObjectKey{Namespace: def.Namespace, Name: def.Status.Revision}, stored); err != nil {
			return err
		}
		plan, err := revision.Outline(stored.BinaryData)
		if err != nil {
			return err
		}
		w.plan, w.revision, w.generation = plan, def.Status.Revision, 0
	}
	if w.generation != def.Generation {
		w.generation = def.Generation
		w.track(def)
	}
	return nil
}

// ask returns the statuses of the workers that answer, and whether all did.
func (r *reconciler) ask(ctx context.Context, def *v1alpha1.FlowDefinition, w *watched) (map[string]admin.Status, bool, error) {
	var pods corev1.PodList
	if err := r.client.List(ctx, &pods, client.InNamespace(def.Namespace), client.MatchingLabels(workload.Selector(def))); err != nil {
		return nil, false, fmt.Errorf("list the workers: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	var calls sync.WaitGroup
	reports := make([]cluster.Report, len(pods.Items))
	for i, pod := range pods.Items {
		if pod.Status.PodIP == "" || pod.Status.Phase != corev1.PodRunning {
			continue
		}
		if w.workers == nil {
			secret := &corev1.Secret{}
			if err := r.client.Get(ctx, client.ObjectKey{Namespace: def.Namespace, Name: workload.CredentialsName(def)}, secret); err != nil {
				return nil, false, fmt.Errorf("read the workers' certificates: %w", err)
			}
			w.workers = cluster.NewClient(secret.Data)
		}
		// Why a worker does not answer shows in the flow's readiness.
		calls.Go(func() {
			reports[i], _ = w.workers.Ask(ctx, pod.Name, workload.PeerAddress(&pod), nil)
		})
	}
	calls.Wait()
	statuses := map[string]admin.Status{}
	for i, report := range reports {
		if report.Status != nil {
			statuses[pods.Items[i].Name] = *report.Status
		}
	}
	if len(statuses) == 0 {
		w.hangUp() // the certificates may have been replaced
	}
	return statuses, len(statuses) > 0 && len(statuses) >= int(def.Status.Replicas), nil
}

func (w *watched) hangUp() {
	if w.workers != nil {
		w.workers.Close()
		w.workers = nil
	}
}
