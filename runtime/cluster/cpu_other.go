//go:build !unix

package cluster

import "time"

// cpuTime has no use here, since workers join a cluster only in Linux pods.
func cpuTime() time.Duration { return 0 }
