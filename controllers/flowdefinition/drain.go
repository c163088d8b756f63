package flowdefinition

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/engine"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=patch

// A pod is annotated before it is given an order, so that any later operator
// knows that it has to go, and when its time is up.
const (
	orderAnnotation   = "millrace.dev/order"
	orderedAnnotation = "millrace.dev/ordered-at"
)

const (
	defaultDrainTimeout = 2 * time.Minute
	// A draining worker is asked every drainPoll, and has askTimeout to answer.
	drainPoll, askTimeout = time.Second, 3 * time.Second
)

var errNotRunning = errors.New("it is not running")

func orderOf(pod *corev1.Pod) cluster.Action { return cluster.Action(pod.Annotations[orderAnnotation]) }

// An answer is a worker's report, or why there is none.
type answer struct {
	pod *corev1.Pod
	cluster.Report
	err error
}

// left says what the worker's volume holds, or returns "" if nothing.
func (a answer) left() string {
	if a.err != nil {
		return fmt.Sprintf("any FlowFiles that its worker had, which could not be asked (%v)", a.err)
	}
	if a.Files && len(a.Backlogs) == 0 {
		return "its components' own files"
	}
	return describe(a.Backlogs)
}

func describe(backlogs []engine.Backlog) string {
	const named = 5
	var parts []string
	for _, b := range backlogs[:min(len(backlogs), named)] {
		parts = append(parts, fmt.Sprintf("%s in %.100q", flowFiles(b.FlowFiles), b.Name))
	}
	if len(backlogs) > named {
		parts = append(parts, "and more")
	}
	return strings.Join(parts, ", ")
}

func flowFiles(n int64) string {
	if n == 1 {
		return "1 FlowFile"
	}
	return fmt.Sprintf("%d FlowFiles", n)
}

// ask calls the workers at once, with an order if there is one.
func (p *pass) ask(ctx context.Context, pods []*corev1.Pod, order *cluster.Order) []answer {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	workers := cluster.NewClient(p.credentials)
	defer workers.Close()
	answers := make([]answer, len(pods))
	var calls sync.WaitGroup
	for i, pod := range pods {
		a := &answers[i]
		if a.pod = pod; pod.Status.PodIP == "" || containerStatus(pod).State.Running == nil || p.credentials == nil {
			a.err = errNotRunning
			continue
		}
		own := order
		if order != nil {
			own = new(*order)
			own.PodUID = string(pod.UID)
		}
		calls.Go(func() {
			a.Report, a.err = workers.Ask(ctx, pod.Name, workload.PeerAddress(pod), own)
		})
	}
	calls.Wait()
	return answers
}

// drain takes the workers one step through an order. It returns their last answers
// once each has finished, cannot run or is out of time. Until then it returns nil,
// and notes in p.draining what is left.
func (p *pass) drain(ctx context.Context, pods []*corev1.Pod, order cluster.Order) ([]answer, error) {
	for _, pod := range pods {
		if err := p.noteOrder(ctx, pod, order.Action); err != nil {
			return nil, err
		}
	}
	// A sealed worker takes nothing from the others, so none is sealed until all are done.
	rounds := []bool{false}
	if order.Seal {
		rounds = append(rounds, true)
	}
	var answers []answer
	for _, order.Seal = range rounds {
		answers = p.ask(ctx, pods, &order)
		if at := slices.IndexFunc(answers, func(a answer) bool { return !p.finished(a, order) }); at >= 0 {
			p.draining, p.recheck = p.progress(answers[at]), drainPoll
			return nil, nil
		}
	}
	return answers, nil
}

func (p *pass) noteOrder(ctx context.Context, pod *corev1.Pod, action cluster.Action) error {
	if orderOf(pod) == action {
		return nil
	}
	patch := client.MergeFromWithOptions(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, orderAnnotation, string(action))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, orderedAnnotation, time.Now().UTC().Format(time.RFC3339))
	if err := p.client.Patch(ctx, pod, patch, fieldOwner); err != nil {
		return fmt.Errorf("mark %s as draining: %w", pod.Name, err)
	}
	return nil
}

func (p *pass) finished(a answer, order cluster.Order) bool {
	switch {
	case !time.Now().Before(p.deadline(a.pod)):
		return true
	case a.err != nil:
		// One that is between two runs of its container is worth the wait.
		return errors.Is(a.err, errNotRunning) && (a.pod.Status.PodIP == "" || p.credentials == nil || stuck(a.pod))
	}
	return a.Done && (!order.Seal || a.Sealed || a.Files || len(a.Backlogs) > 0)
}

// stuck reports whether the kubelet has given up on starting the worker soon.
func stuck(pod *corev1.Pod) bool {
	return containerStatus(pod).State.Waiting != nil && crash(pod) != ""
}

func (p *pass) drainTimeout() time.Duration {
	if seconds := p.def.Spec.DrainTimeoutSeconds; seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return defaultDrainTimeout
}

func (p *pass) deadline(pod *corev1.Pod) time.Time {
	since, _ := time.Parse(time.RFC3339, pod.Annotations[orderedAnnotation]) // one that is damaged is long past
	if deleted := p.def.DeletionTimestamp; deleted != nil && deleted.Time.Before(since) {
		since = deleted.UTC()
	}
	return since.Add(p.drainTimeout())
}

func (p *pass) progress(a answer) string {
	doing := "is stopping its sources"
	if a.err != nil {
		doing = "does not answer: " + a.err.Error()
	} else if left := a.left(); left != "" {
		doing = "still has " + left
	}
	return fmt.Sprintf("Worker %s %s; it has until %s", a.pod.Name, doing, p.deadline(a.pod).Format(time.RFC3339))
}
