package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/revision"
)

// greeting is what a relay writes first, so that a refusal is not taken for a broken connection.
const greeting = "millrace relay 1\n"

func relayCommand(*component.Registry) *cobra.Command {
	var dataDir string
	cmd := &cobra.Command{
		Use:    "relay",
		Short:  "Join standard input and output to the admin socket of this pod's worker",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := admin.Dial(cmd.Context(), dataDir)
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), greeting)
			splice(conn, cmd.InOrStdin(), cmd.OutOrStdout())
			return err
		},
	}
	cmd.Flags().StringVar(&dataDir, "data-dir", revision.DataDir, "the worker's data directory")
	return cmd
}

// splice copies both ways until either ends, and closes conn. Its far end sees any failure.
func splice(conn net.Conn, in io.Reader, out io.Writer) {
	go func() {
		_, _ = io.Copy(conn, in)
		_ = conn.Close()
	}()
	_, _ = io.Copy(out, conn)
	_ = conn.Close()
}

// dialCommand starts a command that runs a relay, and returns the connection through it.
func dialCommand(ctx context.Context, cmd *exec.Cmd) (net.Conn, error) {
	var complaint bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &complaint, time.Second
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, kubectlError(err, "")
	}
	kill := func() { _ = cmd.Process.Kill() } // it may have ended already
	defer context.AfterFunc(ctx, kill)()
	heard := make([]byte, len(greeting))
	if _, err := io.ReadFull(out, heard); err != nil || string(heard) != greeting {
		if err == nil {
			kill()
			return nil, errors.Join(errors.New("the worker is of another release; use a millrace command of the same"), cmd.Wait())
		}
		err = cmp.Or(cmd.Wait(), err)
		return nil, kubectlError(err, complaint.String())
	}
	near, far := net.Pipe()
	go func() {
		splice(far, out, in)
		// The end of its input ends the relay, and so the command.
		_ = in.Close()
		defer time.AfterFunc(5*time.Second, kill).Stop()
		_ = cmd.Wait()
	}()
	return near, nil
}
