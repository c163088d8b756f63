// Command bench runs the reference workloads through bin/millrace and its peers,
// checks that their outputs agree, and prints the figures of docs/performance.md.
// Run it with `make bench` on an idle machine.
//
// Millrace's flows are in flows, and Benthos's in benthos. NiFi runs the same flows,
// converted to its own format with the tuning in nifi laid over them.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"millrace.dev/millrace/test/servers"
)

// A workload measures each contender a number of times and adds rows to the table.
type workload struct {
	name string
	run  func(*bench) error
}

var workloads = []workload{
	{"records", records},
	{"formats", formats},
	{"events", events},
	{"ingest", ingest},
	{"idle", idle},
	{"large", largeFile},
	{"deep", deepQueue},
}

// A bench is one run of the benchmarks.
type bench struct {
	// root is this directory, and dir a scratch one on the disk being measured.
	root, dir string
	millrace  string
	// nifi is nil if NiFi is left out.
	nifi *installation
	// port is the one that contenders listen on.
	port  string
	runs  int
	scale float64
	table *tabwriter.Writer
}

func main() {
	b := &bench{table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	flag.IntVar(&b.runs, "runs", 3, "how many runs each median is taken from")
	flag.Float64Var(&b.scale, "scale", 1, "multiplies the inputs' sizes and the load's duration, for trying things out")
	only := flag.String("only", "", "run just these workloads, separated by commas")
	dir := flag.String("dir", os.TempDir(), "a directory on the disk to measure, with 12 GB free")
	nifi := flag.Bool("nifi", true, "also measure the NiFi in NIFI_HOME, or else the published one")
	flag.Parse()
	err := b.prepare(*nifi)
	if err == nil {
		err = b.run(*only, *dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// prepare finds the programs. With NiFi, it fetches them all and then leaves the network.
func (b *bench) prepare(withNiFi bool) error {
	repository, err := os.Getwd()
	b.root, b.millrace = filepath.Join(repository, "test", "bench"), filepath.Join(repository, "bin", "millrace")
	if err != nil || !withNiFi {
		return err
	}
	if b.nifi, err = findNiFi(); err != nil {
		return err
	}
	_, benthosErr := b.benthosOn("")
	_, millerErr := b.millerOnRecords()
	if err := errors.Join(benthosErr, millerErr); err != nil {
		return err
	}
	return isolate()
}

func (b *bench) run(only, parent string) error {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return err
	}
	defer b.table.Flush()
	b.row("WORKLOAD", "PROGRAM", "RESULT", "CPU", "MEMORY", "MILLRACE IS")
	for _, w := range workloads {
		if only != "" && !slices.Contains(strings.Split(only, ","), w.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "running", w.name)
		if b.port, err = servers.ClaimPort(); err != nil {
			return err
		}
		if b.dir, err = os.MkdirTemp(parent, "millrace-bench-"); err != nil {
			return err
		}
		err := w.run(b)
		if cleanup := os.RemoveAll(b.dir); err == nil {
			err = cleanup
		}
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func (b *bench) scaled(n int) int { return max(1, int(float64(n)*b.scale)) }

func (b *bench) row(cells ...string) { fmt.Fprintln(b.table, strings.Join(cells, "\t")) }

func (b *bench) path(elements ...string) string {
	return filepath.Join(append([]string{b.dir}, elements...)...)
}
