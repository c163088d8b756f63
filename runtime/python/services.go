package python

import (
	"errors"
	"fmt"
	"reflect"
)

// serviceInterface returns the interface that a controller_service_definition names.
func serviceInterface(name string) (reflect.Type, error) {
	return nil, fmt.Errorf("refers to a %s, and Python processors can use only lookup services that this worker has", name)
}

func (c *call) lookup(*question) (any, error) {
	return nil, errors.New("the property does not refer to a lookup service")
}
