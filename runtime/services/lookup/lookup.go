// Package lookup holds the interface through which processors look values up,
// and the services that answer from a table in memory.
package lookup

import (
	"context"
	"reflect"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// Key names the coordinate of a service that has just one.
const Key = "key"

// A Service finds the value that some coordinates identify.
type Service interface {
	// Keys names the coordinates that every lookup has to give. It is read-only.
	Keys() []string
	// Lookup returns what it finds, or a null. It keeps neither the coordinates
	// nor f, which is there for its attributes and may be nil. The result lasts,
	// and may be shared: clone it before changing it. A source that is out of
	// reach for the moment gives an error marked by [component.Retry].
	Lookup(ctx context.Context, at Coordinates, f *component.FlowFile) (record.Value, error)
}

// A StringService is a Service whose values are text.
type StringService interface{ Service }

// A RecordService is a Service whose values are nested records.
type RecordService interface{ Service }

// ProvidesStrings is the [component.Definition.Provides] of a [StringService].
func ProvidesStrings() []reflect.Type {
	return append(component.Interfaces[StringService](), component.Interface[Service]())
}

// ProvidesRecords is the [component.Definition.Provides] of a [RecordService].
func ProvidesRecords() []reflect.Type {
	return append(component.Interfaces[RecordService](), component.Interface[Service]())
}

// Coordinates are the named values that a lookup is made by.
type Coordinates []record.Entry

// Get returns the coordinate with a name, which is missing if there is none.
func (c Coordinates) Get(name string) record.Value { return record.MapValue(c).Member(name) }
