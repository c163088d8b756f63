package flowdefinition

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/autoscale"
	"millrace.dev/millrace/controllers/report"
)

const defaultScaleDownDelay = 5 * time.Minute

// boundAutoscaling keeps the autoscaler's count, which lives in the status, within
// the spec's bounds. It starts from the workers that there are, so that neither
// turning autoscaling on nor losing the status, as in a restore, removes any.
func (p *pass) boundAutoscaling(context.Context) error {
	spec, status := p.def.Spec.Autoscaling, &p.def.Status
	if spec == nil {
		status.Autoscaling = nil
		p.histories.Delete(client.ObjectKeyFromObject(p.def))
		return nil
	}
	if status.Autoscaling == nil {
		status.Autoscaling = &v1alpha1.AutoscalingStatus{}
		if p.set != nil {
			status.Autoscaling.Replicas = *p.set.Spec.Replicas
		}
	}
	status.Autoscaling.Replicas = spec.Clamp(status.Autoscaling.Replicas)
	return nil
}

// autoscale samples a flow whose workers have settled. It only notes a decision in
// the status: the next pass acts on it, once no operator can forget it.
func (p *pass) autoscale(ctx context.Context, settled report.Outcome) report.Outcome {
	status := p.def.Status.Autoscaling
	if status == nil || settled.Condition != v1alpha1.ConditionReady || p.wantedWorkers() == 0 || p.target.SingleWorker {
		return settled
	}
	key, interval := client.ObjectKeyFromObject(p.def), cmp.Or(p.SampleInterval, autoscale.Interval)
	kept, _ := p.histories.Load(key)
	history, _ := kept.(autoscale.History)
	if n := len(history); n > 0 && time.Since(history[n-1].Time) < interval {
		p.recheckIn(interval - time.Since(history[n-1].Time))
		return settled
	}
	p.recheckIn(interval)
	sample, err := p.sample(ctx)
	if err != nil {
		p.histories.Delete(key)
		p.warn("autoscaling waits, because %v", err)
		return settled
	}
	policy := p.policy()
	history = history.Add(sample, policy)
	p.histories.Store(key, history)

	wanted, reason := autoscale.Decide(policy, status.Replicas, history)
	if wanted == status.Replicas {
		return settled
	}
	outcome := report.Reconciling("Autoscaling", "Going from %d to %d workers, because %s", status.Replicas, wanted, reason)
	*status = v1alpha1.AutoscalingStatus{Replicas: wanted, Reason: reason, LastScaleTime: new(metav1.Now())}
	p.recheckIn(0)
	return outcome
}

func (p *pass) sample(ctx context.Context) (sample autoscale.Sample, err error) {
	for _, a := range p.ask(ctx, p.slots(), nil) {
		if a.err != nil {
			// The error itself would differ each time, and with it the status.
			return sample, fmt.Errorf("the operator cannot reach worker %s; see that no NetworkPolicy is in the way", a.pod.Name)
		}
		sample.Processes += fmt.Sprintf("%s/%d ", a.pod.UID, containerStatus(a.pod).RestartCount)
		sample.CPU += a.CPU
		for _, backlog := range a.Backlogs {
			if !backlog.Removed {
				sample.Queued += backlog.FlowFiles
			}
		}
	}
	sample.Time = time.Now()
	return sample, nil
}

func (p *pass) policy() autoscale.Policy {
	spec, resources := p.def.Spec.Autoscaling, p.target.Resources
	policy := autoscale.Policy{Min: spec.Clamp(0), Max: spec.MaxReplicas, DownDelay: defaultScaleDownDelay}
	if seconds := spec.ScaleDownDelaySeconds; seconds != nil {
		policy.DownDelay = time.Duration(*seconds) * time.Second
	}
	const share = 0.75
	switch limit := resources.Limits[corev1.ResourceCPU]; {
	case spec.TargetCPU != nil && spec.TargetCPU.Sign() > 0:
		policy.TargetCPU = spec.TargetCPU.AsApproximateFloat64()
	case limit.Sign() > 0:
		policy.TargetCPU = share * limit.AsApproximateFloat64()
	default:
		policy.TargetCPU = share * max(resources.Requests.Cpu().AsApproximateFloat64(), 1)
	}
	return policy
}
