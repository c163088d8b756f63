package engine_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/store"
	"millrace.dev/millrace/runtime/store/crashfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	ctx      = context.Context
	session  = component.Session
	flowFile = component.FlowFile

	transformer func(ctx, session, *flowFile) error
	processor   func(ctx, session) error
)

func (f transformer) Transform(c ctx, s session, file *flowFile) error { return f(c, s, file) }
func (f processor) Trigger(c ctx, s session) error                     { return f(c, s) }

const penalty = 30 * time.Second

// A rig is a flow under test, on a simulated disk and, inside synctest, a simulated clock.
type rig struct {
	*testing.T
	plan        flow.Plan
	definitions []*component.Definition
	fs          *crashfs.FS
	options     []store.Option
	store       *store.Store
	engine      *engine.Engine
	cluster     engine.Cluster
	stop        func() error

	mu  sync.Mutex
	log bytes.Buffer
}

func simulate(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, fs: crashfs.New(), stop: func() error { return nil }}
		defer func() { _ = r.stop() }()
		test(r)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// add adds a processor of its own type. Both its relationships are terminated until connected.
func (r *rig) add(id string, implementation any) (*flow.Node, *component.Definition) {
	d := &component.Definition{
		Type:          id,
		Relationships: []component.Relationship{{Name: "success", Optional: true}, {Name: "failure", Optional: true}},
		Dynamic:       &component.Property{},
	}
	switch it := implementation.(type) {
	case component.Transformer:
		d.NewTransformer = func(*component.Config) (component.Transformer, error) { return it, nil }
	case component.Processor:
		d.Input = component.InputAllowed
		d.NewProcessor = func(*component.Config) (component.Processor, error) { return it, nil }
	case component.Listener:
		d.NewListener = func(*component.Config) (component.Listener, error) { return it, nil }
	}
	return r.addType(id, d, nil), d
}

func (r *rig) addType(id string, d *component.Definition, properties map[string]string) *flow.Node {
	r.definitions = append(r.definitions, d)
	n := flow.Node{
		Component: flow.Component{ID: id, Name: id, Type: d.Type}, Kind: flow.Processor,
		Schedule: flow.Schedule{Penalty: penalty, Yield: time.Second},
	}
	n.Properties = component.Properties{}
	for key, value := range properties {
		n.Properties.Set(key, value)
	}
	for _, relationship := range d.Relationships {
		n.Terminated = append(n.Terminated, relationship.Name)
	}
	r.plan.Nodes = append(r.plan.Nodes, n)
	return &r.plan.Nodes[len(r.plan.Nodes)-1]
}

// connect adds the queue id. An end that is not a processor becomes a funnel.
func (r *rig) connect(id, from, relationship, to string) *flow.Connection {
	for _, end := range []string{from, to} {
		known := false
		for _, n := range r.plan.Nodes {
			known = known || n.ID == end
		}
		if !known {
			r.plan.Nodes = append(r.plan.Nodes, flow.Node{Component: flow.Component{ID: end, Name: end}, Kind: flow.Funnel})
		}
	}
	r.plan.Connections = append(r.plan.Connections, flow.Connection{ID: id, Name: id, From: from, To: to, Relationships: []string{relationship}})
	return &r.plan.Connections[len(r.plan.Connections)-1]
}

// between puts the processor p between the queues in, out and failed.
func (r *rig) between(implementation any) *flow.Node {
	r.add("p", implementation)
	at := len(r.plan.Nodes) - 1
	r.connect("in", "feed", "", "p")
	r.connect("out", "p", "success", "end")
	r.connect("failed", "p", "failure", "end")
	return &r.plan.Nodes[at]
}

func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// open starts the flow without running it.
func (r *rig) open() (err error) {
	r.Helper()
	log := slog.New(slog.NewTextHandler(r, nil))
	r.store, err = store.Open(r.fs, log, r.options...)
	r.must(err)
	r.engine, err = engine.New(&r.plan, engine.Options{Registry: component.NewRegistry(r.definitions...), Store: r.store, Log: log, Cluster: r.cluster})
	r.must(err)
	r.stop = sync.OnceValue(func() error {
		grace, cancel := context.WithTimeout(context.Background(), 20*time.Second)
		defer cancel()
		r.must(r.engine.Stop(grace))
		return r.store.Close()
	})
	return r.engine.Start(r.Context())
}

// start runs the flow on the given contents of the queue in.
func (r *rig) start(contents ...string) {
	r.Helper()
	r.must(r.open())
	r.put("in", contents...)
	r.run()
	synctest.Wait()
}

func (r *rig) run() {
	running, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() { _ = r.engine.Run(running) })
	stop := r.stop
	r.stop = func() error {
		cancel()
		group.Wait()
		return stop()
	}
}

// put queues FlowFiles whose attribute priority is their content.
func (r *rig) put(queue string, contents ...string) {
	var tx store.Tx
	for _, text := range contents {
		f := newFile(text)
		f.Set("priority", text[:min(len(text), 10)])
		w, content, err := r.store.Copy(f.Content, true)
		defer w.Release()
		r.must(err)
		f.Content = content
		tx.Add(r.store.Queue(queue), &store.Entry{FlowFile: *f})
	}
	r.must(r.store.Commit(&tx))
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) wantLen(queue string, want int64) {
	r.Helper()
	if got := r.store.Queue(queue).Len(); got != want {
		r.Fatalf("queue %s holds %d, want %d\n%s", queue, got, want, r.logged())
	}
}

// take empties a queue without removing anything from the store.
func (r *rig) take(queue string) (files []*store.Entry, contents []string) {
	files, err := r.store.Queue(queue).Take(nil, 1<<30, store.Never)
	r.must(err)
	for _, f := range files {
		contents = append(contents, contentOf(&f.FlowFile))
	}
	return files, contents
}

func newFile(content string) *flowFile {
	f := component.NewFlowFile()
	f.Content = component.ContentOf([]byte(content))
	return f
}

func contentOf(f *flowFile) string {
	data, _ := io.ReadAll(f.Content.Reader())
	return string(data)
}

var forward = transformer(func(_ ctx, s session, f *flowFile) error {
	s.Transfer(f, "success")
	return nil
})
