package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// lingering is how long the children of a program that has ended may keep its output open.
const lingering = 5 * time.Second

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

// exitStatus returns what Run's result says of the program's end, or why it did not run.
func exitStatus(ctx context.Context, err error) (int, error) {
	exit, ended := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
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

func (h *head) String() string { return h.kept.String() }
