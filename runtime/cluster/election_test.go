package cluster_test

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/runtime/cluster"
)

// campaign has w lead whenever it can, until resign, and fails if another is leading then.
func (s *site) campaign(w *worker, leaders *atomic.Int32) (resign func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() {
		w.Campaign(ctx, func(stop, abort context.Context) {
			if leaders.Add(1) > 1 {
				s.Errorf("%s leads while another does", w.Pod)
			}
			defer leaders.Add(-1)
			<-stop.Done()
			// The work in progress takes longer than the Lease lasts, unless it is interrupted.
			select {
			case <-abort.Done():
			case <-time.After(leaseDuration + time.Second):
			case <-s.Context().Done():
			}
		})
	})
	resign = func() {
		cancel()
		group.Wait()
	}
	s.Cleanup(func() { w.cutOff.Store(false); resign() })
	return resign
}

func (s *site) pair(leaders *atomic.Int32) (first, second *worker, resign func()) {
	first, second = s.start(0, "a", s.TempDir()), s.start(1, "b", s.TempDir())
	resign = s.campaign(first, leaders)
	s.await("a primary", first.IsPrimary)
	s.campaign(second, leaders)
	return first, second, resign
}

func TestTheLeasePassesOnlyOnceTheWorkHasStopped(t *testing.T) {
	s := newSite(t, 2)
	_, second, resign := s.pair(new(atomic.Int32))
	resign()
	s.await("the failover", second.IsPrimary)
}

func TestAPrimaryThatIsCutOffStopsBeforeItIsReplaced(t *testing.T) {
	s := newSite(t, 2)
	first, second, _ := s.pair(new(atomic.Int32))
	first.cutOff.Store(true)
	s.await("the failover", second.IsPrimary)
	first.cutOff.Store(false)
	second.cutOff.Store(true)
	s.await("the way back", first.IsPrimary)
}

func TestThePrimaryKeepsItsPlaceThroughAnOutageOfAll(t *testing.T) {
	s := newSite(t, 2)
	first, second, _ := s.pair(new(atomic.Int32))
	first.cutOff.Store(true)
	second.cutOff.Store(true)
	s.await("the primary to pause", func() bool { return !first.IsPrimary() })
	time.Sleep(2 * leaseDuration)
	second.cutOff.Store(false)
	first.cutOff.Store(false)
	if s.await("a primary", func() bool { return first.IsPrimary() || second.IsPrimary() }); second.IsPrimary() {
		t.Error("the primary changed")
	}
}

func TestASoleWorkerLeadsWithoutTheAPIServer(t *testing.T) {
	s, leaders := newSite(t, 1), new(atomic.Int32)
	first := s.start(0, "a", s.TempDir())
	s.campaign(first, leaders)
	lasts := func(want bool) func() bool {
		return func() bool {
			lease := workload.Lease(s.def, 0, false)
			s.must(kube.Get(s.Context(), client.ObjectKeyFromObject(lease), lease))
			return lease.Spec.LeaseDurationSeconds != nil && *lease.Spec.LeaseDurationSeconds > 3600 == want
		}
	}
	s.await("a primary", first.IsPrimary)
	s.await("a lasting Lease", lasts(true))
	time.Sleep(leaseDuration / 3) // for the answer to reach the worker
	first.cutOff.Store(true)

	s.scale(2, false)
	second := s.start(1, "b", s.TempDir())
	s.campaign(second, leaders)
	if time.Sleep(leaseDuration + time.Second); !first.IsPrimary() || second.IsPrimary() {
		t.Fatal("the primary changed")
	}
	first.cutOff.Store(false)
	s.await("a Lease that can pass", lasts(false))
}

func TestAFormerPrimaryCannotWrite(t *testing.T) {
	s := newSite(t, 2)
	first, second := s.start(0, "a", s.TempDir()), s.start(1, "b", s.TempDir())
	// The first leads on as if it had been frozen, and learns nothing of the Lease.
	frozen, thaw := context.WithCancel(t.Context())
	first.Exit = func(error) {}
	var group sync.WaitGroup
	group.Go(func() { first.Campaign(frozen, func(_, _ context.Context) { <-frozen.Done() }) })
	defer func() { thaw(); group.Wait() }()
	s.await("a primary", first.IsPrimary)
	set := func(w *worker, value string) error {
		return w.UpdateState(t.Context(), true, func(state map[string]string) { state["offset"] = value })
	}
	s.must(set(first, "1"))
	first.cutOff.Store(true)
	s.campaign(second, new(atomic.Int32))
	s.await("the failover", second.IsPrimary)
	first.cutOff.Store(false)

	if err := set(first, "2"); !errors.Is(err, cluster.ErrNotPrimary) {
		t.Errorf("the former primary's write: %v", err)
	}
	s.must(second.UpdateState(t.Context(), false, func(state map[string]string) {
		if state["offset"] != "1" {
			t.Errorf("the state is %v", state)
		}
	}))
}

func TestStateLosesNoUpdateAndHasALimit(t *testing.T) {
	s := newSite(t, 3)
	var w *worker
	var group sync.WaitGroup
	for n := range 3 {
		writer := s.start(n, "a", s.TempDir())
		w = writer
		group.Go(func() {
			for range 10 {
				if err := writer.UpdateState(t.Context(), false, func(state map[string]string) { state["tally"] += "|" }); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()

	var noise strings.Builder
	for noise.Len() < 2*cluster.MaxState {
		noise.WriteString(rand.Text())
	}
	err := w.UpdateState(t.Context(), false, func(state map[string]string) {
		if len(state["tally"]) != 30 {
			t.Errorf("the tally is %d", len(state["tally"]))
		}
		state["noise"] = noise.String()
	})
	if err == nil || !strings.Contains(err.Error(), "the limit is") {
		t.Errorf("too much state: %v", err)
	}
}

func TestAWorkerReachesOnlyItsOwnObjects(t *testing.T) {
	s := newSite(t, 1)
	s.start(0, "a", s.TempDir()) // so the Role is in force
	for _, request := range []authorizationv1.ResourceAttributes{
		{Verb: "get", Resource: "configmaps", Name: "other-cluster-state"},
		{Verb: "list", Resource: "configmaps"},
		{Verb: "delete", Resource: "configmaps", Name: "orders-cluster-state"},
		{Verb: "get", Resource: "secrets", Name: "orders-cluster-tls"},
		{Verb: "patch", Group: "coordination.k8s.io", Resource: "leases", Name: "other-primary"},
	} {
		request.Namespace = s.def.Namespace
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + s.def.Namespace + ":orders-worker", ResourceAttributes: &request,
		}}
		if s.must(kube.Create(t.Context(), review)); review.Status.Allowed {
			t.Errorf("a worker may %+v", request)
		}
	}
}
