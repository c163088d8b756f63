package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// A backend is a service that records its life, and cannot start before up.
type backend struct {
	name   string
	up     time.Time
	record func(string)
}

func (b *backend) String() string { return b.name }
func (b *backend) Stop(ctx) error { b.record("stop " + b.name); return nil }

func (b *backend) Start(ctx) error {
	if time.Now().Before(b.up) {
		return component.Retry(errors.New("connection refused"))
	}
	b.record("start " + b.name)
	return nil
}

var usesBackend = []component.Property{{Name: "Uses", Service: component.Interface[fmt.Stringer]()}}

func (r *rig) addService(b *backend, uses string) *flow.Service {
	r.definitions = append(r.definitions, &component.Definition{
		Type: b.name, Properties: usesBackend,
		NewService: func(*component.Config) (any, error) { return b, nil },
	})
	service := flow.Service{Component: flow.Component{ID: b.name, Name: b.name, Type: b.name}}
	service.Properties = component.Properties{"Uses": {Text: uses}}
	r.plan.Services = append(r.plan.Services, service)
	return &r.plan.Services[len(r.plan.Services)-1]
}

func TestAServiceThatIsDownHoldsBackOnlyItsUsers(t *testing.T) {
	simulate(t, func(r *rig) {
		var mu sync.Mutex
		var events []string
		record := func(event string) {
			mu.Lock()
			defer mu.Unlock()
			events = append(events, event)
		}
		r.between(forward).Properties.Set("Uses", "lookup")
		r.definitions[0].Properties = usesBackend
		r.addService(&backend{"pool", time.Now().Add(time.Minute), record}, "")
		r.addService(&backend{"lookup", time.Time{}, record}, "pool")
		r.addService(&backend{"unused", time.Time{}, record}, "").OnDemand = true
		n, _ := r.add("other", ticker)
		n.Schedule.Period = time.Hour
		r.connect("ticks", "other", "success", "end")

		r.start("a")
		r.wantLen("ticks", 1)
		r.wantLen("in", 1)
		r.pass(2 * time.Minute)
		r.wantOut("a")
		r.must(r.stop())
		if want := []string{"start pool", "start lookup", "stop lookup", "stop pool"}; !slices.Equal(events, want) {
			r.Errorf("events = %q, want %q", events, want)
		}
	})
}

func TestAMisconfiguredComponentStopsTheStart(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(forward)
		r.definitions[0].Relationships = append(r.definitions[0].Relationships, component.Relationship{Name: "matched"})
		if err := r.open(); err == nil || !strings.Contains(err.Error(), `p (p): relationship "matched" leads nowhere`) {
			r.Errorf("got %v", err)
		}
	})
}

func TestStoppingFinishesWorkOrLeavesItQueued(t *testing.T) {
	for work, want := range map[time.Duration][2]int64{time.Second: {1, 1}, time.Hour: {2, 0}} {
		simulate(t, func(r *rig) {
			r.between(transformer(func(c ctx, s session, f *flowFile) error {
				select {
				case <-time.After(work):
					return forward(c, s, f)
				case <-c.Done():
					return c.Err()
				}
			}))
			r.start("a", "b")
			r.must(r.stop())
			r.must(r.open())
			r.wantLen("in", want[0])
			r.wantLen("out", want[1])
			r.wantLen("failed", 0)
		})
	}
}

func TestARemovedConnectionKeepsItsData(t *testing.T) {
	simulate(t, func(r *rig) {
		r.between(forward)
		r.start("a")
		r.must(r.stop())
		all := r.plan.Connections
		r.plan.Connections = all[:1]
		r.start()
		r.must(r.stop())
		if !strings.Contains(r.logged(), "connection=out flowFiles=1") {
			r.Errorf("the log is\n%s", r.logged())
		}
		r.plan.Connections = all
		r.start()
		r.wantOut("a")
	})
}

// A door is a listener that hands its inlet to the test.
type door chan component.Inlet

func (d door) Listen(c ctx, in component.Inlet) error {
	d <- in
	<-c.Done()
	return nil
}

func TestAListenerIsRefusedUnderBackPressure(t *testing.T) {
	simulate(t, func(r *rig) {
		d := make(door, 1)
		r.add("listen", d)
		r.connect("out", "listen", "success", "end").MaxCount = 1
		r.start()
		in := <-d
		fill := func(s session) error { return ticker(r.Context(), s) }
		r.must(in.Accept(r.Context(), fill))
		if err := in.Accept(r.Context(), fill); !errors.Is(err, component.ErrBackPressure) || !r.engine.Ready() {
			r.Errorf("got %v", err)
		}
	})
}
