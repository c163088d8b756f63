package nifi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A stateMap is one scope of NiFi's ComponentStateDTO.
type stateMap struct {
	TotalEntryCount int
	State           []struct{ Key, Value, ClusterNodeAddress string }
}

// ReadState reads a component's state as NiFi's REST API returns it. Where several
// nodes have local state, node is the address of the one to take.
func ReadState(data []byte, node string) (local, cluster map[string]string, err error) {
	type componentState struct{ LocalState, ClusterState *stateMap }
	var entity struct {
		componentState
		ComponentState *componentState
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		err = json.Unmarshal(data, &entity)
	}
	state := entity.componentState
	if entity.ComponentState != nil {
		state = *entity.ComponentState
	}
	if err == nil && state.LocalState == nil && state.ClusterState == nil {
		err = errors.New("it has no componentState")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("not NiFi's answer to GET /nifi-api/processors/ID/state: %w", err)
	}
	if local, err = state.LocalState.entries(node); err != nil {
		return nil, nil, err
	}
	// A NiFi that runs alone keeps both scopes in one, and calls it local.
	if cluster = local; state.ClusterState != nil {
		cluster, err = state.ClusterState.entries("")
	}
	if err == nil && len(local)+len(cluster) == 0 {
		err = errors.New("it holds no state; ask NiFi for that of a processor that has run")
	}
	return local, cluster, err
}

func (m *stateMap) entries(node string) (map[string]string, error) {
	if m == nil || m.TotalEntryCount+len(m.State) == 0 {
		return nil, nil
	}
	if m.TotalEntryCount > len(m.State) {
		return nil, fmt.Errorf("NiFi returned only %d of the state's %d entries; read them from its state provider, and use `millrace state set`",
			len(m.State), m.TotalEntryCount)
	}
	byNode := map[string]map[string]string{}
	for _, e := range m.State {
		if byNode[e.ClusterNodeAddress] == nil {
			byNode[e.ClusterNodeAddress] = map[string]string{}
		}
		byNode[e.ClusterNodeAddress][e.Key] = e.Value
	}
	nodes := slices.Sorted(maps.Keys(byNode))
	if node == "" && len(nodes) == 1 {
		node = nodes[0]
	}
	if byNode[node] == nil {
		return nil, fmt.Errorf("choose whose local state to take, with --node and one of: %s", strings.Join(nodes, ", "))
	}
	return byNode[node], nil
}
