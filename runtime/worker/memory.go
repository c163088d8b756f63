package worker

import (
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
)

// headroom is garbage that the heap may gather beyond Go's usual doubling. A
// flow keeps little alive and allocates fast, so without it the collector would
// run hundreds of times a second.
const headroom = 24 << 20

// tuneMemory fits the collector to the container, unless GOGC or GOMEMLIMIT
// says otherwise. The tuning lasts until release is called.
func tuneMemory() (release func()) {
	// The collector counts this as live, but it is never touched, so it takes no memory.
	var ballast []byte
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, headroom)
		if limit, err := strconv.ParseInt(os.Getenv("MILLRACE_MEMORY_LIMIT"), 10, 64); err == nil && limit > 0 {
			// A fifth is left for the program's code and the kernel's buffers.
			debug.SetMemoryLimit(limit - limit/5 + headroom)
		}
	}
	return func() { runtime.KeepAlive(ballast) }
}
