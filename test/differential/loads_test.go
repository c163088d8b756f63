//go:build differential

package differential

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"testing"
	"text/tabwriter"
	"time"
)

var timeLoads = flag.Bool("time", false, "time the loads")

// TestLoads prints the CPU time that each side takes to trigger a processor
// until its inputs are gone. It fails on different answers, never on a time.
func TestLoads(t *testing.T) {
	if !*timeLoads {
		t.Skip("needs -time")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "processor\tload\tNiFi ms\tMillrace ms\tNiFi/Millrace\t")
	for _, name := range sortedKeys(families) {
		t.Run(name, func(t *testing.T) {
			g := generate(name)
			for _, load := range g.loads {
				t.Run(load.name, func(t *testing.T) {
					c := g.build(load, 0)
					theirs, ours := c.run(t, true)
					if c.judge(t, theirs, ours); t.Failed() {
						return
					}
					verdict := ""
					if ours.cpu > theirs.cpu {
						verdict = "SLOWER"
					}
					fmt.Fprintf(table, "%s\t%s\t%.1f\t%.1f\t%.2f\t%s\n", c.Type, load.name,
						theirs.cpu.Seconds()*1e3, ours.cpu.Seconds()*1e3, theirs.cpu.Seconds()/ours.cpu.Seconds(), verdict)
				})
			}
		})
	}
	must(t, table.Flush())
}

// cpuTime returns what the whole process uses during work, garbage collection included.
func cpuTime(t *testing.T, work func()) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	before := used()
	work()
	return used() - before
}
