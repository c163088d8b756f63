//go:build unix

package cluster

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

// cpuTime returns what the worker has used so far, with the processes that it has started.
func cpuTime() (used time.Duration) {
	// Only a container's own cgroup counts children that still run, as Python's do.
	if cgroup, _ := os.ReadFile("/proc/self/cgroup"); string(cgroup) == "0::/\n" {
		stat, _ := os.ReadFile("/sys/fs/cgroup/cpu.stat")
		if _, err := fmt.Sscanf(string(stat), "usage_usec %d", &used); err == nil {
			return used * time.Microsecond
		}
	}
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it fails only for another value of who
		used += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return used
}
