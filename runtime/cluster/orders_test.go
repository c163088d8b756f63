package cluster_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/store"
)

// order repeats an order until the worker is sealed.
func (s *site) order(w *worker, order cluster.Order) {
	operator := cluster.NewClient(s.credentials)
	defer operator.Close()
	order.PodUID, order.Seal = w.PodUID, true
	s.await("the seal", func() bool {
		report, err := operator.Ask(s.Context(), w.Pod, w.address, &order)
		return err == nil && report.Sealed
	})
}

func emptyBatch(w io.Writer) error {
	_, err := w.Write([]byte{0})
	return err
}

func TestAHandOffStreamsContent(t *testing.T) {
	s := newSite(t, 2)
	stays, leaves := s.start(0, "a", s.TempDir()), s.start(1, "b", s.TempDir())
	want := bytes.Repeat([]byte("0123456789"), 2<<20)
	writer, content, err := leaves.store.Copy(component.ContentOf(want), true)
	s.must(err)
	var tx store.Tx
	tx.Add(leaves.store.Queue("queue"), &store.Entry{FlowFile: component.FlowFile{Content: content}})
	s.must(leaves.store.Commit(&tx))
	writer.Release()

	s.order(leaves, cluster.Order{Action: cluster.HandOff, Workers: 1})
	entries, err := stays.store.Queue("queue").Take(nil, 1, 0)
	s.must(err)
	if got, err := entries[0].Content.Bytes(); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
}

func TestASealHoldsUntilALaterPodIsWanted(t *testing.T) {
	s, volume := newSite(t, 2), t.TempDir()
	other, w := s.start(0, "a", s.TempDir()), s.start(1, "sealer", volume)
	expectShut := func(when string) {
		t.Helper()
		var err error
		s.await("an answer", func() bool {
			err = other.Send(t.Context(), 1, engine.Transfer{Connection: "queue", Draining: true, HandOff: true}, emptyBatch)
			return err == nil || errors.Is(err, engine.ErrLeaving)
		})
		if w.engine.Ready() || err == nil {
			t.Fatalf("%s, the volume takes data", when)
		}
		w.stop()
	}
	s.order(w, cluster.Order{Action: cluster.Drain})
	expectShut("once sealed")
	w = s.start(1, "sealer", volume)
	expectShut("after a restart")
	s.scale(2, true)
	w = s.start(1, "second", volume)
	expectShut("in a flow that is stopping")

	s.scale(1, false)
	w = s.start(1, "third", volume)
	if w.engine.Ready() {
		t.Fatal("a worker that is leaving takes data")
	}
	s.scale(2, false)
	s.await("the volume's return to use", w.engine.Ready)
}

func TestAVolumeWithAComponentsFilesIsNotSealed(t *testing.T) {
	s, volume := newSite(t, 1), t.TempDir()
	s.must(os.CopyFS(volume, fstest.MapFS{"components/cache/entries": {Data: []byte("x")}}))
	w, operator := s.start(0, "a", volume), cluster.NewClient(s.credentials)
	defer operator.Close()
	var report cluster.Report
	s.await("the drain", func() bool {
		report, _ = operator.Ask(t.Context(), w.Pod, w.address, &cluster.Order{PodUID: "a", Action: cluster.Drain, Seal: true})
		return report.Done
	})
	if report.Sealed || !report.Files {
		t.Errorf("got %+v", report)
	}
}

func TestOnlyTheOperatorGivesOrders(t *testing.T) {
	s := newSite(t, 1)
	w := s.start(0, "a", s.TempDir())
	stranger, err := cluster.NewCredentials("orders")
	s.must(err)
	stranger["ca.crt"] = s.credentials["ca.crt"]
	peer := maps.Clone(s.credentials)
	peer["operator.crt"], peer["operator.key"] = peer["worker.crt"], peer["worker.key"]
	for name, c := range map[string]struct {
		credentials    map[string][]byte
		pod, uid, want string
	}{
		"another flow's operator": {stranger, "orders-0", "a", ""},
		"a worker":                {peer, "orders-0", "a", "Forbidden"},
		"for another worker":      {s.credentials, "orders-1", "a", "this is orders-0"},
		"for an earlier pod":      {s.credentials, "orders-0", "z", "another pod"},
	} {
		caller := cluster.NewClient(c.credentials)
		_, err := caller.Ask(t.Context(), c.pod, w.address, &cluster.Order{PodUID: c.uid, Action: cluster.Drop})
		if caller.Close(); err == nil || !strings.Contains(err.Error(), c.want) || !w.engine.Ready() {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEveryWorkerAsksTheFirst(t *testing.T) {
	s := newSite(t, 2)
	workers := []*worker{s.start(0, "a", s.TempDir()), s.start(1, "b", s.TempDir())}
	for _, w := range workers {
		w.Answer("cache", func(_ context.Context, request []byte) ([]byte, error) { return append(request, w.Pod...), nil })
	}
	for _, w := range workers {
		if got, err := w.AskFirst(t.Context(), "cache", []byte("from ")); err != nil || string(got) != "from orders-0" {
			t.Errorf("%s got %q and %v", w.Pod, got, err)
		}
	}
}
