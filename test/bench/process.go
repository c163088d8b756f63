package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A contender is a program set up for one workload. It reads $IN or listens on
// $PORT, and writes under $OUT.
type contender struct {
	name    string
	command []string
	env     []string
}

// millraceOn runs a flow of the flows directory with default settings.
func (b *bench) millraceOn(flow string, arguments ...string) contender {
	command := []string{b.millrace, "run", filepath.Join(b.root, "flows", flow+".yaml"), "--data-dir", b.path("data")}
	return contender{name: "Millrace", command: append(command, arguments...)}
}

// benthosOn builds Benthos, and runs a configuration with the collector tuned.
func (b *bench) benthosOn(config string) (contender, error) {
	binary := filepath.Join(filepath.Dir(b.millrace), "benthos")
	build := exec.Command("go", "build", "-C", filepath.Join(b.root, "benthos"), "-o", binary, ".")
	if output, err := build.CombinedOutput(); err != nil {
		return contender{}, fmt.Errorf("build Benthos: %w\n%s", err, output)
	}
	command := []string{binary, "run", filepath.Join(b.root, "benthos", config+".yaml")}
	return contender{"Benthos", command, []string{"GOGC=800"}}, nil
}

// A usage is what one run took. Rate is set by the workloads that have one.
type usage struct {
	wall, cpu time.Duration
	peak      int64
	rate      float64
}

type process struct {
	*exec.Cmd
	began  time.Time
	output bytes.Buffer
	done   chan error
	// peak is sampled, because the kernel's own count starts from this program's.
	peak int64
}

// start runs c with empty output and data directories.
func (b *bench) start(c contender, env ...string) (*process, error) {
	if err := errors.Join(os.RemoveAll(b.path("data")), os.RemoveAll(b.path("out")), os.MkdirAll(b.path("out"), 0o755)); err != nil {
		return nil, err
	}
	// What the last run left unwritten must not be charged to this one.
	if err := exec.Command("sync").Run(); err != nil {
		return nil, err
	}
	return b.resume(c, env...)
}

// resume runs c on the directories as they are.
func (b *bench) resume(c contender, env ...string) (*process, error) {
	p := &process{Cmd: exec.Command(c.command[0], c.command[1:]...), began: time.Now(), done: make(chan error, 1)}
	p.Env = slices.Concat(os.Environ(), c.env, env, []string{"IN=" + b.path("in"), "OUT=" + b.path("out")})
	p.Stdout, p.Stderr = &p.output, &p.output
	if err := p.Start(); err != nil {
		return nil, err
	}
	go func() { p.done <- p.Wait() }()
	return p, nil
}

// memory returns a line of the process's status, such as VmRSS, in bytes.
func (p *process) memory(field string) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid)) // it may just have ended
	_, rest, _ := strings.Cut(string(status), field+":")
	number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	kilobytes, _ := strconv.ParseInt(number, 10, 64)
	return kilobytes << 10
}

func (p *process) wait() (usage, error) {
	for tick := time.Tick(10 * time.Millisecond); ; {
		p.peak = max(p.peak, p.memory("VmHWM"))
		select {
		case <-tick:
		case err := <-p.done:
			if err != nil {
				err = fmt.Errorf("%s: %w\n%.2000s", p.Path, err, &p.output)
			}
			return usage{wall: time.Since(p.began), cpu: p.ProcessState.UserTime() + p.ProcessState.SystemTime(), peak: p.peak}, err
		}
	}
}

func (p *process) stop() (usage, error) {
	p.peak = p.memory("VmHWM")
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%.2000s", p.Path, err, &p.output)
	}
	return p.wait()
}

// medians measures the contenders in turn, b.runs times each, and returns each one's median.
func (b *bench) medians(contenders []contender, measure func(contender) (usage, error)) ([]usage, error) {
	all := make([][]usage, len(contenders))
	for range b.runs {
		for i, c := range contenders {
			u, err := measure(c)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			all[i] = append(all[i], u)
		}
	}
	medians := make([]usage, len(all))
	for i, runs := range all {
		slices.SortFunc(runs, func(a, b usage) int { return cmp.Or(cmp.Compare(a.rate, b.rate), cmp.Compare(a.wall, b.wall)) })
		medians[i] = runs[len(runs)/2]
	}
	return medians, nil
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
func megabytes(n int64) string       { return fmt.Sprintf("%d MB", n>>20) }

// timesAsFast describes a ratio, which means nothing on Millrace's own row.
func timesAsFast(row int, ratio float64) string {
	if row == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f times as fast", ratio)
}
