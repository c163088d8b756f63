package main

import (
	"bytes"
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
	// jvm marks NiFi, which is measured warm and never ends by itself.
	jvm bool
}

// millraceOn runs a flow of the flows directory with default settings.
func (b *bench) millraceOn(flow string, arguments ...string) contender {
	return b.millraceOnFile("Millrace", filepath.Join(b.root, "flows", flow+".yaml"), arguments...)
}

func (b *bench) millraceOnFile(name, file string, arguments ...string) contender {
	return contender{name: name, command: append([]string{b.millrace, "run", file, "--data-dir", b.path("data")}, arguments...)}
}

// withSlowSyncs delays the return of each of c's syncs, as a network volume would.
// The kernel stops c for no other call, and strace detaches so that c is the process that is measured.
func withSlowSyncs(c contender) contender {
	const calls = "fsync,fdatasync,syncfs"
	strace := []string{"strace", "-D", "-f", "--seccomp-bpf", "-qq", "-o", os.DevNull, "-e", "trace=" + calls, "-e", "inject=" + calls + ":delay_exit=5ms"}
	c.name, c.command = c.name+", 5 ms syncs", append(strace, c.command...)
	return c
}

// benthosOn builds Benthos, and runs a configuration with the collector tuned.
func (b *bench) benthosOn(config string) (contender, error) {
	binary := filepath.Join(filepath.Dir(b.millrace), "benthos")
	build := exec.Command("go", "build", "-C", filepath.Join(b.root, "benthos"), "-o", binary, ".")
	if output, err := build.CombinedOutput(); err != nil {
		return contender{}, fmt.Errorf("build Benthos: %w\n%s", err, output)
	}
	command := []string{binary, "run", filepath.Join(b.root, "benthos", config+".yaml")}
	return contender{name: "Benthos", command: command, env: []string{"GOGC=800"}}, nil
}

type process struct {
	*exec.Cmd
	began  time.Time
	output bytes.Buffer
	done   chan error
	jvm    bool
	// peak is sampled, because the kernel's own count starts from this program's.
	peak int64
}

// start runs c with empty output and data directories.
func (b *bench) start(c contender) (*process, error) {
	if err := errors.Join(os.RemoveAll(b.path("data")), b.emptyOutput()); err != nil {
		return nil, err
	}
	// What an earlier program wrote and did not sync must not be written in this one's time.
	syscall.Sync()
	return b.resume(c)
}

// emptyOutput also syncs, because what the last run left unwritten must not be charged to the next.
func (b *bench) emptyOutput() error {
	return errors.Join(os.RemoveAll(b.path("out")), os.Mkdir(b.path("out"), 0o755), exec.Command("sync").Run())
}

// resume runs c on the directories as they are.
func (b *bench) resume(c contender) (*process, error) {
	p := &process{Cmd: exec.Command(c.command[0], c.command[1:]...), began: time.Now(), done: make(chan error, 1), jvm: c.jvm}
	p.Env = slices.Concat(os.Environ(), c.env, []string{"IN=" + b.path("in"), "OUT=" + b.path("out"), "PORT=" + b.port})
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

// cpu returns the processor time used so far.
func (p *process) cpu() time.Duration {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid)) // it may just have ended
	var ticks int
	if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 12 {
		user, _ := strconv.Atoi(fields[11])
		system, _ := strconv.Atoi(fields[12])
		ticks = user + system
	}
	return time.Duration(ticks) * 10 * time.Millisecond
}

// await polls until reached says so or fails, for as long as the process lives and at most ten minutes.
func (p *process) await(what string, every time.Duration, reached func() (bool, error)) error {
	for began := time.Now(); time.Since(began) < 10*time.Minute && len(p.done) == 0; time.Sleep(every) {
		if ok, err := reached(); ok || err != nil {
			return err
		}
	}
	return fmt.Errorf("waited in vain for %s", what)
}

func (p *process) wait() (usage, error) {
	for tick := time.Tick(10 * time.Millisecond); ; {
		p.peak = max(p.peak, p.memory("VmHWM"))
		select {
		case <-tick:
		case err := <-p.done:
			// A JVM reports the signal that asked it to stop.
			if p.jvm && p.ProcessState.ExitCode() == 128+int(syscall.SIGTERM) {
				err = nil
			}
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

// abandon ends the process, and adds what it printed to the reason.
func (p *process) abandon(reason error) error {
	_ = p.Process.Kill() // it may have ended
	<-p.done
	return fmt.Errorf("%w\n%.4000s", reason, &p.output)
}
