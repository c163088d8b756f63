package cluster

import (
	"context"
	"errors"
	"math"
	"net/http"
	"time"
)

// forever is the duration of a Lease that cannot be taken from its holder.
//
// A flow's only worker holds it so. It then needs no renewals, and stays the
// primary while the API server is out of reach. That is safe even if the flow is
// scaled up meanwhile, since the newcomers wait until it has shortened the Lease.
const forever = math.MaxInt32

// A term is one stretch as the primary.
type term struct {
	epoch int64
	// lose ends it at once.
	lose func()
}

// The holder renews five times in a Lease's duration. After two thirds of it
// with no renewal its work is interrupted, and soon after that its process ends.
func (m *Member) renewEvery() time.Duration { return m.LeaseDuration / 5 }
func (m *Member) validFor() time.Duration   { return m.LeaseDuration * 2 / 3 }
func (m *Member) stopWithin() time.Duration { return m.LeaseDuration / 4 }

// Campaign implements [engine.Cluster].
func (m *Member) Campaign(ctx context.Context, lead func(stop, abort context.Context)) {
	for ctx.Err() == nil {
		wait := time.Hour
		if l := m.lease.Load(); l != nil && m.self < int(m.workers.Load()) {
			// A StatefulSet has one pod of a name, so a Lease in this name is from an earlier run.
			wait = time.Until(l.seen.Add(time.Duration(l.Spec.Seconds) * time.Second))
			if l.Spec.Holder == "" || l.Spec.Holder == m.Pod || wait <= 0 {
				asked := time.Now()
				if err := m.acquire(ctx, l); err == nil {
					m.serveTerm(ctx, asked, lead)
				} else if l.Spec.Holder != m.Pod && codeOf(err) != http.StatusConflict {
					// The holder may be cut off too, with state that it could not store. It
					// gets a whole duration to come back, from when the API server does.
					m.forget(l)
				}
				wait = m.renewEvery()
			}
		}
		select {
		case <-m.changed:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func (m *Member) leasePath() string { return m.leases() + "/" + LeaseName(m.flow) }

func microTime() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000000Z") }

// acquire takes the Lease, if it is still as l.
func (m *Member) acquire(ctx context.Context, l *lease) error {
	return m.api.patch(ctx, m.leasePath(), mergePatch, object{
		"metadata": metadata{ResourceVersion: l.Metadata.ResourceVersion},
		"spec": object{
			"holderIdentity": m.Pod, "leaseDurationSeconds": m.LeaseDuration / time.Second, "acquireTime": microTime(), "renewTime": microTime(),
		},
	})
}

// pass gives the Lease to holder for a time, if it is still this worker's.
func (m *Member) pass(ctx context.Context, holder string, seconds int32) error {
	return m.api.patch(ctx, m.leasePath(), jsonPatch, []object{
		{"op": "test", "path": "/spec/holderIdentity", "value": m.Pod},
		{"op": "add", "path": "/spec/holderIdentity", "value": holder},
		{"op": "add", "path": "/spec/leaseDurationSeconds", "value": seconds},
		{"op": "add", "path": "/spec/renewTime", "value": microTime()},
	})
}

// serveTerm leads for as long as the Lease, which was asked for at the given time,
// is surely this worker's. It gives the Lease up only once lead has returned.
func (m *Member) serveTerm(ctx context.Context, asked time.Time, lead func(stop, abort context.Context)) {
	stop, resign := context.WithCancel(ctx)
	held, lose := context.WithCancel(context.WithoutCancel(ctx))
	defer resign()
	defer context.AfterFunc(held, resign)()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer lose()
		if epoch, ok := m.beginEpoch(stop); ok {
			m.log.Info("This worker is the primary", "epoch", epoch)
			m.term.Store(&term{epoch, lose})
			lead(stop, held)
			m.term.Store(nil)
			m.log.Info("This worker is no longer the primary", "lostLease", held.Err() != nil)
		}
	}()
	m.keepRenewing(held, asked, resign, lose)

	select {
	case <-done:
	case <-time.After(m.stopWithin()):
		m.Exit(errors.New("a primary-only processor did not stop when the worker lost its Lease"))
		<-done
	}
	// If this fails, the Lease runs out by itself.
	_ = m.pass(context.WithoutCancel(ctx), "", 1)
}

// keepRenewing returns once held has ended, and calls lose to end it if it must.
func (m *Member) keepRenewing(held context.Context, renewed time.Time, resign, lose func()) {
	expiry := time.AfterFunc(time.Until(renewed.Add(m.validFor())), lose)
	defer expiry.Stop()
	ticks := time.NewTicker(m.renewEvery())
	defer ticks.Stop()
	for lasting, due := false, false; held.Err() == nil; {
		l, workers := m.lease.Load(), int(m.workers.Load())
		if m.self >= workers {
			resign()
		}
		sole, seconds := m.self == 0 && workers == 1, int32(m.LeaseDuration/time.Second)
		if sole {
			seconds = forever
		}
		settled := lasting && sole && l != nil && l.Spec.Holder == m.Pod && l.Spec.Seconds == forever
		if !settled && (due || lasting || sole) {
			asked := time.Now()
			if lasting {
				// The request may shorten the Lease even if no answer comes.
				lasting = false
				expiry.Reset(m.validFor())
			}
			switch err := m.pass(held, m.Pod, seconds); {
			case err == nil && sole:
				lasting = true
				expiry.Stop()
			case err == nil:
				expiry.Reset(time.Until(asked.Add(m.validFor())))
			case codeOf(err) == http.StatusUnprocessableEntity, codeOf(err) == http.StatusNotFound:
				lose() // it is another's, or gone
			}
		}
		select {
		case <-ticks.C:
			due = true
		case <-m.changed:
			due = false
		case <-held.Done():
		}
	}
}
