package listing

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// An inheritance is how far a List processor had got in NiFi, as `millrace state import` leaves it.
type inheritance struct {
	// Everything older than latest was listed, and of that very time the entries in keys, or all.
	latest int64
	keys   map[string]bool
	all    bool
}

// The keys of NiFi's timestamp tracking: the general one, ListS3's, and ListHDFS's new and old.
var (
	timeKeys    = []string{"processed.timestamp", "currentTimestamp", "latest.timestamp", "emitted.timestamp"}
	keyPrefixes = []string{"id.", "key-", "latest.file."}
)

// inherit returns nil if the state holds nothing of NiFi's. Otherwise it removes that.
func inherit(state component.State) (*inheritance, error) {
	for _, timeKey := range timeKeys {
		text, found := state.Get(timeKey)
		if !found {
			continue
		}
		latest, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the state's %s is %q, and must be a time in milliseconds; set it, or clear the state", timeKey, text)
		}
		i := &inheritance{latest: latest, keys: map[string]bool{}, all: timeKey == "emitted.timestamp"}
		for key, value := range state.All() {
			if slices.ContainsFunc(keyPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
				i.keys[value] = true
			}
			state.Delete(key)
		}
		return i, nil
	}
	return nil, nil
}

func (i *inheritance) covers(key string, m mark) bool {
	return m.modified < i.latest || m.modified == i.latest && (i.all || i.keys[key])
}
