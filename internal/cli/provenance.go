package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/provenance"
)

func provenanceCommand(*component.Registry) *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use:   "provenance FLOW [ID]",
		Short: "Find FlowFiles, and trace where one went",
		Long: "List the newest provenance events that match the flags. Given a FlowFile's uuid, show its lineage: its own steps,\n" +
			"those of its ancestors and descendants, and what each did to the attributes.",
		Example: "  millrace provenance orders --filename '*.csv' --attribute customer=acme\n" +
			"  millrace provenance orders 0b6f1c52-8d0e-4a55-9a43-6f1d2c7e9b10",
	}
	o := newLookout(cmd)
	output.register(cmd)
	flags := cmd.Flags()
	attributes := flags.StringArrayP("attribute", "a", nil, "find by `NAME=VALUE`, in which * is any text; may be repeated")
	filename := flags.String("filename", "", "find by file `name`, in which * is any text")
	processor := flags.String("processor", "", "find only what this processor did")
	since := flags.Duration("since", 0, "find only what happened this long ago at most, such as 30m")
	limit := flags.Int("limit", provenance.DefaultLimit, "list this many at most")

	cmd.RunE = o.run(0, 1, func(l look) (err error) {
		if len(l.args) == 1 {
			if at := slices.IndexFunc(searchFlags, flags.Changed); at >= 0 {
				return fmt.Errorf("--%s is for a search, and a lineage needs only the uuid", searchFlags[at])
			}
			return l.trace(&output)
		}
		if *filename != "" {
			*attributes = append(*attributes, "filename="+*filename)
		}
		q := provenance.Query{Limit: *limit}
		if q.Attributes, err = assignments("--attribute", *attributes); err != nil {
			return err
		}
		if *processor != "" {
			part, err := flow.FindPart(l.plan.NodeParts(), "processor", *processor)
			if q.Component = part.ID; err != nil {
				return err
			}
		}
		if *since > 0 {
			q.Since = time.Now().Add(-*since)
		}
		events, err := l.crew.Events(l.ctx, q)
		if len(events) > 0 || err == nil {
			output.print(l.OutOrStdout(), events, func() { printEvents(l.OutOrStdout(), events) })
		}
		return err
	})
	return cmd
}

var searchFlags = []string{"attribute", "filename", "processor", "since", "limit"}

func printEvents(w io.Writer, events []provenance.Event) {
	if len(events) == 0 {
		say(w, "No event matches")
		return
	}
	t := table{{"TIME", "EVENT", "AT", "RELATIONSHIP", "UUID", "FILENAME", "SIZE", "WORKER"}}
	for _, e := range events {
		t.add(showTime(e.Time), e.Kind, e.Name, cmp.Or(e.Relationship, "-"), e.ID, e.Attributes["filename"], showSize(e.Size), e.Worker)
	}
	t.print(w)
}

func (l look) trace(output *format) error {
	id, err := parseID(l.args[0])
	if err != nil {
		return fmt.Errorf("%w; find one with --filename or --attribute", err)
	}
	lineage, err := l.crew.Lineage(l.ctx, id)
	if len(lineage.Events) == 0 {
		return cmp.Or(err, fmt.Errorf("no event of %s is recorded; it may be older than spec.provenance keeps", id))
	}
	output.print(l.OutOrStdout(), lineage, func() { printLineage(l.OutOrStdout(), lineage, len(l.crew) > 1) })
	return err
}

// printLineage tells each FlowFile's story in turn, in the order that they began.
func printLineage(w io.Writer, lineage admin.Lineage, several bool) {
	var ids []uuid.UUID
	stories := map[uuid.UUID][]provenance.Event{}
	for _, e := range lineage.Events {
		if stories[e.ID] = append(stories[e.ID], e); len(stories[e.ID]) == 1 {
			ids = append(ids, e.ID)
		}
	}
	for i, id := range ids {
		if i > 0 {
			fmt.Fprintln(w)
		}
		say(w, "FlowFile %s", id)
		for _, e := range stories[id] {
			say(w, "  %s  %-6s  %s", showTime(e.Time), e.Kind, describeStep(e, several))
			printChanges(w, e)
		}
	}
	if lineage.Partial {
		fmt.Fprintln(w, "\nIt has more relatives than are shown. Trace one of them, or search, to see others.")
	}
}

func describeStep(e provenance.Event, several bool) string {
	step := e.Name
	if e.Relationship != "" {
		step += " -> " + e.Relationship
	}
	notes := []string{showSize(e.Size)}
	switch parents := len(e.Parents) + e.MoreParents; {
	case parents == 1:
		notes = append(notes, "from "+e.Parents[0].String())
	case parents > 1:
		notes = append(notes, fmt.Sprintf("from %d FlowFiles", parents))
	case e.ContentChanged:
		notes = append(notes, "new content")
	}
	if e.Ended {
		notes = append(notes, "ends here")
	}
	if several {
		notes = append(notes, "on "+e.Worker)
	}
	return fmt.Sprintf("%s (%s)", step, strings.Join(notes, ", "))
}

func printChanges(w io.Writer, e provenance.Event) {
	const indent = "      "
	if e.Kind == provenance.Create || e.Kind == provenance.Join {
		for _, key := range slices.Sorted(maps.Keys(e.Attributes)) {
			say(w, "%s+ %s = %s", indent, key, e.Attributes[key])
		}
	}
	for _, c := range e.Changes {
		switch {
		case c.Before == nil:
			say(w, "%s+ %s = %s", indent, c.Key, *c.After)
		case c.After == nil:
			say(w, "%s- %s (was %s)", indent, c.Key, *c.Before)
		default:
			say(w, "%s~ %s = %s (was %s)", indent, c.Key, *c.After, *c.Before)
		}
	}
}
