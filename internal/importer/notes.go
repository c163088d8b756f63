package importer

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/revision"
)

func (r *Result) writeNotes(ctx context.Context, export *flow.Export, registry *component.Registry) error {
	problems, err := r.validate(ctx, registry)
	if err != nil {
		return err
	}
	if export.Redacted {
		r.note("The file held sensitive values. The copy here does not, and is not for loading into NiFi.")
	}
	if slices.ContainsFunc(r.objects(), func(object any) bool { return appliedSize(object) > maxApplied }) {
		r.note("The flow is too large for plain `kubectl apply`; add --server-side.")
	}
	if len(r.secretKeys) > 0 {
		command := []string{"kubectl create secret generic " + r.secretName()}
		for _, key := range r.secretKeys {
			command[len(command)-1] += ` \`
			command = append(command, "  --from-literal="+key+"=...")
		}
		r.section("Create the Secret:", command)
	}
	var parameters []string
	for _, name := range export.Parameters {
		parameters = append(parameters, strconv.Quote(name))
	}
	r.section("Parameters, which each environment can set under spec.parameters:", parameters)

	// Exporting loses the settings that Millrace cannot honour, and the evidence
	// that a secret was stripped. Those problems must not go with them.
	type place struct{ component, property string }
	places := map[place]bool{}
	for _, p := range problems {
		places[place{p.Component, p.Property}] = true
	}
	var supply, fix, lost, warnings []string
	for _, p := range export.Problems {
		switch {
		case places[place{p.Component, p.Property}]:
		case p.Severity == component.Error && p.Code != component.MissingValue:
			lost = append(lost, p.String())
		case p.Severity == component.Warning && p.Code == component.MissingValue:
			warnings = append(warnings, p.String())
		}
	}
	secret := manifest.Ref{Kind: "Secret", Name: r.secretName()}.String()
	for _, p := range problems {
		switch {
		case strings.Contains(p.Message, secret):
		case p.Severity == component.Warning:
			warnings = append(warnings, p.String())
		case p.Code == component.MissingValue:
			supply = append(supply, p.String())
		default:
			fix = append(fix, p.String())
		}
	}
	r.section("To supply:", supply)
	r.section("To fix:", fix)
	r.section(lostTitle, lost)
	r.section("Warnings:", warnings)
	if len(lost) > 0 {
		r.header = comment(append([]string{lostTitle}, lost...))
	}
	return nil
}

const lostTitle = "Left out, so the flow differs from the NiFi file here:"

// comment keeps each line on one line of YAML, whatever names it quotes.
func comment(lines []string) (text []byte) {
	for _, line := range lines {
		words := strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) })
		text = fmt.Appendf(text, "# %s\n", strings.Join(words, " "))
	}
	return text
}

// validate checks the manifests as they are written, for a cluster.
func (r *Result) validate(ctx context.Context, registry *component.Registry) (component.Problems, error) {
	written, err := r.Manifests()
	if err != nil {
		return nil, err
	}
	set := manifest.Load([]string{manifest.Stdin}, bytes.NewReader(written))
	if err := set.Problems.Err(); err != nil {
		return nil, fmt.Errorf("the manifests would not be valid: %w", err)
	}
	imported := set.Flows()[0]
	resolution, err := manifest.Resolve(ctx, imported.Getter, imported.Definition, manifest.Options{FilesDir: revision.SecretDir, Cluster: true, Preview: true})
	if err != nil {
		return nil, err
	}
	return resolution.Compile(registry).Problems, nil
}

func (r *Result) note(text string) {
	if len(r.Notes) > 0 {
		r.Notes = append(r.Notes, "")
	}
	r.Notes = append(r.Notes, text)
}

func (r *Result) section(title string, items []string) {
	if len(items) > 0 {
		r.note(title)
	}
	for _, item := range items {
		r.Notes = append(r.Notes, "  "+item)
	}
}
