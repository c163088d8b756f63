package python

import (
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"time"
)

// memoryCheck is how often memory is measured during a call. Python can fill
// about 10 MB in that time, well within what a guard leaves free.
const memoryCheck = 5 * time.Millisecond

// A memoryGuard ends a Python process before the container reaches its limit.
// There the kernel would end the worker too, and do so again after each restart,
// with the same FlowFile first in its queue.
type memoryGuard struct {
	mu        sync.Mutex
	processes map[*process]bool
	checked   time.Time
}

// container is the guard of all processors, since they share the one limit.
var container memoryGuard

// memoryLimit returns the container's, or 0 if it is not known.
func memoryLimit() int64 {
	limit, _ := strconv.ParseInt(os.Getenv("MILLRACE_MEMORY_LIMIT"), 10, 64)
	return max(limit, 0)
}

// privateMemory returns the memory of a process that the kernel cannot take back.
func privateMemory(pid int) int64 {
	var size, resident, shared int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared) // One that has ended has none.
	return (resident - shared) * int64(os.Getpagesize())
}

func (g *memoryGuard) add(p *process) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.processes == nil {
		g.processes = map[*process]bool{}
	}
	g.processes[p] = true
}

func (g *memoryGuard) remove(p *process) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.processes, p)
}

// measure returns the room that is left, and the largest process with its size.
// A tenth of the limit is set aside. The caller holds the lock.
func (g *memoryGuard) measure(limit int64) (room int64, largest *process, size int64) {
	room = limit - limit/10 - privateMemory(os.Getpid())
	for p := range g.processes {
		if p.starved.Load() != nil {
			continue // It is giving its memory back.
		}
		own := privateMemory(p.cmd.Process.Pid)
		if room -= own; own > size {
			largest, size = p, own
		}
	}
	return room, largest, size
}

func (g *memoryGuard) check(limit int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.checked) < memoryCheck/2 {
		return
	}
	g.checked = time.Now()
	// A small process is not the cause, and to end it would free nothing.
	if room, largest, size := g.measure(limit); room < 0 && size > limit/8 {
		largest.starve(limit, fmt.Sprintf("it had taken %d MB", size>>20))
		go debug.FreeOSMemory() // The next attempt gets the room of the worker's garbage.
	}
}

// watch keeps checking until the function that it returns is called.
func (g *memoryGuard) watch() (stop func()) {
	limit := memoryLimit()
	if limit == 0 {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		ticks := time.NewTicker(memoryCheck)
		defer ticks.Stop()
		for {
			g.check(limit)
			select {
			case <-ticks.C:
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

// admit ends a process that asks for more content than there is room for, and reports whether it goes on.
func (g *memoryGuard) admit(p *process, size int64) bool {
	limit := memoryLimit()
	fits := func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		room, _, _ := g.measure(limit)
		return size <= room
	}
	if limit == 0 || size <= limit/32 || fits() {
		return true
	}
	if debug.FreeOSMemory(); fits() {
		return true
	}
	p.starve(limit, fmt.Sprintf("it asked for %d MB of content at once", size>>20))
	return false
}

// starve ends the process for want of memory.
func (p *process) starve(limit int64, why string) {
	p.starved.Store(&death{fmt.Sprintf("needs more memory than the worker's limit of %d MB leaves: %s; raise size or spec.resources, "+
		"split the FlowFile, or read it with getContentsAsReader", limit>>20, why)})
	p.kill()
}
