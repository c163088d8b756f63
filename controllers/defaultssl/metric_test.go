package defaultssl

import (
	"context"
	"sync"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"millrace.dev/millrace/runtime/trust"
	"millrace.dev/millrace/runtime/trust/trusttest"
)

func TestAScrapeNeverMissesACertificate(t *testing.T) {
	certificates := []trust.Certificate{{Certificate: trusttest.NewAuthority(t, "ours").Leaf}}
	expiry().publish("shop", certificates)
	ctx, stop := context.WithCancel(t.Context())
	var reconciles sync.WaitGroup
	defer reconciles.Wait()
	defer stop()
	reconciles.Go(func() {
		for ctx.Err() == nil {
			expiry().publish("shop", certificates)
		}
	})
	for range 200 {
		families, err := metrics.Registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		found := false
		for _, family := range families {
			found = found || family.GetName() == "millrace_certificate_expiry_timestamp_seconds"
		}
		if !found {
			t.Fatal("a scrape has no series")
		}
	}
}
