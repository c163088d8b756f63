package command

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"log/slog"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// ExecuteProcess makes FlowFiles of a program's output.
var ExecuteProcess = &component.Definition{
	Type: "org.apache.nifi.processors.standard.ExecuteProcess",
	Summary: "Runs a program on each schedule, and makes a FlowFile of its output, or one for each period of a long run. " +
		"Output that is not yet stored when a worker crashes cannot be had again.",
	Properties: []component.Property{
		{
			Name: "Command", Required: true, Expressions: component.Environment, Validate: component.NonEmpty,
			Description: "The program: its path, or its name on the PATH.",
		},
		{
			Name: "Command Arguments", Expressions: component.Environment,
			Description: "The arguments, separated by the delimiter except between double quotes.",
		},
		{Name: "Argument Delimiter", Required: true, Default: " ", Validate: component.SingleCharacter, Description: "The character between arguments."},
		{Name: "Working Directory", Expressions: component.Environment, Description: "Where the program runs. It is created if need be."},
		{
			Name: "Batch Duration", Validate: component.TimePeriod,
			Description: "Makes a FlowFile of the whole lines written in each such period, instead of waiting for the program to end.",
		},
		{
			Name: "Redirect Error Stream", Default: "false", Validate: component.Boolean,
			Description: "Whether standard error joins the output. Otherwise it is logged.",
		},
		{
			Name: "MIME Type", Aliases: []string{"Output MIME type", mediaTypeProperty.Name}, Validate: component.NonEmpty,
			Description: mediaTypeProperty.Description,
		},
	},
	Dynamic:       &component.Property{Name: "An environment variable's name", Description: "Its value."},
	Input:         component.InputForbidden,
	Relationships: []component.Relationship{{Name: "success", Description: "The output, if there is any."}},
	Attributes:    map[string]string{"command": "The program.", "command.arguments": "Its arguments."},
	Serial:        true, Repeats: component.Always,
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		p := &process{
			log: c.Log, batch: c.Duration("Batch Duration"), redirect: c.Bool("Redirect Error Stream"),
			invocation: invocation{program: c.Text("Command"), dir: c.Text("Working Directory"), shown: c.Text("Command Arguments")},
			mediaType:  c.Text("MIME Type"),
		}
		if strings.TrimSpace(p.shown) != "" {
			p.arguments = split(p.shown, c.Text("Argument Delimiter"))
		}
		if c.Sensitive("Command Arguments") {
			p.shown = component.Mask
		}
		for _, name := range c.Dynamic() {
			p.environment = append(p.environment, name+"="+c.Text(name))
		}
		return p, nil
	},
}

type process struct {
	invocation
	log       *slog.Logger
	batch     time.Duration
	redirect  bool
	mediaType string
	running   *run
}

// A run is a program that has been started.
type run struct {
	// output gives runs of whole lines, or parts of long ones, and is closed when it has ended.
	output chan []byte
	kill   context.CancelFunc
}

func (p *process) Trigger(ctx context.Context, s component.Session) (err error) {
	if p.running == nil {
		if p.running, err = p.launch(); err != nil {
			return err
		}
	}
	output, err := component.Write(s, func(w io.Writer) error { return p.collect(ctx, w) })
	if err != nil {
		if p.batch == 0 {
			p.end() // the rest of this run would pass for the whole
		}
		return err
	}
	if p.running != nil {
		s.Continue()
	}
	if output.Size() > 0 {
		p.send(s, output)
	}
	return nil
}

func (p *process) send(s component.Session, output component.Content) {
	f := component.NewFlowFile()
	f.Content = output
	for _, a := range [][2]string{{"command", p.program}, {"command.arguments", p.shown}, {"mime.type", p.mediaType}} {
		if a[1] != "" {
			f.Set(a[0], a[1])
		}
	}
	s.Transfer(f, "success")
}

// collect writes output until the program ends, or a batch is over at the end of a line.
func (p *process) collect(ctx context.Context, w io.Writer) error {
	var over <-chan time.Time
	if p.batch > 0 {
		over = time.After(p.batch)
	}
	for late, midLine := false, false; !late || midLine; {
		select {
		case line, open := <-p.running.output:
			if !open {
				p.running = nil
				return nil
			}
			if _, err := w.Write(line); err != nil {
				return err
			}
			midLine = line[len(line)-1] != '\n'
		case <-over:
			late = true
		case <-ctx.Done():
			if p.batch > 0 {
				return nil
			}
			return ctx.Err()
		}
	}
	return nil
}

func (p *process) launch() (*run, error) {
	ctx, kill := context.WithCancel(context.Background())
	reader, writer := io.Pipe()
	complaints := &head{limit: 4000}
	var wait func() error
	cmd, err := newCommand(ctx, p.program, p.arguments, p.environment, p.dir)
	if cmd.Stderr = complaints; err == nil {
		wait, err = start(cmd, writer, p.redirect)
		_, err = exitStatus(ctx, err)
	}
	if err != nil {
		kill()
		return nil, err
	}
	r := &run{make(chan []byte, 8), kill}
	go r.read(reader)
	go func() {
		defer writer.Close()
		defer kill()
		if status, err := exitStatus(ctx, wait()); err == nil && (status != 0 || complaints.String() != "") {
			p.log.Warn("The program has ended", "status", status, "stderr", complaints.String())
		}
	}()
	return r, nil
}

func (r *run) read(output io.Reader) {
	defer close(r.output)
	const longest = 64 << 10
	lines := bufio.NewScanner(output)
	lines.Buffer(make([]byte, longest), longest)
	lines.Split(func(data []byte, ended bool) (int, []byte, error) {
		n := bytes.LastIndexByte(data, '\n') + 1
		if n == 0 && (ended || len(data) == longest) {
			n = len(data)
		}
		if n == 0 {
			return 0, nil, nil
		}
		return n, data[:n], nil
	})
	for lines.Scan() {
		r.output <- bytes.Clone(lines.Bytes())
	}
}

// Finish sends on what the program wrote after the last batch. Without batches,
// a part of the output would pass for the whole, so none is kept.
func (p *process) Finish(_ context.Context, s component.Session) error {
	if rest := p.end(); len(rest) > 0 && p.batch > 0 {
		p.send(s, component.ContentOf(rest))
	}
	return nil
}

// end kills the program, and returns the output that has not been collected.
func (p *process) end() (rest []byte) {
	if p.running != nil {
		p.running.kill()
		for line := range p.running.output {
			rest = append(rest, line...)
		}
		p.running = nil
	}
	return rest
}
