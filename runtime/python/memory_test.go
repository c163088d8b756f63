//go:build linux

package python_test

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
)

// leaveRoom sets the worker's memory limit to what this process has now, and room more.
func leaveRoom(t *testing.T, room int) {
	debug.FreeOSMemory()
	var size, resident int
	statm, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(statm), &size, &resident); err != nil {
		t.Fatal(err)
	}
	t.Setenv("MILLRACE_MEMORY_LIMIT", strconv.Itoa(resident*os.Getpagesize()+room))
}

const greedy = `
class P(FlowFileTransform):
    def transform(self, context, flowfile):
        held = []
        if flowfile.getContentsAsBytes() == b"greedy":
            for _ in range(400):
                held.append(b"x" * (1 << 20))
            time.sleep(30)
        return Result("success")
`

func TestCodeThatOutgrowsThePodFailsAlone(t *testing.T) {
	leaveRoom(t, 200<<20)
	h := start(t, greedy, nil)
	out := h.Run(files("a", "greedy", "b")...)
	expect(t, out.Contents("success"), []string{"a", "b"})
	expect(t, out.Contents("failure"), []string{"greedy"})
	expectText(t, h.Log(), "needs more memory", "spec.resources")

	h = start(t, greedy, nil, componenttest.Terminate("failure"))
	h.Run(files("greedy")...)
	expect(t, h.Pending(), 1)
}

func TestContentThatCannotFitIsNotSent(t *testing.T) {
	h, large := start(t, greedy, nil), files(strings.Repeat("x", 100<<20))
	leaveRoom(t, 40<<20)
	out := h.Run(large...)
	runtime.KeepAlive(large) // The limit counts it, so freeing it would make room.
	expect(t, len(out["failure"]), 1)
	expectText(t, h.Log(), "100 MB of content", "getContentsAsReader")
}

func TestALongTextIsNotCopiedWhole(t *testing.T) {
	h := start(t, `
import tracemalloc
class P(FlowFileTransform):
    def transform(self, context, flowfile):
        if tracemalloc.is_tracing():
            return Result("success", contents=str(tracemalloc.get_traced_memory()[1] < 8 << 20))
        text = "aé" * (4 << 20)
        tracemalloc.start()
        return Result("success", contents=text)
`, nil)
	got := h.Run(files("", "")...).Contents("success")
	expect(t, got[0] == strings.Repeat("aé", 4<<20), true)
	expect(t, got[1], "True")
}
