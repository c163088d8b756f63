package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/flow"
)

// A look is one command's visit to a flow.
type look struct {
	*cobra.Command
	ctx  context.Context
	crew admin.Crew
	plan *flow.Plan
	// args are those after the flow's name.
	args []string
}

// A lookout makes the commands that look at a flow, and holds the flags that they share.
type lookout struct {
	target
	worker string
}

func newLookout(cmd *cobra.Command) *lookout {
	o := &lookout{}
	o.register(cmd)
	cmd.PersistentFlags().StringVar(&o.worker, "worker", "", "ask only this `pod`")
	cmd.Long += "\n\nFLOW is a FlowDefinition's name, and is left out with --data-dir. In a cluster this needs kubectl, and\n" +
		"the right to list the flow's pods and to exec in them."
	return o
}

// split parts the flow's name from the arguments after it, of which there are from least to most.
func (o *lookout) split(cmd *cobra.Command, args []string, least, most int) (name string, rest []string, err error) {
	usage := cmd.UseLine()
	if o.dataDir != "" {
		usage = strings.Replace(usage, " FLOW", " --data-dir DIR", 1)
	} else if len(args) > 0 {
		name, args = args[0], args[1:]
	}
	if name == "" && o.dataDir == "" || len(args) < least || len(args) > most {
		return "", nil, errors.New("usage: " + usage)
	}
	return name, args, nil
}

// run returns a command's RunE.
func (o *lookout) run(least, most int, do func(look) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		name, args, err := o.split(cmd, args, least, most)
		if err != nil {
			return err
		}
		return o.visit(cmd.Context(), name, func(crew admin.Crew) error {
			l, err := o.look(cmd, crew, args)
			if err != nil {
				return err
			}
			return do(l)
		})
	}
}

func (o *lookout) look(cmd *cobra.Command, crew admin.Crew, args []string) (l look, err error) {
	l = look{Command: cmd, ctx: cmd.Context(), crew: crew, args: args}
	if o.worker != "" {
		if crew[o.worker] == nil {
			return l, fmt.Errorf("the flow has no worker %q, only %s", o.worker, strings.Join(crew.Names(), ", "))
		}
		l.crew = admin.Crew{o.worker: crew[o.worker]}
	}
	l.plan, err = l.crew.Outline(l.ctx)
	return l, err
}
