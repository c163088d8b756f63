package component_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"millrace.dev/millrace/runtime/component"
)

var sender = &component.Definition{
	Type: "test.Send", FormerTypes: []string{"old.Post"},
	Properties: []component.Property{
		{Name: "Token", Required: true, Sensitive: true, Validate: component.Parses("a pattern", component.ParseRegex), DependsOn: component.When("Login", "token")},
		{Name: "Scope", Required: true, DependsOn: component.When("Token")},
		{Name: "Login", Default: "none", Choices: []component.Choice{
			{Value: "none"}, {Value: "token", Aliases: []string{"Bearer Token"}}, {Value: "ntlm", Unsupported: "use a token"},
		}},
		{Name: "Timeout", Aliases: []string{"timeout-1x"}, Default: "5 sec", Validate: component.TimePeriod, Expressions: component.Environment},
		{Name: "Copies", Validate: component.PositiveInteger, Expressions: component.FlowFileAttributes},
		{Name: "Title"},
		{Name: "Schema", Resource: component.File | component.Text},
		{Name: "Libraries", Resource: component.Directory | component.Many},
		{Name: "Legacy Mode", Default: "false", Unsupported: "leave it off"},
	},
	Ignored: []string{"Driver"},
	Migrate: func(writtenAs string, p component.Properties) {
		if millis, ok := p.Take("millis"); ok && writtenAs == "old.Post" {
			p.Set("Timeout", millis.Text+" ms")
		}
	},
	Check: func(c *component.Config) {
		if c.Known("Copies") && c.Int("Copies") > 1 && !c.Has("Title") {
			c.Invalid("Title", "is required with several copies")
		}
	},
}

func plain(pairs ...string) component.Properties {
	p := component.Properties{}
	for i := 0; i < len(pairs); i += 2 {
		p.Set(pairs[i], pairs[i+1])
	}
	return p
}

func configure(p component.Properties, host *component.Host) *component.Config {
	return sender.Configure(component.Settings{Properties: p}, host)
}

func report(c *component.Config) string {
	var lines []string
	for _, p := range c.Problems() {
		lines = append(lines, string(p.Severity)+" "+string(p.Code)+" "+p.Property+": "+p.Message)
	}
	return strings.Join(lines, "\n")
}

func TestConfigureReports(t *testing.T) {
	for name, c := range map[string]struct {
		given component.Properties
		want  string
	}{
		"an unmet dependency is neither required nor validated": {plain("Token", "("), ""},
		"a stripped secret is for the deployment to supply":     {plain("Login", "token"), "error missing-value Token: is required"},
		"dependencies chain, through a choice's alias":          {plain("Login", "bearer token", "Token", "x"), "error invalid Scope: is required"},
		"a secret is not quoted": {
			plain("Login", "token", "Token", "hunter2(", "Scope", "x"), "error invalid Token: the value is not a pattern",
		},
		"an unsupported choice":         {plain("Login", "ntlm"), `error unsupported-setting Login: "ntlm" is not supported: use a token`},
		"an unknown choice":             {plain("Login", "basic"), `error invalid Login: "basic" is not one of: none, token`},
		"an unsupported property":       {plain("Legacy Mode", "true"), "error unsupported-setting Legacy Mode"},
		"the same, at its default":      {plain("Legacy Mode", "False"), ""},
		"a misspelt key":                {plain("Timeot", "1 s"), `error invalid Timeot: is not a property of Send; did you mean "Timeout"?`},
		"an expression out of scope":    {plain("Title", "${filename}"), "warning invalid Title: does not evaluate Expression Language"},
		"a malformed expression":        {plain("Copies", "${a:nope()}"), `error invalid Copies: "${a:nope()}" is not a valid expression`},
		"an expression is left for now": {plain("Copies", "${n}", "Timeout", "${t}"), ""},
		"a value still to be supplied":  {component.Properties{"Copies": {Text: "#{n}", Unknown: true}}, ""},
		"across properties":             {plain("Copies", "2"), "error invalid Title: is required with several copies"},
		"files are not looked at":       {plain("Libraries", "/nowhere"), ""},
	} {
		got := report(configure(c.given, nil))
		if !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, "\n") || strings.Contains(got, "hunter2") {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestOnlyAWorkerReadsTheEnvironment(t *testing.T) {
	t.Setenv("SEND_TIMEOUT", "2 min")
	given := plain("Timeout", "${SEND_TIMEOUT}", "Copies", "${SEND_TIMEOUT}")
	if configure(given, nil).Known("Timeout") {
		t.Error("validation evaluated the environment")
	}
	c := configure(given, &component.Host{})
	if got := c.Duration("Timeout"); got != 2*time.Minute || c.Known("Copies") || report(c) != "" {
		t.Errorf("Timeout = %v, Copies known: %v, problems: %s", got, c.Known("Copies"), report(c))
	}
}

func TestResources(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "schema.json")
	if err := os.WriteFile(file, []byte("from a file"), 0o600); err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]string{file: "from a file", "{inline}": "{inline}"} {
		got, err := configure(plain("Schema", value), &component.Host{}).Resources("Schema")[0].Read(t.Context())
		if string(got) != want {
			t.Errorf("%q reads as %q, %v", value, got, err)
		}
	}
	if got := configure(plain("Libraries", dir+", "+dir), &component.Host{}).Resources("Libraries"); len(got) != 2 {
		t.Errorf("got %v, want two directories", got)
	}
	if got := report(configure(plain("Libraries", file), &component.Host{})); !strings.Contains(got, "is a file; name a directory") {
		t.Errorf("got %q", got)
	}
}

func TestMigration(t *testing.T) {
	for _, c := range []struct {
		writtenAs   string
		given, want component.Properties
	}{
		{"test.Send", plain("timeout-1x", "1 s", "Driver", "x.jar"), plain("Timeout", "1 s")},
		{"test.Send", plain("timeout-1x", "1 s", "Timeout", "2 s"), plain("Timeout", "2 s")},
		{"old.Post", plain("millis", "250"), plain("Timeout", "250 ms")},
	} {
		if diff := cmp.Diff(c.want, sender.Migrated(c.writtenAs, c.given)); diff != "" {
			t.Errorf("%v:\n%s", c.given, diff)
		}
	}
}
