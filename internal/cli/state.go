package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/nifi"
)

func stateCommand(*component.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "state",
		Short: "Read and change what a processor remembers",
		Long:  "Read and change what a processor remembers: its cluster state, which the workers share, and each worker's local state.",
	}
	o := newLookout(cmd)
	cmd.AddCommand(o.stateGet(), o.stateSet(), o.stateClear(), o.stateImport())
	return cmd
}

// onComponent returns the RunE of a command whose first argument is a component.
func (o *lookout) onComponent(least, most int, do func(look, flow.Part) error) func(*cobra.Command, []string) error {
	return o.run(least, most, func(l look) error {
		part, err := flow.FindPart(l.plan.ComponentParts(), "processor", l.args[0])
		if l.args = l.args[1:]; err != nil {
			return err
		}
		return do(l, part)
	})
}

// flowState is a component's state on all the workers.
type flowState struct {
	Cluster map[string]string            `json:"cluster"`
	Local   map[string]map[string]string `json:"local"`
}

func (l look) state(id string) (flowState, error) {
	answers, err := admin.Ask(l.crew, func(w admin.Worker) (admin.State, error) { return w.State(l.ctx, id) })
	state := flowState{map[string]string{}, map[string]map[string]string{}}
	for name, s := range answers {
		if maps.Copy(state.Cluster, s.Cluster); len(s.Local) > 0 {
			state.Local[name] = s.Local
		}
	}
	return state, err
}

// change makes the changes on one worker after another, so that none keeps an older copy of the cluster state.
func (l look) change(done string, changes ...admin.StateChange) error {
	for _, name := range l.crew.Names() {
		for _, change := range changes {
			if err := l.crew[name].ChangeState(l.ctx, change); err != nil {
				return fmt.Errorf("%s: %w; the change may have been made in part, so repeat it", name, err)
			}
		}
	}
	say(l.OutOrStdout(), "%s", done)
	return nil
}

func (o *lookout) stateGet() *cobra.Command {
	var output format
	cmd := &cobra.Command{Use: "get FLOW PROCESSOR", Short: "Show a processor's state"}
	output.register(cmd)
	cmd.RunE = o.onComponent(1, 1, func(l look, part flow.Part) error {
		state, err := l.state(part.ID)
		out := l.OutOrStdout()
		output.print(out, state, func() {
			if len(state.Cluster) > 0 {
				say(out, "Cluster")
				printPairs(out, state.Cluster)
			} else if len(state.Local) == 0 && err == nil {
				say(out, "%s has no state", part.Name)
			}
			for _, name := range l.crew.Names() {
				if state.Local[name] != nil {
					say(out, "Local to %s", name)
					printPairs(out, state.Local[name])
				}
			}
		})
		return err
	})
	return cmd
}

// scopes returns a change for each scope that a --scope flag names.
func scopes(flag string, change admin.StateChange) ([]admin.StateChange, error) {
	shared := change
	shared.Cluster = true
	changes, known := map[string][]admin.StateChange{"local": {change}, "cluster": {shared}, "": {change, shared}}[flag]
	if !known {
		return nil, fmt.Errorf("--scope is %q, and must be local or cluster", flag)
	}
	return changes, nil
}

func (o *lookout) stateSet() *cobra.Command {
	cmd := &cobra.Command{Use: "set FLOW PROCESSOR KEY=VALUE...", Short: "Set keys of a processor's state"}
	scope := cmd.Flags().String("scope", "", "local or cluster (default the one that the processor has state in)")
	cmd.RunE = o.onComponent(2, math.MaxInt, func(l look, part flow.Part) error {
		values, err := assignments("set", l.args)
		if err != nil {
			return err
		}
		if *scope == "" {
			state, err := l.state(part.ID)
			switch *scope = "local"; {
			case err != nil:
				return err
			case (len(state.Cluster) > 0) == (len(state.Local) > 0):
				return errors.New("say which state is meant, with --scope local or --scope cluster")
			case len(state.Cluster) > 0:
				*scope = "cluster"
			}
		}
		changes, err := scopes(*scope, admin.StateChange{Component: part.ID, Set: values})
		if err != nil {
			return err
		}
		return l.change(fmt.Sprintf("The %s state of %s is changed", *scope, part.Name), changes...)
	})
	return cmd
}

func (o *lookout) stateClear() *cobra.Command {
	cmd := &cobra.Command{Use: "clear FLOW PROCESSOR [KEY...]", Short: "Remove some keys of a processor's state, or all"}
	scope := cmd.Flags().String("scope", "", "local or cluster (default both)")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	cmd.RunE = o.onComponent(1, math.MaxInt, func(l look, part flow.Part) error {
		changes, err := scopes(*scope, admin.StateChange{Component: part.ID, Clear: len(l.args) == 0, Remove: l.args})
		if err == nil && len(l.args) == 0 && !*yes {
			err = confirm(cmd, fmt.Sprintf("Clear the state of %s? A source then takes everything in again.", part.Name))
		}
		if err != nil {
			return err
		}
		return l.change(fmt.Sprintf("The state of %s is cleared", part.Name), changes...)
	})
	return cmd
}

func (o *lookout) stateImport() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import FLOW PROCESSOR FILE", Short: "Replace a processor's state with what it had in NiFi",
		Long: "Replace a processor's state with NiFi's answer to GET /nifi-api/processors/ID/state, from a file or - for standard input.\n" +
			"Keep the processor disabled until then, or it takes everything in first.",
	}
	node := cmd.Flags().String("node", "", "take the local state of the NiFi node with this `address`, where there are several")
	cmd.RunE = o.onComponent(2, 2, func(l look, part flow.Part) error {
		data, err := manifest.ReadFile(l.args[0], l.InOrStdin())
		if err != nil {
			return err
		}
		local, shared, err := nifi.ReadState(data, *node)
		if err != nil {
			return fmt.Errorf("%s: %w", l.args[0], err)
		}
		return l.change(fmt.Sprintf("The state of %s is imported", part.Name),
			admin.StateChange{Component: part.ID, Clear: true, Set: local},
			admin.StateChange{Component: part.ID, Clear: true, Set: shared, Cluster: true})
	})
	return cmd
}
