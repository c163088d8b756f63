// Package kubetest starts a real API server for tests.
package kubetest

import (
	"errors"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// patience replaces envtest's limits of 10 and 20 seconds, which a loaded machine exceeds.
const patience = 2 * time.Minute

// Start starts env on loopback, whatever cluster the user's settings name. The caller must stop it.
func Start(env *envtest.Environment) (*rest.Config, error) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		return nil, errors.New("these tests need an API server: run `make test`, or set KUBEBUILDER_ASSETS=$(hack/tool envtest)")
	}
	env.UseExistingCluster, env.ErrorIfCRDPathMissing = new(false), true
	env.ControlPlaneStartTimeout, env.ControlPlaneStopTimeout, env.CRDInstallOptions.MaxTime = patience, patience, patience
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	return env.Start()
}
