package controllers_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/controllers"
	"millrace.dev/millrace/controllers/workload"
	"millrace.dev/millrace/internal/kubetest"
	"millrace.dev/millrace/runtime/builtin"
)

// The suite shares one API server and one operator. A test that restarts the
// operator is not parallel.
var (
	admin *rest.Config
	kube  client.Client
	// operator runs with no more rights than the install gives it.
	operator struct {
		manager ctrl.Manager
		stop    func()
		// requests holds a "METHOD path" for each request that it made.
		requests journal
		log      journal
	}
)

const (
	system       = "millrace-system"
	operatorUser = "system:serviceaccount:" + system + ":millrace-operator"
)

func TestMain(m *testing.M) {
	if err := runSuite(m); err != nil {
		log.Fatal(err)
	}
}

func runSuite(m *testing.M) (err error) {
	ctrl.SetLogger(funcr.New(func(prefix, args string) { operator.log.add(prefix + " " + args) }, funcr.Options{}))
	klog.SetLogger(logr.Discard())
	if err := v1alpha1.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	env := &envtest.Environment{CRDDirectoryPaths: []string{"../config/crd/bases"}}
	env.ControlPlane.GetAPIServer().Configure().
		Set("service-cluster-ip-range", "10.0.0.0/16").
		Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	if admin, err = kubetest.Start(env); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.Stop()) }()
	if kube, err = client.New(admin, client.Options{}); err != nil {
		return err
	}
	if err := applyFiles("../config/default/namespace.yaml", "../config/rbac/operator-roles.yaml"); err != nil {
		return err
	}
	stopCluster, err := startCluster()
	if err != nil {
		return err
	}
	defer stopCluster()
	if err := startOperator(func(*controllers.Options) {}); err != nil {
		return err
	}
	defer func() { operator.stop() }()
	m.Run()
	return nil
}

func startOperator(configure func(*controllers.Options)) (err error) {
	config := rest.CopyConfig(admin)
	config.Impersonate.UserName = operatorUser
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return recorder{next} })
	options := controllers.Options{
		Manager:      quietManager(),
		Registry:     builtin.Registry(),
		Workers:      workload.Defaults{Image: "worker", PullSecrets: []string{"registry"}},
		StartTimeout: time.Hour,
	}
	configure(&options)
	if operator.manager, err = controllers.NewManager(context.Background(), config, options); err != nil {
		return err
	}
	operator.stop = start(operator.manager)
	return nil
}

// restartOperator runs the rest of a test with a new operator.
func restartOperator(t *testing.T, configure func(*controllers.Options)) {
	t.Helper()
	operator.stop()
	t.Cleanup(func() {
		operator.stop()
		must(t, startOperator(func(*controllers.Options) {}))
	})
	must(t, startOperator(configure))
}

func quietManager() (options ctrl.Options) {
	options.Metrics.BindAddress = "0"
	options.Controller.SkipNameValidation = new(true)
	return options
}

func start(mgr ctrl.Manager) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := mgr.Start(ctx); err != nil {
			log.Print(err)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

type recorder struct{ next http.RoundTripper }

func (r recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	operator.requests.add(req.Method + " " + req.URL.Path)
	return r.next.RoundTrip(req)
}

type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) add(line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
}

func (j *journal) containing(text string) (lines []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, line := range j.lines {
		if strings.Contains(line, text) {
			lines = append(lines, line)
		}
	}
	return lines
}

func applyFiles(paths ...string) error {
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := applyYAML(kube, string(text)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func applyYAML(c client.Client, text string) error {
	documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for {
		u := &unstructured.Unstructured{}
		if err := documents.Decode(&u.Object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if u.Object == nil {
			continue
		}
		if err := c.Apply(context.Background(), client.ApplyConfigurationFromUnstructured(u), client.FieldOwner("user"), client.ForceOwnership); err != nil {
			return err
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
