package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"

	"millrace.dev/millrace/runtime/component"
)

const (
	// lingering is how long the children of a program that has ended may keep its output open.
	lingering   = 5 * time.Second
	largestPipe = 1 << 20
)

var mediaTypeProperty = component.Property{
	Name: "Output MIME Type", Validate: component.NonEmpty, Description: "The mime.type to give the output.",
}

func newCommand(ctx context.Context, program string, arguments, environment []string, dir string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = append(os.Environ(), environment...), dir, lingering
	if dir == "" {
		return cmd, nil
	}
	return cmd, os.MkdirAll(dir, 0o755)
}

// start starts cmd with its output, and if merged its standard error too, going
// to w. It returns what stands for cmd.Wait. The pipe is not exec's own, which is
// closed after WaitDelay with whatever w has been too slow to take.
func start(cmd *exec.Cmd, w io.Writer, merged bool) (wait func() error, err error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	if cmd.Stdout = theirs; merged {
		cmd.Stderr = theirs
	}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	drained := make(chan error, 1)
	go func() {
		defer ours.Close()
		drained <- drain(ours, w)
	}()
	return func() error {
		err, patience := cmd.Wait(), lingering
		if errors.Is(err, exec.ErrWaitDelay) {
			err, patience = nil, 0
		}
		_ = ours.SetReadDeadline(time.Now().Add(patience)) // It is closed if all has been read.
		return cmp.Or(<-drained, err)
	}, nil
}

// drain copies a pipe to its end or its deadline, and then what it still holds.
func drain(pipe *os.File, w io.Writer) error {
	_, err := io.Copy(w, pipe)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	if err := pipe.SetReadDeadline(time.Now().Add(time.Second)); err != nil {
		return err
	}
	rest := make([]byte, largestPipe)
	n, _ := pipe.Read(rest) // It may hold nothing.
	_, err = w.Write(rest[:n])
	return err
}

// exitStatus returns what an error of starting or waiting says of the program's end, or why it did not run.
func exitStatus(ctx context.Context, err error) (int, error) {
	exit, ended := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case err == nil:
		return 0, nil
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist):
		return 0, fmt.Errorf("%w; the standard image holds no programs, so add it to an image of your own", err)
	case !ended:
		return 0, err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}

// A head keeps the start of what is written to it.
type head struct {
	kept  bytes.Buffer
	limit int
}

func (h *head) Write(p []byte) (int, error) {
	h.kept.Write(p[:min(len(p), h.limit-h.kept.Len())])
	return len(p), nil
}

// String is valid UTF-8, though the limit may have cut a character.
func (h *head) String() string {
	text, _ := unicode.UTF8.NewDecoder().String(h.kept.String()) // What it cannot decode, it replaces.
	return text
}
