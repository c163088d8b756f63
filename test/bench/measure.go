package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// medians measures each contender b.runs times, and returns each one's median. They take
// turns at cold, which starts and ends a process. If warm is given, a JVM is instead started
// once, after the others, whose time its background work would take.
func (b *bench) medians(contenders []contender, cold func(contender) (usage, error), warm func(*process) (usage, error)) ([]usage, error) {
	all := make([][]usage, len(contenders))
	for range b.runs {
		for i, c := range contenders {
			if c.jvm && warm != nil {
				continue
			}
			u, err := cold(c)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			all[i] = append(all[i], u)
		}
	}
	medians := make([]usage, len(all))
	for i, runs := range all {
		if runs == nil {
			var err error
			if runs, err = b.warmRuns(contenders[i], warm); err != nil {
				return nil, fmt.Errorf("%s: %w", contenders[i].name, err)
			}
		}
		slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.speed(), b.speed()) })
		medians[i] = runs[len(runs)/2]
	}
	return medians, nil
}

// warmRuns measures one process repeatedly, and logs every run. It returns those
// that follow the warm-up, which lasts until two runs have gained under 5% on the best before them.
func (b *bench) warmRuns(c contender, measure func(*process) (usage, error)) ([]usage, error) {
	p, err := b.start(c)
	if err != nil {
		return nil, err
	}
	var runs []usage
	var best float64
	for steady := 0; len(runs) < b.runs; {
		if err := b.emptyOutput(); err != nil {
			return nil, p.abandon(err)
		}
		before := p.cpu()
		u, err := measure(p)
		if err != nil {
			return nil, p.abandon(err)
		}
		u.cpu, u.peak = p.cpu()-before, p.memory("VmHWM")
		phase := "warming"
		if steady == 2 {
			runs, phase = append(runs, u), "measured"
		} else if u.speed() < 1.05*best {
			steady++
		}
		best = max(best, u.speed())
		fmt.Fprintf(os.Stderr, "  %s, %s: %s\n", c.name, phase, u.result())
	}
	_, err = p.stop()
	return runs, err
}

// report adds a row for each median, comparing each peer with the Millrace above it.
func (b *bench) report(workload string, contenders []contender, medians []usage) {
	var millrace usage
	for i, u := range medians {
		comparison := ""
		switch {
		case strings.HasPrefix(contenders[i].name, "Millrace"):
			millrace = u
		case u.idle:
			comparison = fmt.Sprintf("%.1f times as small", float64(u.peak)/float64(millrace.peak))
		default:
			comparison = fmt.Sprintf("%.1f times as fast", millrace.speed()/u.speed())
		}
		b.row(workload, contenders[i].name, u.result(), seconds(u.cpu), megabytes(u.peak), comparison)
	}
}

// A usage is what one run took. Rate and idle are set by the workloads that they apply to.
type usage struct {
	wall, cpu time.Duration
	peak      int64
	rate      float64
	idle      bool
}

// speed is in requests or runs a second.
func (u usage) speed() float64 { return cmp.Or(u.rate, 1/u.wall.Seconds()) }

func (u usage) result() string {
	switch {
	case u.idle:
		return fmt.Sprintf("first reply in %d ms", u.wall.Milliseconds())
	case u.rate > 0:
		return fmt.Sprintf("%.0f requests/s", u.rate)
	}
	return seconds(u.wall)
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
func megabytes(n int64) string       { return fmt.Sprintf("%d MB", n>>20) }
