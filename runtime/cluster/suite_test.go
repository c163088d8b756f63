package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/internal/kubetest"
	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/store"
)

// The Lease lasts as long as in production, so the tests bear any stall that a worker does.
const patience, leaseDuration = 2 * time.Minute, 15 * time.Second

var (
	admin *rest.Config
	kube  client.Client
)

func TestMain(m *testing.M) {
	if err := runSuite(m); err != nil {
		log.Fatal(err)
	}
}

func runSuite(m *testing.M) (err error) {
	env := &envtest.Environment{}
	if admin, err = kubetest.Start(env); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.Stop()) }()
	if kube, err = client.New(admin, client.Options{}); err == nil {
		m.Run()
	}
	return err
}

// A site is the flow orders, with the objects and the rights that the operator gives it.
type site struct {
	*testing.T
	def         *v1alpha1.FlowDefinition
	token       string
	credentials map[string][]byte
	addresses   sync.Map
}

func newSite(t *testing.T, workers int32) *site {
	t.Parallel()
	s, ns := &site{T: t}, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	s.must(kube.Create(t.Context(), ns))
	s.def = &v1alpha1.FlowDefinition{ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: "orders", UID: "1"}}
	account := workload.ServiceAccount(s.def, workload.Revision{})
	for _, obj := range []client.Object{
		account, workload.Role(s.def), workload.RoleBinding(s.def, workload.Revision{}, nil), workload.State(s.def), workload.Lease(s.def, workers, false),
	} {
		s.must(kube.Create(t.Context(), obj))
	}
	request := &authenticationv1.TokenRequest{}
	s.must(kube.SubResource("token").Create(t.Context(), account, request))
	s.token = request.Status.Token
	var err error
	s.credentials, err = cluster.NewCredentials("orders")
	s.must(err)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("gave up waiting for " + what)
		}
	}
}

func (s *site) scale(workers int32, stopping bool) {
	s.must(kube.Patch(s.Context(), workload.Lease(s.def, workers, stopping), client.Merge))
}

func (s *site) write(files map[string][]byte) string {
	dir := s.TempDir()
	for name, data := range files {
		s.must(os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

// A worker runs a flow whose one queue leads nowhere.
type worker struct {
	*cluster.Member
	engine  *engine.Engine
	store   *store.Store
	address string
	stop    func()
	// cutOff makes its requests to the API server go unanswered, and freezes its watch.
	cutOff atomic.Bool
}

type freezable struct {
	http.ResponseWriter
	wait func()
}

func (f freezable) Write(p []byte) (int, error) { f.wait(); return f.ResponseWriter.Write(p) }
func (f freezable) Unwrap() http.ResponseWriter { return f.ResponseWriter }

// gateway stands between a worker and the API server.
func (s *site) gateway(w *worker) *httptest.Server {
	target, err := url.Parse(admin.Host)
	s.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(admin))
	s.must(err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(to http.ResponseWriter, r *http.Request) {
		wait := func() {
			for w.cutOff.Load() && r.Context().Err() == nil {
				time.Sleep(10 * time.Millisecond)
			}
		}
		wait()
		proxy.ServeHTTP(freezable{to, wait}, r)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	s.Cleanup(server.Close)
	return server
}

// start runs a worker, as a pod with this UID, on a data directory.
func (s *site) start(number int, uid, dataDir string) *worker {
	w, logger := &worker{}, slog.New(slog.NewTextHandler(s.Output(), nil))
	dir, err := store.OpenDir(dataDir)
	s.must(err)
	w.store, err = store.Open(dir, logger)
	s.must(err)
	gateway := s.gateway(w)
	authority, err := cert.EncodeCertificates(gateway.Certificate())
	s.must(err)
	w.Member, err = cluster.NewMember(cluster.Config{
		Namespace: s.def.Namespace, Pod: fmt.Sprint("orders-", number), PodUID: uid, LeaseDuration: leaseDuration,
		APIServer: gateway.URL, AccountDir: s.write(map[string][]byte{"token": []byte(s.token), "ca.crt": authority}),
		CertificateDir: s.write(s.credentials), Exit: func(err error) { s.Error(err) },
		Address: func(n int) string {
			if address, ok := s.addresses.Load(n); ok {
				return address.(string)
			}
			return "127.0.0.1:0"
		},
	}, w.store, logger)
	s.must(err)
	plan := &flow.Plan{
		Nodes:       []flow.Node{{Component: flow.Component{ID: "a"}, Kind: flow.Funnel}, {Component: flow.Component{ID: "b"}, Kind: flow.Funnel}},
		Connections: []flow.Connection{{ID: "queue", Name: "Queue", From: "a", To: "b"}},
	}
	w.engine, err = engine.New(plan, engine.Options{Registry: component.NewRegistry(), Store: w.store, Dir: dataDir, Log: logger, Cluster: w.Member, Closed: w.Sealed()})
	s.must(err)
	s.must(w.engine.Start(s.Context()))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	w.address = listener.Addr().String()
	s.addresses.Store(number, w.address)
	w.Join(w.engine, listener)

	running, end := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() { _ = w.engine.Run(running) })
	w.stop = sync.OnceFunc(func() {
		end()
		group.Wait()
		err := w.engine.Stop(context.Background())
		w.Leave()
		s.must(errors.Join(err, w.store.Close()))
	})
	s.Cleanup(w.stop)
	s.await("the Lease", func() bool { _, workers := w.Place(); return workers > 0 })
	return w
}
