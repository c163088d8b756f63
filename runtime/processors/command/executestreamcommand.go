package command

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/processors/confine"
)

const oneProperty, numberedProperties = "Command Arguments Property", "Dynamic Property Arguments"

// ExecuteStreamCommand pipes content through a program.
var ExecuteStreamCommand = &component.Definition{
	Type: "org.apache.nifi.processors.standard.ExecuteStreamCommand",
	Summary: "Runs a program for each FlowFile, with the content as its standard input, and makes a FlowFile of its output. " +
		"The program has to be in the worker's image or on a volume.",
	Properties: []component.Property{
		{
			Name: "Command Path", Required: true, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The program: its path, or its name on the PATH.",
		},
		{
			Name: "Command Arguments Strategy", Aliases: []string{"argumentsStrategy"}, Default: oneProperty,
			Choices:     component.OneOf(oneProperty, numberedProperties),
			Description: "Whether the arguments are in Command Arguments, or in properties named command.argument.1 and so on.",
		},
		{
			Name: "Command Arguments", Expressions: component.FlowFileAttributes, DependsOn: component.When("Command Arguments Strategy", oneProperty),
			Description: "The arguments, separated by the delimiter except between double quotes. What an expression gives is never split.",
		},
		{
			Name: "Argument Delimiter", Required: true, Default: ";", Validate: component.SingleCharacter,
			DependsOn: component.When("Command Arguments Strategy", oneProperty), Description: "The character between arguments.",
		},
		{
			Name: "Working Directory", Expressions: component.FlowFileAttributes,
			Description: "Where the program runs. It is created if need be.",
		},
		{Name: "Ignore STDIN", Default: "false", Validate: component.Boolean, Description: "Whether the program is given no input."},
		{
			Name: "Output Destination Attribute", Validate: component.NonEmpty,
			Description: "Puts the output in this attribute of the original, and makes no new FlowFile.",
		},
		{Name: "Max Attribute Length", Default: "256", Validate: component.PositiveInteger, Description: "The bytes of output kept in that attribute."},
		mediaTypeProperty,
	},
	Dynamic: &component.Property{
		Name: "An environment variable's name, or command.argument.N", Expressions: component.FlowFileAttributes,
		Description: "The variable's value, or the Nth argument.",
	},
	Relationships: []component.Relationship{{Name: "original", Description: "The input, with the execution attributes."}},
	Routes: func(c *component.Config) []component.Relationship {
		unused := c.Has("Output Destination Attribute")
		return []component.Relationship{
			{Name: "output stream", Optional: unused, Description: "The output of a program that ended with status 0."},
			{Name: "nonzero status", Optional: unused, Description: "The output of any other, penalized."},
		}
	},
	Attributes: map[string]string{
		"execution.command":      "The program.",
		"execution.command.args": "Its arguments, as they were before splitting.",
		"execution.status":       "Its exit status.",
		"execution.error":        "The first 4,000 bytes of its standard error.",
	},
	NewTransformer: newStreamCommand,
}

type streamCommand struct {
	log                  *slog.Logger
	program, dir         confine.Path
	hasDir, ignoreInput  bool
	arguments            []*expression.Template
	variables            map[string]*expression.Template
	delimiter            string
	attribute, mediaType string
	attributeLimit       int
	numbered, sensitive  bool
}

func newStreamCommand(c *component.Config) (component.Transformer, error) {
	p := &streamCommand{
		log: c.Log, program: confine.Property(c, "Command Path"), hasDir: c.Text("Working Directory") != "", ignoreInput: c.Bool("Ignore STDIN"),
		attribute: c.Text("Output Destination Attribute"), attributeLimit: c.Int("Max Attribute Length"), mediaType: c.Text("Output MIME Type"),
		variables: map[string]*expression.Template{}, numbered: c.Text("Command Arguments Strategy") == numberedProperties,
	}
	if p.hasDir {
		p.dir = confine.Property(c, "Working Directory")
	}
	var names []string
	for _, name := range c.Dynamic() {
		if _, ok := position(name); !ok {
			p.variables[name] = c.Expression(name)
		} else if p.numbered {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		i, _ := position(a)
		j, _ := position(b)
		return cmp.Compare(i, j)
	})
	if c.Has("Command Arguments") {
		names, p.delimiter = []string{"Command Arguments"}, c.Text("Argument Delimiter")
	}
	for _, name := range names {
		p.arguments, p.sensitive = append(p.arguments, c.Expression(name)), p.sensitive || c.Sensitive(name)
	}
	return p, nil
}

// position returns the N of a property called command.argument.N.
func position(name string) (uint64, bool) {
	digits, ok := strings.CutPrefix(name, "command.argument.")
	n, err := strconv.ParseUint(digits, 10, 64)
	return n, ok && err == nil
}

// An invocation is how a program is run for one FlowFile.
type invocation struct {
	program, dir, shown    string
	arguments, environment []string
}

func (p *streamCommand) prepare(f *component.FlowFile) (in invocation, err error) {
	if in.program, err = p.program.Eval(f); err == nil && p.hasDir {
		if in.dir, err = p.dir.Eval(f); errors.Is(err, confine.ErrBlank) {
			err = nil
		}
	}
	var line commandLine
	for _, t := range p.arguments {
		err = errors.Join(err, line.add(t, f, p.delimiter))
	}
	if err != nil {
		return in, err
	}
	if in.arguments, in.environment, err = line.fill(in.program); err != nil {
		return in, err
	}
	for name, t := range p.variables {
		value, err := t.Eval(f)
		if err != nil {
			return in, err
		}
		in.environment = append(in.environment, name+"="+value)
	}
	if in.shown = line.String(); p.numbered {
		in.shown = java.Trim(in.shown)
	}
	if p.sensitive {
		in.shown = component.Mask
	}
	return in, nil
}

func (p *streamCommand) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	in, err := p.prepare(f)
	if err != nil {
		return err
	}
	if p.attribute != "" {
		output := &head{limit: p.attributeLimit}
		_, err := p.run(ctx, in, f, output)
		f.Set(p.attribute, output.String())
		s.Transfer(f, "original")
		return err
	}

	w := s.NewWriter()
	status, err := p.run(ctx, in, f, w)
	if err != nil {
		return err
	}
	output, relationship := f.Child(), "output stream"
	if output.Penalized = status != 0; output.Penalized {
		relationship = "nonzero status"
	}
	if p.mediaType != "" {
		output.Set("mime.type", p.mediaType)
	}
	output.Content, err = w.Finish()
	s.Transfer(output, relationship)
	s.Transfer(f, "original")
	return err
}

// run runs the program, and records on f how that went.
func (p *streamCommand) run(ctx context.Context, in invocation, f *component.FlowFile, output io.Writer) (status int, err error) {
	cmd, err := newCommand(ctx, in.program, in.arguments, in.environment, in.dir)
	if err != nil {
		return 0, err
	}
	complaints := &head{limit: 4000}
	if cmd.Stderr = complaints; !p.ignoreInput {
		cmd.Stdin = f.Content.Reader()
	}
	wait, err := start(cmd, output, false)
	if err == nil {
		err = wait()
	}
	if status, err = exitStatus(ctx, err); status != 0 {
		p.log.Warn("The program failed", "uuid", f.ID, "status", status, "stderr", complaints.String())
	}
	f.Set("execution.command", in.program)
	if p.numbered || len(p.arguments) > 0 {
		f.Set("execution.command.args", in.shown)
	}
	f.Set("execution.status", strconv.Itoa(status))
	f.Set("execution.error", complaints.String())
	return status, err
}
