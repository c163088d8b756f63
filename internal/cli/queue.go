package cli

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// shownContent is how much of a FlowFile is put on the screen.
const shownContent = 64 << 10

func queueCommand(*component.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "queue",
		Short: "Look inside a flow's queues",
		Long:  "Look inside a flow's queues. CONNECTION is a name, a path or an id, and ID is a FlowFile's uuid.",
	}
	o := newLookout(cmd)
	cmd.AddCommand(o.queueList(), o.queueShow(), o.queueRetry(), o.queueExport(), o.queuePurge())
	return cmd
}

// A selected is the FlowFiles that a command's arguments name.
type selected struct {
	admin.Selection
	name  string
	depth admin.Volume
}

func (l look) selection() (s selected, err error) {
	// A worker that does not answer is reported by the command's own question.
	status, _ := l.crew.Status(l.ctx)
	parts := l.plan.ConnectionParts()
	for id, c := range status.Connections {
		if c.Removed {
			parts = append(parts, flow.Part{ID: id, Name: c.Name})
		}
	}
	part, err := flow.FindPart(parts, "connection", l.args[0])
	s.Connection, s.name, s.depth = part.ID, part.Name, status.Connections[part.ID].Queued
	if err == nil && len(l.args) > 1 {
		s.ID, err = parseID(l.args[1])
	}
	return s, err
}

func parseID(text string) (uuid.UUID, error) {
	id, err := uuid.Parse(strings.TrimSpace(text))
	if err != nil || id == uuid.Nil {
		return id, fmt.Errorf("%q is not a FlowFile's uuid", text)
	}
	return id, nil
}

// onQueue returns the RunE of a command that takes CONNECTION [ID].
func (o *lookout) onQueue(do func(look, selected) error) func(*cobra.Command, []string) error {
	return o.run(1, 2, func(l look) error {
		s, err := l.selection()
		if err != nil {
			return err
		}
		return do(l, s)
	})
}

func (o *lookout) queueList() *cobra.Command {
	var output format
	cmd := &cobra.Command{Use: "list FLOW [CONNECTION]", Short: "List the queues, or the FlowFiles in one"}
	output.register(cmd)
	limit := cmd.Flags().Int("limit", 100, "list this many at most, the longest waiting first")
	cmd.RunE = o.run(0, 1, func(l look) error {
		out := l.OutOrStdout()
		if len(l.args) == 0 {
			status, err := l.crew.Status(l.ctx)
			output.print(out, status.Connections, func() { queueTable(l.plan, status).print(out) })
			return err
		}
		s, err := l.selection()
		if s.Limit = *limit; err != nil {
			return err
		}
		files, err := l.crew.Queue(l.ctx, s.Selection)
		output.print(out, files, func() {
			t := table{{"UUID", "FILENAME", "SIZE", "WAITING", "NEXT TRY", "WORKER"}}
			for _, f := range files {
				t.add(f.ID, f.Attributes["filename"], showSize(f.Size), showDuration(time.Since(f.Queued)), nextTry(f), f.Worker)
			}
			if t.print(out); len(files) == *limit && s.depth.FlowFiles > int64(len(files)) {
				say(out, "... and %d more", s.depth.FlowFiles-int64(len(files)))
			}
		})
		return err
	})
	return cmd
}

func nextTry(f admin.FlowFile) string {
	if wait := time.Until(f.PenalizedUntil); wait > 0 {
		return "in " + showDuration(wait)
	}
	return "-"
}

func (o *lookout) queueShow() *cobra.Command {
	cmd := &cobra.Command{Use: "show FLOW CONNECTION [ID]", Short: "Show a FlowFile, by default the one that has waited longest"}
	raw := cmd.Flags().Bool("content", false, "write all the content and nothing else; unescaped, unless to a terminal")
	cmd.RunE = o.onQueue(func(l look, s selected) error {
		s.Limit = 1
		files, err := l.crew.Queue(l.ctx, s.Selection)
		if len(files) == 0 {
			return cmp.Or(err, s.missing())
		}
		f, out := files[0], l.OutOrStdout()
		content, err := l.crew[f.Worker].Content(l.ctx, admin.Selection{Connection: s.Connection, ID: f.ID})
		if err != nil {
			return err
		}
		defer content.Close()
		switch {
		case *raw && !isTerminal(out):
			_, err = io.Copy(out, content)
			return err
		case *raw:
			return printText(out, content)
		}
		table{
			{"FlowFile", f.ID}, {"Worker", f.Worker}, {"Size", showSize(f.Size)}, {"Entered the flow", showTime(f.Created)},
			{"Waiting", showDuration(time.Since(f.Queued))}, {"Next try", nextTry(f)}, {"Retries", f.Attempts},
		}.print(out)
		fmt.Fprintln(out, "\nAttributes")
		printPairs(out, f.Attributes)
		fmt.Fprintln(out, "\nContent")
		if err = printText(out, io.LimitReader(content, shownContent)); f.Size > shownContent {
			say(out, "... and %s more, which --content writes", showSize(f.Size-shownContent))
		}
		return err
	})
	return cmd
}

func (s selected) missing() error {
	if s.ID == uuid.Nil {
		return fmt.Errorf("%s is empty", s.name)
	}
	return fmt.Errorf("%s is not in %s; `millrace provenance` shows where it went", s.ID, s.name)
}

// printText writes content line by line, escaped.
func printText(w io.Writer, content io.Reader) error {
	for lines := bufio.NewReaderSize(content, shownContent); ; {
		line, _, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		fmt.Fprintln(w, escape(string(line), "\t"))
	}
}

// tally asks every worker to do something, and says to how many FlowFiles they did.
func (l look) tally(done string, do func(admin.Worker) (int64, error)) error {
	answers, err := admin.Ask(l.crew, do)
	var total int64
	for _, n := range answers {
		total += n
	}
	if len(answers) > 0 {
		say(l.OutOrStdout(), "%s %s", showCount(total), done)
	}
	return err
}

func (o *lookout) queueRetry() *cobra.Command {
	return &cobra.Command{
		Use: "retry FLOW CONNECTION [ID]", Short: "End the penalties in a queue, so that its processor tries again now",
		RunE: o.onQueue(func(l look, s selected) error {
			return l.tally("will be tried now", func(w admin.Worker) (int64, error) { return w.Retry(l.ctx, s.Selection) })
		}),
	}
}

func (o *lookout) queuePurge() *cobra.Command {
	cmd := &cobra.Command{Use: "purge FLOW CONNECTION [ID]", Short: "Discard what waits in a queue, for good"}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	cmd.RunE = o.onQueue(func(l look, s selected) error {
		what := fmt.Sprintf("everything in %s, now %s", s.name, showCount(s.depth.FlowFiles))
		if s.ID != uuid.Nil {
			what = fmt.Sprintf("%s from %s", s.ID, s.name)
		}
		if !*yes {
			if err := confirm(cmd, fmt.Sprintf("Discard %s? It cannot be undone.", what)); err != nil {
				return err
			}
		}
		err := l.tally("purged", func(w admin.Worker) (int64, error) { return w.Purge(l.ctx, s.Selection) })
		s.Limit = 1
		if left, _ := l.crew.Queue(l.ctx, s.Selection); len(left) > 0 {
			say(l.OutOrStdout(), "What is left has just arrived, or is in its processor's hands")
		}
		return err
	})
	return cmd
}

func (o *lookout) queueExport() *cobra.Command {
	cmd := &cobra.Command{Use: "export FLOW CONNECTION [ID] --to FOLDER", Short: "Copy a queue into a folder: each FlowFile's content as UUID, and the rest as UUID.json"}
	folder := cmd.Flags().String("to", "", "the `folder` to write in")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	cmd.RunE = o.onQueue(func(l look, s selected) error {
		if err := os.MkdirAll(*folder, 0o700); err != nil {
			return err
		}
		// A worker runs its flow's code, so the names that it sends may not lead out of the folder.
		root, err := os.OpenRoot(*folder)
		if err != nil {
			return err
		}
		defer root.Close()
		return l.tally("exported to "+*folder, func(w admin.Worker) (int64, error) {
			archive, err := w.Export(l.ctx, s.Selection)
			if err != nil {
				return 0, err
			}
			defer archive.Close()
			files, err := unpack(root, tar.NewReader(archive))
			return files / 2, err
		})
	})
	return cmd
}

func unpack(root *os.Root, archive *tar.Reader) (files int64, err error) {
	for ; ; files++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return files, err
		}
		if _, err := parseID(strings.TrimSuffix(header.Name, ".json")); err != nil {
			return files, err
		}
		file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return files, err
		}
		_, err = io.Copy(file, archive)
		if err = errors.Join(err, file.Close()); err != nil {
			return files, errors.Join(err, root.Remove(header.Name))
		}
	}
}
