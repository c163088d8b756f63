package python

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/runtime/services/lookup"
)

// serviceInterface returns the interface that a controller_service_definition names.
func serviceInterface(name string) (reflect.Type, error) {
	switch component.ShortType(name) {
	case "LookupService":
		return component.Interface[lookup.Service](), nil
	case "StringLookupService":
		return component.Interface[lookup.StringService](), nil
	case "RecordLookupService":
		return component.Interface[lookup.RecordService](), nil
	}
	return nil, fmt.Errorf("refers to a %s, and Python processors can use only lookup services", name)
}

func (c *call) lookup(q *question) (any, error) {
	service := c.services[q.Property]
	switch {
	case c.config.Host == nil:
		return nil, component.Retry(errors.New("customValidate uses a service, and validation starts none"))
	case service == nil:
		return nil, fmt.Errorf("the property %q does not refer to a service", q.Property)
	case q.Ask == "requiredKeys":
		return service.Keys(), nil
	}
	at, err := json.ParseValue(string(q.Coordinates), nil, nil)
	if err != nil {
		return nil, err
	}
	var f *component.FlowFile
	if q.Values != nil {
		f = &component.FlowFile{}
		setAttributes(f, q.Values)
	}
	found, err := service.Lookup(c.ctx, at.Members(), f)
	if err != nil || found.IsNull() {
		return nil, err
	}
	return stdjson.RawMessage(json.AppendValue(nil, found, nil)), nil
}
