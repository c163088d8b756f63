package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

func statusCommand(*component.Registry) *cobra.Command {
	var output format
	var watch bool
	var interval time.Duration
	cmd := &cobra.Command{
		Use:   "status FLOW",
		Short: "Show what a flow is doing",
		Long:  "Show a flow's processors, queues and problems, summed over its workers. Counts run from each worker's start.",
	}
	o := newLookout(cmd)
	output.register(cmd)
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep showing it, with rates")
	cmd.Flags().DurationVar(&interval, "interval", 2*time.Second, "how often --watch looks")

	var last admin.Status
	show := func(w io.Writer, l look) error {
		status, err := l.crew.Status(l.ctx)
		if !status.Time.IsZero() {
			output.print(w, map[string]any{"flow": l.plan, "workers": l.crew.Names(), "status": status}, func() { printStatus(w, l, status, last) })
		}
		last = status
		return err
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !watch {
			return o.run(0, 0, func(l look) error { return show(cmd.OutOrStdout(), l) })(cmd, args)
		}
		name, _, err := o.split(cmd, args, 0, 0)
		if err != nil {
			return err
		}
		return o.watch(cmd, name, max(interval, 100*time.Millisecond), show)
	}
	return cmd
}

// watch shows a flow again and again. Once it has been seen, a failure is only part of what is shown.
func (o *lookout) watch(cmd *cobra.Command, name string, interval time.Duration, show func(io.Writer, look) error) error {
	const patience, clearScreen = 20 * time.Second, "\x1b[H\x1b[2J"
	link, out := o.link(name), cmd.OutOrStdout()
	defer link.close()
	once := func(w io.Writer) error {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		cmd.SetContext(ctx)
		crew, err := link.crew(ctx)
		if err != nil {
			return err
		}
		l, err := o.look(cmd, crew, nil)
		if err != nil {
			return err
		}
		return show(w, l)
	}
	for seen, tick := false, time.Tick(interval); ; <-tick {
		var screen bytes.Buffer
		err := once(&screen)
		if seen = seen || screen.Len() > 0; !seen {
			return err
		}
		if isTerminal(out) {
			fmt.Fprint(out, clearScreen)
		}
		fmt.Fprintln(out, &screen)
		if err != nil {
			cmd.PrintErrln(escape(err.Error(), "\n"))
		}
	}
}

func printStatus(w io.Writer, l look, s, last admin.Status) {
	say(w, "%s on %s: %s queued, disk %.0f%% used",
		l.plan.Name, strings.Join(l.crew.Names(), ", "), showCount(s.Queued().FlowFiles), 100*s.Disk.Used())
	rate := func(now, before admin.Volume) string {
		if !last.Started.Equal(s.Started) || now.FlowFiles < before.FlowFiles {
			return ""
		}
		return fmt.Sprintf("%.1f/s", float64(now.FlowFiles-before.FlowFiles)/s.Time.Sub(last.Time).Seconds())
	}
	nodes := table{{"PROCESSOR", "TYPE", "STATE", "IN", "OUT", "ERRORS", "TIME", ""}}
	if !last.Time.IsZero() {
		nodes[0][len(nodes[0])-1] = "RATE"
	}
	for _, n := range inFlowOrder(l.plan) {
		c := s.Components[n.ID]
		nodes.add(n.Name, cmp.Or(component.ShortType(n.Type), string(n.Kind)), c.Phase, showVolume(c.In), showVolume(c.Out),
			c.Errors, showDuration(c.Busy), rate(c.Out, last.Components[n.ID].Out))
	}
	for _, t := range []table{nodes, queueTable(l.plan, s), problemTable(l.plan, s, len(l.crew) > 1)} {
		if len(t) > 1 {
			fmt.Fprintln(w)
			t.print(w)
		}
	}
}

// inFlowOrder returns the nodes in the order that data reaches them.
func inFlowOrder(plan *flow.Plan) []flow.Node {
	next, fed, place := map[string][]string{}, map[string]bool{}, map[string]int{}
	for _, c := range plan.Connections {
		next[c.From], fed[c.To] = append(next[c.From], c.To), fed[c.To] || c.From != c.To
	}
	// A node is placed once everything after it has been, counting down.
	var visit func(id string)
	placed := 0
	visit = func(id string) {
		if _, seen := place[id]; !seen {
			place[id] = 0
			for _, to := range slices.Backward(next[id]) {
				visit(to)
			}
			placed--
			place[id] = placed
		}
	}
	for _, sources := range []bool{true, false} {
		for _, n := range slices.Backward(plan.Nodes) {
			if !sources || !fed[n.ID] {
				visit(n.ID)
			}
		}
	}
	return slices.SortedFunc(slices.Values(plan.Nodes), func(a, b flow.Node) int { return place[a.ID] - place[b.ID] })
}

func queueTable(plan *flow.Plan, s admin.Status) table {
	t := table{{"CONNECTION", "TO", "QUEUED", "OLDEST", "FULL"}}
	add := func(c admin.Connection, to, note string) {
		oldest := "-"
		if c.Queued.FlowFiles > 0 {
			oldest = showDuration(c.Oldest)
		}
		if c.BackPressure {
			note = "back pressure"
		}
		t.add(c.Name, to, showVolume(c.Queued), oldest, fmt.Sprintf("%.0f%%", 100*c.Fill), note)
	}
	into := map[string][]string{}
	for _, c := range plan.Connections {
		into[c.To] = append(into[c.To], c.ID)
	}
	for _, n := range inFlowOrder(plan) {
		for _, id := range into[n.ID] {
			add(s.Connections[id], n.Name, "")
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.Connections)) {
		if c := s.Connections[id]; c.Removed {
			add(c, "-", "no longer in the flow")
		}
	}
	return t
}

// problemTable has each component's latest problem, the newest first.
func problemTable(plan *flow.Plan, s admin.Status, several bool) table {
	parts := slices.DeleteFunc(plan.ComponentParts(), func(p flow.Part) bool { return len(s.Components[p.ID].Problems) == 0 })
	latest := func(p flow.Part) admin.Problem { return s.Components[p.ID].Problems[0] }
	slices.SortStableFunc(parts, func(a, b flow.Part) int { return latest(b).Time.Compare(latest(a).Time) })
	t := table{{"PROBLEM AT", "AGO", "MESSAGE"}}
	for _, part := range parts {
		p := latest(part)
		if several {
			part.Name += " on " + p.Worker
		}
		t.add(part.Name, showDuration(s.Time.Sub(p.Time)), strings.Join(strings.Fields(p.Message), " "))
	}
	return t
}
