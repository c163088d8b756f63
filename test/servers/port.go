package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"sync"
	"testing"
)

// The ports handed out lie below those that the kernel picks by itself, which any
// connection could take while a server starts or restarts. A process claims one
// by listening on its twin, ports higher, so no two tests get the same.
const (
	firstPort = 12000
	ports     = 8000
)

// claims keeps the twins' listeners from the garbage collector, which would close them.
var claims sync.Map

// ClaimPort returns a loopback port that nothing is listening on, and that no
// other caller gets while this process lives.
func ClaimPort() (string, error) {
	var err error
	for range 100 {
		port := firstPort + rand.IntN(ports)
		var twin, probe net.Listener
		if twin, err = listen(port + ports); err != nil {
			continue
		}
		claims.Store(port, twin)
		if probe, err = listen(port); err == nil {
			return strconv.Itoa(port), probe.Close()
		}
	}
	return "", fmt.Errorf("no free port: %w", err)
}

func listen(port int) (net.Listener, error) {
	return net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
}

// FreePort is [ClaimPort] for a test.
func FreePort(t testing.TB) string {
	t.Helper()
	port, err := ClaimPort()
	if err != nil {
		t.Fatal(err)
	}
	return port
}

// Listening returns a check that a loopback port accepts connections.
func Listening(port string) func() error {
	return func() error {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// healthy returns a check that a URL answers with status 200.
func healthy(url string) func() error {
	return func() error {
		response, err := http.Get(url)
		if err != nil {
			return err
		}
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			return fmt.Errorf("its health is %s", response.Status)
		}
		return nil
	}
}
