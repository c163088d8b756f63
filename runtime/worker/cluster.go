package worker

import (
	"fmt"
	"net"
	"os"
	"time"

	"millrace.dev/millrace/runtime/cluster"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/flow"
)

// listenerNotice is time for three readiness probes to fail, and for the Service
// then to drop a draining worker.
const listenerNotice = 5 * time.Second

// A membership is the worker's part in a cluster. Without one, it does nothing.
type membership struct {
	member  *cluster.Member
	address string
}

// prepareCluster adds the cluster, if there is one, to an engine's settings.
func prepareCluster(plan *flow.Plan, options Options, settings *engine.Options) (membership, error) {
	if options.Cluster == nil {
		return membership{}, nil
	}
	config := *options.Cluster
	if len(plan.Ports) > 0 {
		config.Notice = listenerNotice
	}
	config.Exit = func(err error) {
		options.Log.Error("The worker cannot go on", "error", err)
		os.Exit(1)
	}
	member, err := cluster.NewMember(config, settings.Store, options.Log)
	if err != nil {
		return membership{}, err
	}
	settings.Cluster, settings.Closed = member, member.Sealed()
	return membership{member, options.PeerAddress}, nil
}

func (m membership) join(e *engine.Engine) error {
	if m.member == nil {
		return nil
	}
	listener, err := net.Listen("tcp", m.address)
	if err != nil {
		return fmt.Errorf("open the port for the other workers: %w", err)
	}
	m.member.Join(e, listener)
	return nil
}

func (m membership) leave() {
	if m.member != nil {
		m.member.Leave()
	}
}
