package cluster

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/engine"
	"millrace.dev/millrace/runtime/store"
)

// An Order tells a worker to stop its sources and empty its queues. It may be
// repeated, and cannot be taken back: the pod has to be replaced.
type Order struct {
	// PodUID keeps the order from a successor of the same name.
	PodUID string `json:"podUID"`
	Action Action `json:"action"`
	// Connections limits a Drain to what is in these, or on its way to them.
	Connections []string `json:"connections,omitempty"`
	// Workers is the number that remain, for a HandOff.
	Workers int32 `json:"workers,omitempty"`
	// Seal asks for proof that the volume is empty.
	Seal bool `json:"seal,omitempty"`
}

// An Action is a way to empty the queues.
type Action string

// The actions.
const (
	// Drain lets the flow finish the FlowFiles.
	Drain Action = "Drain"
	// HandOff moves them to a remaining worker.
	HandOff Action = "HandOff"
	// Drop discards them.
	Drop Action = "Drop"
)

// A Report says where a worker stands.
type Report struct {
	Primary  bool             `json:"primary,omitempty"`
	Backlogs []engine.Backlog `json:"backlogs,omitempty"`
	// CPU is the time that the worker has used since it started.
	CPU time.Duration `json:"cpu,omitempty"`
	// Status is in the answer to a plain question, and not to an order.
	Status *admin.Status `json:"status,omitempty"`
	// Done says that an order has achieved all that it can.
	Done bool `json:"done,omitempty"`
	// Files says that components keep files on the volume, so it is not sealed.
	Files bool `json:"files,omitempty"`
	// Sealed says that the volume holds no FlowFile and may be deleted. This pod
	// will put none there, even if it restarts, and neither will a later one unless
	// the Lease counts it among the workers again.
	Sealed bool `json:"sealed,omitempty"`
}

// The seal is a piece of local state: the UID of the pod that gave the proof.
const sealOwner, sealKey = "worker", "seal"

// Sealed reports whether the engine has to be [engine.Options.Closed].
func (m *Member) Sealed() bool {
	_, sealed := m.store.State(sealOwner, sealKey)
	return sealed
}

func (m *Member) setSeal(change component.Change) error {
	var tx store.Tx
	tx.Change(store.StateChange{Owner: sealOwner, Change: change})
	return m.store.Commit(&tx)
}

// unseal puts a volume back to use that an earlier pod sealed. It was not deleted
// after all, since no pod starts on a claim that is being deleted.
func (m *Member) unseal() {
	m.sealMu.Lock()
	defer m.sealMu.Unlock()
	if by, sealed := m.store.State(sealOwner, sealKey); sealed && by != m.PodUID && !m.ordered &&
		m.setSeal(component.Change{Key: sealKey, Removed: true}) == nil {
		m.engine.Admit()
	}
}

func (m *Member) obey(ctx context.Context, order Order) (report Report) {
	m.sealMu.Lock()
	defer m.sealMu.Unlock()
	if !m.ordered {
		m.log.Info("Stopping the sources, to empty the queues", "action", order.Action)
		m.ordered = true
	}
	m.engine.Drain(m.Notice)
	switch order.Action {
	case HandOff:
		m.workers.Store(order.Workers) // the Lease may be out of reach
		m.engine.HandOff()
	case Drop:
		m.engine.Drop()
	}
	report.Done = m.engine.Drained(order.Connections...)
	report.Files = order.Seal && m.engine.KeepsFiles()
	report.Sealed = order.Seal && !report.Files && m.engine.Seal(ctx) &&
		m.setSeal(component.Change{Key: sealKey, Value: m.PodUID}) == nil && m.store.Sync(ctx) == nil
	return report
}

func (m *Member) serveOrder(w http.ResponseWriter, r *http.Request) {
	var order Order
	if err := json.NewDecoder(r.Body).Decode(&order); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else if order.PodUID != m.PodUID {
		http.Error(w, "the order is for another pod of this name", http.StatusMisdirectedRequest)
	} else {
		m.writeReport(w, m.obey(r.Context(), order))
	}
}

func (m *Member) serveReport(w http.ResponseWriter, r *http.Request) {
	status, _ := m.engine.Admin().Status(r.Context()) // an engine's cannot fail
	// The operator needs to know of problems, but not their words, which may quote data.
	for _, c := range status.Components {
		for i := range c.Problems {
			c.Problems[i].Message = ""
		}
	}
	m.writeReport(w, Report{Status: &status})
}

func (m *Member) writeReport(w io.Writer, report Report) {
	report.Primary, report.Backlogs, report.CPU = m.IsPrimary(), m.engine.Backlogs(), cpuTime()
	_ = json.NewEncoder(w).Encode(report) // the caller sees the failure
}
