package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// isolate starts this program again in a network namespace that has only loopback,
// because NiFi's ListenHTTP listens on every interface. There it returns nil.
func isolate() error {
	const mark = "MILLRACE_BENCH_ISOLATED"
	if os.Getenv(mark) != "" {
		return nil
	}
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return fmt.Errorf("NiFi runs in a network namespace: %w", err)
	}
	command := []string{unshare, "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	return syscall.Exec(unshare, append(command, os.Args...), append(os.Environ(), mark+"=1"))
}
