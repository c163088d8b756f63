package component

import (
	"fmt"
	"reflect"
)

// Interface names a service interface, for [Property.Service].
func Interface[T any]() reflect.Type { return reflect.TypeFor[T]() }

// Interfaces names one service interface, for [Definition.Provides].
func Interfaces[T any]() []reflect.Type { return []reflect.Type{Interface[T]()} }

// Service returns the service that a property refers to, or nil if the property
// is unset or its dependencies do not hold. T is the property's interface. The
// service is started before the component that asks for it, and safe for
// concurrent use.
func Service[T any](c *Config, property string) T {
	return Parsed(c, property, func(id string) (T, error) { return Lookup[T](c.Host, id) })
}

// Lookup returns a service of the flow by its identifier or name, through the
// interface T.
func Lookup[T any](h *Host, idOrName string) (service T, err error) {
	if Interface[T]().Kind() != reflect.Interface {
		return service, fmt.Errorf("services are reached only by interface, and %v is not one", Interface[T]())
	}
	found, err := h.FindService(idOrName)
	if err != nil {
		return service, err
	}
	service, ok := found.(T)
	if !ok {
		return service, fmt.Errorf("service %q is not a %v", idOrName, Interface[T]())
	}
	return service, nil
}
