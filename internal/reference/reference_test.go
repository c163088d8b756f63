package reference_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/internal/reference"
	"millrace.dev/millrace/runtime/component"
)

var send = &component.Definition{
	Type:    "example.Send",
	Summary: "Sends each FlowFile.",
	Properties: []component.Property{
		{Name: "Mode", Aliases: []string{"mode"}, Description: "How to send <it>.", Default: "a|b", Required: true, Choices: []component.Choice{
			{Value: "a|b", Description: "Both ways"}, {Value: "pigeon", Unsupported: "use a|b"},
		}},
		{Name: "Pool", Required: true, Service: component.Interface[fmt.Stringer](), DependsOn: component.When("Mode", "a|b")},
	},
	Dynamic:       &component.Property{Name: "A header", Expressions: component.FlowFileAttributes},
	Relationships: []component.Relationship{{Name: "success", Description: strings.Repeat("Sent. ", 14), Optional: true}},
}

var registry = component.NewRegistry(send, &component.Definition{
	Type: "example.Pool", Summary: "Holds connections.",
	Provides:   component.Interfaces[fmt.Stringer](),
	NewService: func(*component.Config) (any, error) { return nil, nil },
})

func TestText(t *testing.T) {
	want := strings.ReplaceAll(`Send
  Sends each FlowFile.

  Processor 'example.Send'.
  Needs an incoming connection.

PROPERTIES
  Mode
      How to send <it>.
      Default 'a|b'.
      One of 'a|b'.
      'a|b': Both ways.
      'pigeon' is not supported: use a|b.
      Also named 'mode'.
  Pool
      Required.
      Names a controller service of type 'Pool'.
      Applies when 'Mode' is 'a|b'.

PROPERTIES THAT YOU NAME
  A header
      Evaluates expressions for each FlowFile.

RELATIONSHIPS
  success
      Sent. Sent. Sent. Sent. Sent. Sent. Sent. Sent. Sent. Sent. Sent. Sent.
      Sent. Sent.
      Terminated unless connected.
`, "'", "`")
	if diff := cmp.Diff(want, reference.Text(registry, send)); diff != "" {
		t.Error(diff)
	}
}

func TestMarkdown(t *testing.T) {
	files := reference.Markdown(registry)
	for name, want := range map[string]string{
		"README.md": "## Controller services\n\n| Type | Summary |\n|---|---|\n| [Pool](Pool.md) | Holds connections. |\n",
		"Send.md":   "| Mode | How to send \\<it>.<br>Default `a\\|b`.<br>",
		"Pool.md":   "- Controller service `example.Pool`.\n",
	} {
		if !strings.Contains(files[name], want) {
			t.Errorf("%s lacks %q:\n%s", name, want, files[name])
		}
	}
}
