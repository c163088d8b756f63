package command_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/command"
)

type (
	file  = componenttest.File
	props = map[string]string
)

func TestContentStreamsThroughAProgram(t *testing.T) {
	h := componenttest.New(t, command.ExecuteStreamCommand, props{"Command Path": "tr", "Command Arguments": "a-z;A-Z", "Output MIME Type": "text/plain"})
	out := h.Run(file{Content: strings.Repeat("ab", 1<<20)})
	if got := out["output stream"][0]; got.Content != strings.Repeat("AB", 1<<20) || got.Attributes["mime.type"] != "text/plain" ||
		out["original"][0].Attributes["execution.command.args"] != "a-z;A-Z" {
		t.Errorf("got %.100q", out)
	}
}

func TestAnAttributeStaysOneArgument(t *testing.T) {
	dir := t.TempDir()
	const awkward = "a;b \"c\" 'd'\n$(touch made) `touch made` *"
	for _, properties := range []props{
		{"Command Path": "printf", "Command Arguments": "[%s];${v}"},
		{"Command Path": "printf", "Command Arguments Strategy": "Dynamic Property Arguments", "command.argument.10": "${v}", "command.argument.9": "[%s]"},
		{"Command Path": "sh", "Command Arguments": "-c;printf '[%s]' ${v}"},
		{"Command Path": "/bin/sh", "Command Arguments": "-ec;printf '[%s]' '${v}'"},
		{"Command Path": "env", "argumentsStrategy": "Dynamic Property Arguments",
			"command.argument.1": "sh", "command.argument.2": "-c", "command.argument.3": `printf '[%s]' "${v}"`},
		{"Command Path": "sh", "Command Arguments": `-c;IFS=' ' && printenv V | head -c -1 | sed -z 's/.*/[&]/'`, "V": "${v}"},
	} {
		properties["Working Directory"] = dir
		out := componenttest.New(t, command.ExecuteStreamCommand, properties).Run(file{Attributes: props{"v": awkward}})
		if got := out.Contents("output stream"); !slices.Equal(got, []string{"[" + awkward + "]"}) {
			t.Errorf("%v gives %q", properties, out)
		}
	}
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Error("an attribute was run as a command")
	}
}

func TestAProgramThatFails(t *testing.T) {
	properties := props{"Command Path": "sh", "Command Arguments": `-c;"echo half; echo why >&2; exit 3"`}
	got := componenttest.New(t, command.ExecuteStreamCommand, properties).Run(file{})["nonzero status"][0]
	if got.Content != "half\n" || got.Attributes["execution.status"] != "3" || got.Attributes["execution.error"] != "why\n" {
		t.Errorf("got %q", got)
	}
	properties["Output Destination Attribute"], properties["Max Attribute Length"] = "said", "2"
	if out := componenttest.New(t, command.ExecuteStreamCommand, properties).Run(file{}); len(out) != 1 || out["original"][0].Attributes["said"] != "ha" {
		t.Errorf("got %q", out)
	}
	h := componenttest.New(t, command.ExecuteStreamCommand, props{"Command Path": "no-such-program"})
	if out := h.Run(file{}); len(out) > 0 || h.Pending() != 1 || !strings.Contains(h.Log(), "image of your own") {
		t.Errorf("got %q, and the log is %s", out, h.Log())
	}
}

func TestExecuteProcess(t *testing.T) {
	properties := props{"Command": "sh", "Command Arguments": `-c "echo $WORD; sleep 0.1; printf two >&2"`, "WORD": "one", "Redirect Error Stream": "true"}
	if got := componenttest.New(t, command.ExecuteProcess, properties).Run().Contents("success"); !slices.Equal(got, []string{"one\ntwo"}) {
		t.Errorf("got %q", got)
	}
	properties["Batch Duration"] = "10 ms"
	h := componenttest.New(t, command.ExecuteProcess, properties)
	var batches []string
	for range 10_000 {
		if batches = append(batches, h.Run().Contents("success")...); strings.HasSuffix(strings.Join(batches, ""), "two") {
			break
		}
	}
	if strings.Join(batches, "") != "one\ntwo" {
		t.Errorf("got %q", batches)
	}
}

func TestAnAttributeStaysOneWordInASubstitution(t *testing.T) {
	for script, want := range map[string][]string{
		`printf %s "$(printf %s ${v})"`:       {"a  /*"},
		`printf %s "$(printf %s '${v}')${v}"`: {"a  /*a  /*"},
		"printf %s \"`printf %s ${v}`\"":      {"a  /*"},
		`printf %s $(((${n}+1)*2))${v}`:       {"6a  /*"},
		`printf %s $((${v}))`:                 nil,
	} {
		out := componenttest.New(t, command.ExecuteStreamCommand, props{
			"Command Path": "sh", "Command Arguments Strategy": "Dynamic Property Arguments",
			"command.argument.1": "-c", "command.argument.2": script,
		}).Run(file{Attributes: props{"v": "a  /*", "n": "2"}})
		if !slices.Equal(out.Contents("output stream"), want) || len(out["nonzero status"]) != 0 {
			t.Errorf("%s gives %q", script, out)
		}
	}
}

// stepwise lets the harness return between the batches of a program that goes on.
type stepwise struct {
	component.Finisher
}

type oneBatch struct{ component.Session }

func (oneBatch) Continue() {}

func (p stepwise) Trigger(ctx context.Context, s component.Session) error {
	return p.Finisher.Trigger(ctx, oneBatch{s})
}

func TestOutputThatWaitsAtAStopIsKept(t *testing.T) {
	dir, d := t.TempDir(), *command.ExecuteProcess
	d.NewProcessor = func(c *component.Config) (component.Processor, error) {
		p, err := command.ExecuteProcess.NewProcessor(c)
		return stepwise{p.(component.Finisher)}, err
	}
	h := componenttest.New(t, &d, props{
		"Command": "sh", "Working Directory": dir, "Batch Duration": "10 ms",
		"Command Arguments": `-c "test -e ran || printf 'one\ntwo'; touch ran; exec sleep 600"`,
	})
	var got []string
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		got = append(got, h.Run().Contents("success")...)
		if _, err := os.Stat(dir + "/ran"); err == nil {
			break
		}
	}
	for range 2 {
		h.Restart()
		got = append(got, h.Run().Contents("success")...)
	}
	if strings.Join(got, "") != "one\ntwo" {
		t.Errorf("got %q", got)
	}
}
