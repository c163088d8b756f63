// Command bench runs the reference workloads through bin/millrace and its peers,
// checks that their outputs agree, and prints the figures of docs/performance.md.
// Run it with `make bench` on an idle machine.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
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
	runs      int
	table     *tabwriter.Writer
}

func main() {
	only := flag.String("only", "", "run just these workloads, separated by commas")
	runs := flag.Int("runs", 3, "how many runs each median is taken from")
	dir := flag.String("dir", os.TempDir(), "a directory on the disk to measure, with 12 GB free")
	flag.Parse()
	if err := run(*only, *runs, *dir); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(only string, runs int, parent string) error {
	repository, err := os.Getwd()
	if err != nil {
		return err
	}
	b := &bench{
		root: filepath.Join(repository, "test", "bench"), millrace: filepath.Join(repository, "bin", "millrace"),
		runs: runs, table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0),
	}
	defer b.table.Flush()
	b.row("WORKLOAD", "PROGRAM", "RESULT", "CPU", "MEMORY", "MILLRACE IS")
	for _, w := range workloads {
		if only != "" && !slices.Contains(strings.Split(only, ","), w.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "running", w.name)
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

func (b *bench) row(cells ...string) { fmt.Fprintln(b.table, strings.Join(cells, "\t")) }

func (b *bench) path(elements ...string) string {
	return filepath.Join(append([]string{b.dir}, elements...)...)
}
