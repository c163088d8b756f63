package socket

import (
	"errors"
	"fmt"
	"net"
)

// A binding says where to listen.
type binding struct{ device, port string }

func (b binding) address() (string, error) {
	if b.device == "" {
		return ":" + b.port, nil
	}
	device, err := net.InterfaceByName(b.device)
	if err != nil {
		return "", fmt.Errorf("interface %q: %w; leave Local Network Interface out to listen on all", b.device, err)
	}
	addresses, err := device.Addrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			return net.JoinHostPort(network.IP.String(), b.port), nil
		}
	}
	return "", errors.Join(fmt.Errorf("interface %q has no address", b.device), err)
}
