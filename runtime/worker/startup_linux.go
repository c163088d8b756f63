package worker

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapStartupPages lets go of the program's code and constants. Starting
// touches every linked library, of which a flow uses few, and the kernel maps
// back what is used again. Failing to do it costs only memory.
func unmapStartupPages() {
	program, _ := os.Executable()
	table, _ := os.ReadFile("/proc/self/smaps")
	for rest := string(table); ; {
		before, details, found := strings.Cut(rest, " "+program+"\n")
		if !found {
			return
		}
		var start, end uintptr
		var permissions string
		_, err := fmt.Sscanf(before[strings.LastIndexByte(before, '\n')+1:], "%x-%x %s", &start, &end, &permissions)
		// Anonymous pages differ from the file, as relocations do, and must stay.
		_, anonymous, _ := strings.Cut(details, "Anonymous:")
		if err == nil && !strings.Contains(permissions, "w") && strings.HasPrefix(strings.TrimLeft(anonymous, " "), "0 kB") {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
		rest = details
	}
}
