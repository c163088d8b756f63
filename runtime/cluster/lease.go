package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
)

// The operator's annotations of the Lease.
const (
	// WorkersAnnotation is the number of workers that share the load. Any with a
	// number from there up is leaving.
	WorkersAnnotation = "millrace.dev/workers"
	// StoppingAnnotation is "true" while all of them are to stop.
	StoppingAnnotation = "millrace.dev/stopping"
)

const firstRetry, lastRetry = 200 * time.Millisecond, 5 * time.Second

type lease struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Holder  string `json:"holderIdentity"`
		Seconds int32  `json:"leaseDurationSeconds"`
	} `json:"spec"`
	// seen is when this version was first seen. Expiry counts from then, so clocks need not agree.
	seen time.Time
}

func (m *Member) leases() string {
	return "/apis/coordination.k8s.io/v1/namespaces/" + m.Namespace + "/leases"
}

func (m *Member) keepWatching(ctx context.Context) {
	for delay := firstRetry; ctx.Err() == nil; delay = min(2*delay, lastRetry) {
		before := m.lease.Load()
		err := m.watch(ctx)
		if m.lease.Load() != before {
			delay = firstRetry
		}
		// A new Role takes a moment to apply, so the first failures are routine.
		if err != nil && ctx.Err() == nil && delay > time.Second && delay < lastRetry {
			m.log.Warn("Cannot follow the flow's Lease, and will keep trying", "error", err)
		}
		sleep(ctx, delay)
	}
}

// watch follows the Lease from its current version, until the API server hangs up.
func (m *Member) watch(ctx context.Context) error {
	ctx, restart := context.WithCancel(ctx)
	defer restart()
	m.restartWatch.Store(restart)
	body, err := m.api.open(ctx, http.MethodGet, m.leases()+"?watch=true&fieldSelector=metadata.name%3D"+LeaseName(m.flow), "", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for events := json.NewDecoder(body); ; {
		var event struct {
			Type   string `json:"type"`
			Object lease  `json:"object"`
		}
		if err := events.Decode(&event); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch event.Type {
		case "ADDED", "MODIFIED":
			m.observe(&event.Object)
		case "DELETED":
			m.lease.Store(nil)
		}
		select {
		case m.changed <- struct{}{}:
		default:
		}
	}
}

// forget has the Lease read afresh, if l is still the latest.
func (m *Member) forget(l *lease) {
	if m.lease.CompareAndSwap(l, nil) {
		m.restartWatch.Load().(context.CancelFunc)()
	}
}

func (m *Member) observe(l *lease) {
	l.seen = time.Now()
	if old := m.lease.Load(); old != nil && old.Metadata.ResourceVersion == l.Metadata.ResourceVersion {
		l.seen = old.seen
	}
	workers, _ := strconv.ParseInt(l.Metadata.Annotations[WorkersAnnotation], 10, 32) // 0 is unknown
	m.workers.Store(int32(workers))
	m.lease.Store(l)
	if m.self < int(workers) && l.Metadata.Annotations[StoppingAnnotation] != "true" {
		m.unseal()
	}
}
