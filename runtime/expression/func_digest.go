package expression

import (
	"crypto"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/java"
)

func digestFunctions() map[string]*function {
	return map[string]*function{
		"hash":  {subject: String, params: []Type{String}, result: String, ifNull: &null, apply: hash},
		"UUID3": namedUUID(uuid.NewMD5),
		"UUID5": namedUUID(uuid.NewSHA1),
	}
}

var hashesByName = cache[crypto.Hash]{compile: java.Digest}

func hash(v value, args []value) (value, error) {
	algorithm, err := hashesByName.get(args[0].s)
	if err != nil {
		return null, err
	}
	h := algorithm.New()
	h.Write([]byte(v.s))
	return stringValue(hex.EncodeToString(h.Sum(nil))), nil
}

// namedUUID takes a null namespace as the nil UUID.
func namedUUID(derive func(namespace uuid.UUID, name []byte) uuid.UUID) *function {
	return &function{
		subject: String, params: []Type{String}, result: String, ifNull: &null, nullArgs: nullPasses,
		apply: func(v value, args []value) (value, error) {
			namespace, ok := parseUUID(args[0].s)
			if !ok && !args[0].isNull() {
				return null, fmt.Errorf("the namespace must be a UUID, not %s", java.Excerpt(args[0].s))
			}
			return stringValue(derive(namespace, []byte(v.s)).String()), nil
		},
	}
}

// parseUUID is UUID.fromString, which takes five groups of any width.
func parseUUID(s string) (uuid.UUID, bool) {
	ends := [...]int{0, 4, 6, 8, 10, 16}
	groups := strings.Split(s, "-")
	if len(groups) != len(ends)-1 || len(s) > len(uuid.Nil)*2+4 {
		return uuid.Nil, false
	}
	var id uuid.UUID
	for i, group := range groups {
		n, err := strconv.ParseInt(group, 16, 64)
		if err != nil {
			return uuid.Nil, false
		}
		for at := ends[i+1] - 1; at >= ends[i]; at, n = at-1, n>>8 {
			id[at] = byte(n)
		}
	}
	return id, true
}
