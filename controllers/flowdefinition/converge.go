package flowdefinition

import (
	"cmp"
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/inputs"
	"millrace.dev/millrace/controllers/report"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/runtime/component"
)

// A pass is one reconcile of one flow. Its steps fill in def's status as they go.
type pass struct {
	*Reconciler
	def *v1alpha1.FlowDefinition

	// set is nil while the flow has no StatefulSet.
	set  *appsv1.StatefulSet
	pods []corev1.Pod
	// wanted is the newest revision, and target is the one that the workers are to
	// run. Both are nil until the flow first compiles.
	wanted, target *stored
	problems       component.Problems
	// recheck is the time until a deadline passes, or zero.
	recheck time.Duration
	// credentials let the operator call the workers.
	credentials map[string][]byte
	// draining says what a worker that is being emptied has left, or is "".
	draining string
	// queued says that the wanted revision waits for other flows to upgrade.
	queued bool
}

func (p *pass) converge(ctx context.Context) (report.Outcome, error) {
	compiled, err := inputs.Compile(ctx, p.tracker.Getter(p.client, client.ObjectKeyFromObject(p.def)), p.def, p.Registry)
	if err != nil {
		return report.Outcome{}, err
	}
	p.problems, p.def.Status.ControllerServices = compiled.Problems, compiled.ControllerServices

	for _, step := range []func(context.Context) error{
		p.observe,
		p.boundAutoscaling,
		func(ctx context.Context) error { return p.want(ctx, compiled) },
		p.choose,
		p.awaitTurn,
	} {
		if err := step(ctx); err != nil {
			return report.Outcome{}, err
		}
	}
	if p.target == nil {
		return report.Refused(p.problems), nil
	}

	workers, err := p.deploy(ctx)
	if err != nil {
		return workers, err
	}
	switch workers = p.autoscale(ctx, workers); {
	case compiled.Problems.HasErrors():
		refused := report.Refused(p.problems)
		return report.Stalled(refused.Reason, "%s. %s", refused.Message, workers.Message), nil
	case p.queued:
		workers.Message += "; the upgrade to " + p.wanted.Name + " waits for other flows"
	case p.target != p.wanted:
		return report.Stalled("RolledBack", "Revision %s was rolled back. %s. %s", p.wanted.Name, p.wanted.failure, workers.Message), nil
	}
	return workers, nil
}

// observe reads the workers, and notes a revision that all of them run.
func (p *pass) observe(ctx context.Context) error {
	set := &appsv1.StatefulSet{}
	if found, err := p.find(ctx, p.def.Name, set); err != nil {
		return err
	} else if found {
		p.set = set
	}
	if err := p.listWorkers(ctx); err != nil {
		return err
	}

	status := &p.def.Status
	status.Selector = labels.FormatLabels(workload.Selector(p.def))
	status.Replicas, status.ReadyReplicas = int32(len(p.pods)), 0
	var current int32
	for i := range p.pods {
		if pod := &p.pods[i]; ready(pod) {
			status.ReadyReplicas++
			if p.set != nil && revisionOf(pod) == revisionOf(&p.set.Spec.Template) {
				current++
			}
		}
	}
	if current > 0 && current == status.Replicas && current >= *p.set.Spec.Replicas {
		status.LastGoodRevision = revisionOf(&p.set.Spec.Template)
	}
	return nil
}

func (p *pass) listWorkers(ctx context.Context) error {
	var pods corev1.PodList
	if err := p.cache.List(ctx, &pods, p.inFlow()...); err != nil {
		return fmt.Errorf("list the workers: %w", err)
	}
	p.pods = workersAmong(p.def, pods.Items)
	return nil
}

// want stores a flow that compiled. For one that did not, it carries on with the
// revision that was deployed last.
func (p *pass) want(ctx context.Context, compiled *inputs.Compiled) (err error) {
	if !compiled.Problems.HasErrors() {
		p.wanted, err = p.store(ctx, compiled)
		return err
	}
	name := p.def.Status.Revision
	if p.set != nil {
		name = cmp.Or(revisionOf(&p.set.Spec.Template), name)
	}
	p.wanted, err = p.load(ctx, name)
	return err
}

// choose settles on the wanted revision, unless it failed and there is a better one.
func (p *pass) choose(ctx context.Context) error {
	p.target = p.wanted
	if p.wanted != nil && (p.wanted.failure == "" || p.wanted.Name == p.def.Status.LastGoodRevision) {
		return nil
	}
	good, err := p.load(ctx, p.def.Status.LastGoodRevision)
	p.target = cmp.Or(good, p.wanted)
	return err
}

// deploy moves the workers one step towards the target. If that shows a new
// revision to be broken, it turns back at once.
func (p *pass) deploy(ctx context.Context) (report.Outcome, error) {
	p.def.Status.Revision = p.target.Name
	var outcome report.Outcome
	switch err := p.applyChildren(ctx); {
	case apierrors.IsInvalid(err):
		outcome = report.Stalled("Rejected", "Kubernetes rejected the workers: %v", err)
	case err != nil:
		return outcome, err
	default:
		if outcome, err = p.roll(ctx); err != nil {
			return outcome, err
		}
		if p.draining != "" && outcome.Condition != v1alpha1.ConditionStalled {
			outcome = report.Reconciling("Draining", "%s", p.draining)
		}
	}

	// With nothing to go back to, the workers keep trying: the cause may pass.
	lastGood := p.def.Status.LastGoodRevision
	if outcome.Condition != v1alpha1.ConditionStalled || p.target.failure != "" || lastGood == "" || lastGood == p.target.Name {
		return outcome, nil
	}
	if err := p.markFailed(ctx, p.target, outcome.Message); err != nil {
		return outcome, err
	}
	if err := p.choose(ctx); err != nil {
		return outcome, err
	}
	return p.deploy(ctx)
}

func (p *pass) inFlow() []client.ListOption {
	return []client.ListOption{client.InNamespace(p.def.Namespace), client.MatchingLabels(workload.Selector(p.def))}
}

// recheckIn arranges for another pass after d, unless one comes sooner.
func (p *pass) recheckIn(d time.Duration) {
	if d = max(d, time.Millisecond); p.recheck == 0 || d < p.recheck {
		p.recheck = d
	}
}

func (p *pass) warn(format string, args ...any) {
	p.problems = append(p.problems, component.Problem{Severity: component.Warning, Code: component.Invalid, Message: fmt.Sprintf(format, args...)})
}
