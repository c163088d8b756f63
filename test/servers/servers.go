// Package servers starts real servers on loopback for the tests that have the
// build tag integration. It has a file for each server, which fetches what it
// needs. A server that cannot be had fails the test; nothing is skipped.
package servers

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startLimit allows for a JVM on a busy machine.
const startLimit = 3 * time.Minute

// Run runs a command to its end, and returns its standard output, trimmed.
func Run(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(output))
}

// A Process is a server that lives until its test ends.
type Process struct {
	t       testing.TB
	command func() *exec.Cmd
	ready   func() error
	log     string
	pid     int
	exited  chan struct{}
}

// Start runs a server and returns once ready succeeds.
func Start(t testing.TB, command func() *exec.Cmd, ready func() error) *Process {
	t.Helper()
	p := &Process{t: t, command: command, ready: ready, log: filepath.Join(t.TempDir(), "server.log")}
	t.Cleanup(p.Kill)
	p.Restart()
	return p
}

// Kill ends the server and its children at once, as a crash would.
func (p *Process) Kill() {
	if p.pid != 0 {
		_ = syscall.Kill(-p.pid, syscall.SIGKILL) // it may have ended by itself
		<-p.exited
		p.pid = 0
	}
}

// Restart kills the server if it is running, and starts it again.
func (p *Process) Restart() {
	p.t.Helper()
	p.Kill()
	log, err := os.Create(p.log)
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()
	cmd := p.command()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Setpgid = log, log, true
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	exited := make(chan struct{})
	p.pid, p.exited = cmd.Process.Pid, exited
	go func() {
		_ = cmd.Wait() // how it ended is in its log
		close(exited)
	}()

	deadline := time.After(startLimit)
	for err = p.ready(); err != nil; err = p.ready() {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		output, _ := os.ReadFile(p.log)
		p.t.Fatalf("%s did not become ready: %v\n%s", cmd.Path, err, output[max(0, len(output)-4000):])
	}
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// unprivileged returns a maker of shell commands that run in a new directory and,
// if the test is root, under an account.
func unprivileged(t testing.TB, account string) func(script string, arguments ...string) *exec.Cmd {
	t.Helper()
	dir, err := os.MkdirTemp("", "millrace-"+account) // Only the test's own user can enter t.TempDir.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	var credential *syscall.Credential
	if os.Geteuid() == 0 {
		owner, err := user.Lookup(account)
		if err != nil {
			t.Fatal(err)
		}
		uid, _ := strconv.Atoi(owner.Uid)
		gid, _ := strconv.Atoi(owner.Gid)
		if err := os.Chown(dir, uid, gid); err != nil {
			t.Fatal(err)
		}
		credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return func(script string, arguments ...string) *exec.Cmd {
		cmd := exec.Command("sh", append([]string{"-c", script}, arguments...)...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: credential}
		return cmd
	}
}
