package database

import (
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// PoolLookup chooses among pools by an attribute.
var PoolLookup = &component.Definition{
	Type:     "org.apache.nifi.dbcp.DBCPConnectionPoolLookup",
	Summary:  "Sends each FlowFile's statements to the connection pool that its database.name attribute names.",
	Provides: component.Interfaces[Service](),
	Dynamic:  &component.Property{Name: "A value of database.name", Service: component.Interface[Service](), Description: "The pool for that value."},
	Check: func(c *component.Config) {
		if len(c.Dynamic()) == 0 {
			c.Invalid("", "needs a property for at least one pool")
		}
	},
	NewService: func(c *component.Config) (any, error) {
		pools := poolsByName{names: c.Dynamic()}
		for _, name := range pools.names {
			pools.services = append(pools.services, component.Service[Service](c, name))
		}
		return pools, nil
	},
}

type poolsByName struct {
	names    []string
	services []Service
}

func (p poolsByName) Pool(f *component.FlowFile) (*Pool, error) {
	name, _ := f.Get("database.name")
	i := slices.Index(p.names, name)
	if i < 0 {
		return nil, fmt.Errorf("the attribute database.name is %.80q, and has to be one of %s", name, strings.Join(p.names, ", "))
	}
	return p.services[i].Pool(f)
}
