// Package cluster joins a worker to the other workers of its flow. It adds no
// consensus of its own: Kubernetes decides, through two objects that the operator
// creates and that are all a worker may touch.
//
// A Lease elects the primary, and its annotations say how many workers share the
// load. A ConfigMap holds the cluster state, which changes by compare-and-swap and
// carries the primary's epoch, so that a former primary cannot write.
//
// Everything else is HTTP/2 over mutual TLS, under a certificate authority of the
// flow's own. Workers send each other FlowFiles, and the operator, whose
// certificate differs, gives them an [Order] or asks for a [Report].
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/store"
)

// LeaseName returns the name of a flow's Lease.
func LeaseName(flow string) string { return flow + "-primary" }

// StateName returns the name of the ConfigMap that holds a flow's cluster state.
func StateName(flow string) string { return flow + "-cluster-state" }

// ServiceName returns the name of the headless Service that gives a flow's workers their DNS names.
func ServiceName(flow string) string { return flow + "-workers" }

// Config says who a worker is and how it reaches the rest.
type Config struct {
	// Pod is the flow's name, a hyphen and the worker's number.
	Namespace, Pod, PodUID string
	// APIServer is a URL, and AccountDir holds the token and ca.crt to use with it.
	APIServer, AccountDir string
	// CertificateDir holds the [WorkerFiles].
	CertificateDir string
	// Address returns a worker's host and port. The default is its DNS name and [flow.PeerPort].
	Address func(worker int) string
	// LeaseDuration is how long a dead primary goes unreplaced, in whole seconds. The default is 15.
	LeaseDuration time.Duration
	// Notice is how long a draining worker goes on listening after it is no longer ready.
	Notice time.Duration
	// Exit must end the process. It is the last resort against a primary that will not stop.
	Exit func(error)
}

// InPod returns the configuration that the operator has given this process, or
// nil if it was started some other way.
func InPod() *Config {
	if os.Getenv("POD_UID") == "" {
		return nil
	}
	return &Config{
		Namespace: os.Getenv("POD_NAMESPACE"), Pod: os.Getenv("POD_NAME"), PodUID: os.Getenv("POD_UID"),
		APIServer:  "https://" + net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")),
		AccountDir: "/var/run/secrets/kubernetes.io/serviceaccount", CertificateDir: CertificateDir,
	}
}

// A Member is one worker's part in its cluster. It implements [engine.Cluster].
type Member struct {
	Config
	log   *slog.Logger
	store *store.Store
	flow  string
	self  int
	api   *api
	peers *http.Client

	// lease is the latest that was seen, or nil. Each change is signalled on changed.
	lease   atomic.Pointer[lease]
	changed chan struct{}
	workers atomic.Int32
	// restartWatch holds a [context.CancelFunc].
	restartWatch atomic.Value
	// term is set while this worker is the primary.
	term    atomic.Pointer[term]
	limiter *rate.Limiter

	engine  *engine.Engine
	mux     http.ServeMux
	server  http.Server
	answers sync.Map
	// sealMu guards the seal on the volume, and ordered, which is set by the first [Order].
	sealMu  sync.Mutex
	ordered bool

	leave      context.CancelFunc
	background sync.WaitGroup
}

// NewMember prepares a worker whose volume is s. Nothing runs until Join.
func NewMember(config Config, s *store.Store, log *slog.Logger) (*Member, error) {
	at := strings.LastIndexByte(config.Pod, '-')
	self, err := strconv.Atoi(config.Pod[at+1:])
	if at < 0 || err != nil {
		return nil, fmt.Errorf("the pod's name %q does not end in a worker's number", config.Pod)
	}
	m := &Member{
		Config: config, log: log, store: s, flow: config.Pod[:at], self: self,
		changed: make(chan struct{}, 1), limiter: rate.NewLimiter(stateRate, 2*stateRate), leave: func() {},
	}
	m.LeaseDuration = cmp.Or(m.LeaseDuration, 15*time.Second)
	if m.Address == nil {
		m.Address = func(worker int) string {
			return fmt.Sprintf("%s.%s.%s.svc:%d", m.podOf(worker), ServiceName(m.flow), m.Namespace, flow.PeerPort)
		}
	}
	m.peers = newClient(m.mountedCredentials)
	m.api, err = newAPI(config)
	return m, err
}

// Join follows the Lease, and serves e to the other workers and the operator on
// listener. It does not wait for the API server.
func (m *Member) Join(e *engine.Engine, listener net.Listener) {
	var ctx context.Context
	ctx, m.leave = context.WithCancel(context.Background())
	m.engine = e
	m.background.Go(func() { m.keepWatching(ctx) })
	m.background.Go(func() { m.serve(listener) })
}

// Leave undoes Join, once the engine has stopped.
func (m *Member) Leave() {
	m.leave()
	// A sender that misses the answer to its last batch would send it again.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if m.server.Shutdown(ctx) != nil {
		_ = m.server.Close()
	}
	m.background.Wait()
	m.peers.CloseIdleConnections()
	m.api.client.CloseIdleConnections()
}

// Place implements [engine.Cluster].
func (m *Member) Place() (self, workers int) { return m.self, int(m.workers.Load()) }

// IsPrimary reports whether this worker runs the primary-only sources just now.
func (m *Member) IsPrimary() bool { return m.term.Load() != nil }

func (m *Member) podOf(worker int) string { return m.flow + "-" + strconv.Itoa(worker) }

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
