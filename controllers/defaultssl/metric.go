package defaultssl

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"millrace.dev/millrace/runtime/trust"
)

// expiries is the metric of when certificates expire. Its lock keeps a scrape
// from seeing a namespace's series half replaced.
type expiries struct {
	mu sync.Mutex
	*prometheus.GaugeVec
}

var expiry = sync.OnceValue(func() *expiries {
	e := &expiries{GaugeVec: prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "millrace_certificate_expiry_timestamp_seconds",
		Help: "When a certificate of a namespace's Default SSL Context Service expires.",
	}, []string{"flow_namespace", "source", "subject", "serial"})}
	metrics.Registry.MustRegister(e)
	return e
})

func (e *expiries) Collect(out chan<- prometheus.Metric) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.GaugeVec.Collect(out)
}

// publish replaces a namespace's series.
func (e *expiries) publish(namespace string, certificates []trust.Certificate) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.DeletePartialMatch(prometheus.Labels{"flow_namespace": namespace})
	for _, c := range certificates {
		e.WithLabelValues(namespace, c.Source, subject(c), c.SerialNumber.Text(16)).Set(float64(c.NotAfter.Unix()))
	}
}
